package gitlab

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/drover/drover/internal/lazyregexp"
	"github.com/drover/drover/internal/markdown"
	"github.com/drover/drover/internal/sanitize"
)

// wordJoiner is a zero-width character that keeps GitLab from recognizing the word that contains it.
const wordJoiner = "\u2060"

// quickActionPattern matches the start of a line that GitLab may run as a quick action: a slash and one word. It does
// not match a path such as /usr/bin.
var quickActionPattern = lazyregexp.Regexp(`(?m)^/\w+(?:[ \t]|$)`)

// escapeQuickActions returns body with its quick actions escaped, for use as a description or comment.
//
// The sanitizer escapes drover's own text, but not other users' lines that drover writes back. Such a line was
// inactive in its original context, but can become active outside its code block or without its indentation. Lines
// that are still in a fenced code block are unchanged, so that they can be copied.
func escapeQuickActions(body sanitize.Text) *string {
	source := strings.ReplaceAll(body.String(), "\r", "") // GitLab does the same before parsing quick actions
	matches := quickActionPattern().FindAllStringIndex(source, -1)
	if len(matches) == 0 {
		return &source
	}
	var out strings.Builder
	fenced, offset := findFencedLineOffsets(source), 0
	for _, match := range matches {
		if slash := match[0]; !fenced[slash] {
			out.WriteString(source[offset:slash+1] + wordJoiner)
			offset = slash + 1
		}
	}
	return new(out.String() + source[offset:])
}

// findFencedLineOffsets returns the start offsets of the lines in fenced code blocks.
func findFencedLineOffsets(source string) map[int]bool {
	starts := map[int]bool{}
	for node := markdown.NewParser().Parse(text.NewReader([]byte(source))).FirstChild(); node != nil; node = node.NextSibling() {
		if node.Kind() == ast.KindFencedCodeBlock {
			for i := range node.Lines().Len() {
				starts[node.Lines().At(i).Start] = true
			}
		}
	}
	return starts
}
