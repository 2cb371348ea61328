package web

import (
	"fmt"
	"regexp"
	"strings"
)

// textBlock is a section of a question: plain text, or a table such as that of a proposed partition. No other Markdown
// is rendered, so a question cannot contain links or hidden text.
type textBlock struct {
	Text string
	Head []string
	Rows [][]string
}

func parseTextBlocks(text string) (blocks []textBlock) {
	tablePattern := regexp.MustCompile(`(?m)^(\|.*\|)\n\|[-| ]+\|\n((?:\|.*\|$\n?)+)`)
	cellPattern := regexp.MustCompile(`((?:\\\||[^|])*)\|`)
	parseCells := func(line string) (texts []string) {
		for _, match := range cellPattern.FindAllStringSubmatch(line[1:], -1) {
			texts = append(texts, strings.TrimSpace(strings.ReplaceAll(match[1], `\|`, "|")))
		}
		return texts
	}
	tables := tablePattern.FindAllStringSubmatch(text, -1)
	for i, between := range tablePattern.Split(text, -1) {
		if between = strings.TrimSpace(between); between != "" {
			blocks = append(blocks, textBlock{Text: between})
		}
		if i < len(tables) {
			p := textBlock{Head: parseCells(tables[i][1])}
			for line := range strings.Lines(tables[i][2]) {
				p.Rows = append(p.Rows, parseCells(line))
			}
			blocks = append(blocks, p)
		}
	}
	return blocks
}

// textSpan is an inline fragment of text. Code is true if the fragment was enclosed in backticks.
type textSpan struct {
	Text string
	Code bool
}

func parseTextSpans(text string) (spans []textSpan) {
	pieces := strings.Split(strings.TrimSpace(text), "`")
	if len(pieces)%2 == 0 || strings.Contains(text, "``") {
		return []textSpan{{Text: strings.TrimSpace(text)}}
	}
	for i, piece := range pieces {
		spans = append(spans, textSpan{piece, i%2 == 1})
	}
	return spans
}

// capitalizeSentence capitalizes the first letter of value if value starts with a lowercase word, not a path or a
// command.
func capitalizeSentence(value any) string {
	text := fmt.Sprint(value)
	start, _, _ := strings.Cut(text, " ")
	if start = strings.TrimSuffix(start, ":"); start == "" || start == "git" || start == "drover" || strings.Trim(start, "abcdefghijklmnopqrstuvwxyz") != "" {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}
