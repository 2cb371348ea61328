package linkparser

import (
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/drover/drover/internal/markdown"
)

// Bare URLs are left to the tokenizer, which has to find them inside HTML anyway.
var markdownParser = sync.OnceValue(func() parser.Parser {
	return markdown.NewParser(util.Prioritized(extension.NewTaskCheckBoxParser(), 0))
})

func parseMarkdown(source []byte) ast.Node { return markdownParser().Parse(text.NewReader(source)) }

// A span is a range of bytes in a body.
type span struct{ start, stop int }

func (s span) slice(source []byte) []byte { return source[s.start:s.stop] }

func blockSpan(n ast.Node) span {
	lines := n.Lines()
	if lines.Len() == 0 {
		return span{}
	}
	s := span{lines.At(0).Start, lines.At(lines.Len() - 1).Stop}
	if block, ok := n.(*ast.HTMLBlock); ok && block.HasClosure() {
		s.stop = block.ClosureLine.Stop
	}
	return s
}
