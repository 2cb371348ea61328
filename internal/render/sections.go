package render

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/drover/drover/internal/lazyregexp"
	"github.com/drover/drover/internal/markdown"
)

// headingStyle is the markup of a section's heading.
type headingStyle int

const (
	styleNone      headingStyle = iota // the text before the first heading
	styleHeading                       // ATX, setext, or <h1> to <h6>
	styleBoldLine                      // **Description**, or **Description:** before other text
	styleLabelLine                     // Description:
)

// section is a heading, with its markup, and the text up to the next heading.
type section struct {
	heading, body string
	style         headingStyle
}

var (
	htmlHeadingPattern = lazyregexp.Regexp(`(?i)^ {0,3}<h[1-6]\b[^>]*>.*</h[1-6]>\s*$`)
	// boldLinePattern captures a bold phrase that fills the line, or that ends with a colon and starts the line.
	boldLinePattern = lazyregexp.Regexp(`(?i)^ {0,3}(?:([^\pL\pN*_<]*(?:\*\*[^*]+\*\*|__[^_]+__|<(?:b|strong)>[^<]+</(?:b|strong)>)(?: *\([^()]*\))? *[:?]?)\s*$|(\*\*[^*]+(?::\*\*|\*\*:)) )`)
	// labelLinePattern matches up to 6 words before a colon, or up to 12 before a question mark.
	labelLinePattern = lazyregexp.Regexp(`^\pL[^\s:.]*(?:(?: [^\s:.]+){0,5} ?[:：]|(?: [^\s:.]+){1,11}\?)\s*$`)
	htmlTagPattern   = lazyregexp.Regexp(`</?[A-Za-z][^<>]*>`)
)

// splitSections splits Markdown at its headings, in any headingStyle. Lists, quotes and code contain no headings.
func splitSections(document string) []section {
	sections, offset := []section{{}}, 0
	startSection := func(start, end int, style headingStyle) {
		sections[len(sections)-1].body = document[offset:start]
		sections, offset = append(sections, section{heading: strings.TrimRight(document[start:end], " \t"), style: style}), end
	}
	for node := markdown.NewParser().Parse(text.NewReader([]byte(document))).FirstChild(); node != nil; node = node.NextSibling() {
		switch lines := node.Lines(); {
		case lines.Len() == 0:
		case node.Kind() == ast.KindHeading:
			start, end := findLineBounds(document, lines.At(0).Start)
			if !strings.Contains(document[start:lines.At(0).Start], "#") { // a setext heading ends with its underline
				_, end = findLineBounds(document, lines.At(lines.Len()-1).Start)
				_, end = findLineBounds(document, min(end+1, len(document)))
			}
			startSection(start, end, styleHeading)
		case node.Kind() == ast.KindParagraph, node.Kind() == ast.KindHTMLBlock:
			for i := range lines.Len() {
				start, end := findLineBounds(document, lines.At(i).Start)
				if length, style := matchHeadingLine(document[start:end]); style != styleNone && start >= offset {
					startSection(start, start+length, style)
				}
			}
		}
	}
	sections[len(sections)-1].body = document[offset:]
	return sections
}

// findLineBounds returns the range of the line that contains offset, without its newline.
func findLineBounds(document string, offset int) (start, end int) {
	rest, _, _ := strings.Cut(document[offset:], "\n")
	return strings.LastIndexByte(document[:offset], '\n') + 1, offset + len(rest)
}

// matchHeadingLine returns the length and the style of the heading that starts line, which is in a paragraph or in HTML.
func matchHeadingLine(line string) (length int, style headingStyle) {
	if htmlHeadingPattern().MatchString(line) {
		return len(line), styleHeading
	}
	if match := boldLinePattern().FindStringSubmatch(line); match != nil {
		heading := cmp.Or(match[1], match[2])
		return strings.Index(line, heading) + len(heading), styleBoldLine
	}
	if labelLinePattern().MatchString(line) {
		return len(line), styleLabelLine
	}
	return 0, styleNone
}

// extractWords returns the words of a heading or a checkbox in lower case, without markup.
func extractWords(source string) string {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.Join(strings.FieldsFunc(strings.ToLower(htmlTagPattern().ReplaceAllString(source, " ")), isSeparator), " ")
}

// trimBlankLines removes the blank lines around body, and a single space that followed an inline heading.
func trimBlankLines(body string) string {
	if !strings.HasPrefix(body, "  ") {
		body = strings.TrimPrefix(body, " ")
	}
	return strings.TrimRight(strings.TrimLeft(body, "\n"), " \t\n")
}

// joinSections formats sections, with one blank line after each heading and each body.
func joinSections(sections []section) string {
	var texts []string
	for _, s := range sections {
		texts = append(texts, s.heading, trimBlankLines(s.body))
	}
	return JoinParagraphs(texts...)
}
