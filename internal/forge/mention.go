package forge

import (
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/lazyregexp"
	"github.com/drover/drover/internal/markdown"
)

var mentionPattern = lazyregexp.Regexp(`(?i)(?:^|[^\w/&#])(?:(close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +)?#(\d{1,9})\b`)

// ParseMentions returns the same-repository issue numbers referenced in a pull request body. A number maps to true if
// a closing keyword precedes it. Code and HTML comments are ignored.
func ParseMentions(body string) map[issue.Key]bool {
	closes := map[issue.Key]bool{}
	for _, m := range mentionPattern().FindAllStringSubmatch(extractPlainText(body), -1) {
		number, _ := strconv.Atoi(m[2])
		closes[issue.FromNumber(number)] = closes[issue.FromNumber(number)] || m[1] != ""
	}
	return closes
}

// extractPlainText returns the text nodes of a Markdown document, with a newline at each code span, block boundary and
// line break.
func extractPlainText(document string) string {
	source := []byte(document)
	var out strings.Builder
	_ = ast.Walk(markdown.NewParser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if node.Kind() == ast.KindCodeSpan {
			out.WriteByte('\n')
			return ast.WalkSkipChildren, nil
		}
		textNode, isText := node.(*ast.Text)
		if isText && entering {
			out.Write(textNode.Value(source))
		} else if node.Type() == ast.TypeBlock || isText && (textNode.SoftLineBreak() || textNode.HardLineBreak()) {
			out.WriteByte('\n')
		}
		return ast.WalkContinue, nil
	})
	return out.String()
}
