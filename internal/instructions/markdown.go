package instructions

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/drover/drover/internal/lazyregexp"
	"github.com/drover/drover/internal/markdown"
)

var (
	importPattern  = lazyregexp.Regexp(`(?:^|[\s*_\[>])@((?:\\ |[^\s\x00])+)`)
	commentPattern = lazyregexp.Regexp(`(?s)<!--.*?-->`)
)

// scanMarkdown returns body without its block-level HTML comments, and the paths of the @imports outside code. Both
// follow Claude Code, which keeps a comment inside a paragraph.
func scanMarkdown(body string) (visible string, imports []string) {
	if !strings.Contains(body, "@") && !strings.Contains(body, "<!--") {
		return body, nil
	}
	source := []byte(body)
	prose := []byte(body) // body with NUL in place of code and comments
	var output strings.Builder
	offset := 0
	_ = ast.Walk(markdown.NewParser().Parse(text.NewReader(source)), func(node ast.Node, isEntering bool) (ast.WalkStatus, error) { // the callback returns no error
		if !isEntering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.FencedCodeBlock, *ast.CodeBlock:
			start, stop := getBlockRange(node)
			clear(prose[start:stop])
		case *ast.Text:
			if node.Parent().Kind() == ast.KindCodeSpan {
				clear(prose[node.Segment.Start:node.Segment.Stop])
			}
		case *ast.HTMLBlock:
			if start, stop := getBlockRange(node); node.HTMLBlockType == ast.HTMLBlockType2 && start >= offset {
				if node.HasClosure() {
					stop = node.ClosureLine.Stop
				}
				clear(prose[start:max(start, stop-1)])
				output.WriteString(body[offset:start] + commentPattern().ReplaceAllString(body[start:stop], ""))
				offset = stop
			}
		}
		return ast.WalkContinue, nil
	})
	for _, match := range importPattern().FindAllSubmatch(prose, -1) {
		reference, _, _ := strings.Cut(strings.ReplaceAll(string(match[1]), `\ `, " "), "#")
		reference, _, _ = strings.Cut(reference, "](")
		imports = append(imports, strings.TrimRight(reference, "`*_.,;:!?)"))
	}
	return output.String() + body[offset:], imports
}

func getBlockRange(block ast.Node) (start, stop int) {
	lines := block.Lines()
	if lines.Len() == 0 {
		return 0, 0
	}
	return lines.At(0).Start, lines.At(lines.Len() - 1).Stop
}
