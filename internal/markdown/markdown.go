// Package markdown parses untrusted Markdown in bounded time and memory.
package markdown

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// goldmark takes quadratic time or memory on deep nesting, on long runs of
// unmatched brackets or emphasis, and on wide tables with short rows. Anyone can
// write an issue, so markup past these limits is left as plain text.
const (
	maxNesting = 20   // blocks open at once; a list and its item are two
	MaxInlines = 1000 // inline nodes in one paragraph
)

// NewParser returns a CommonMark parser with tables, strikethrough and extraInlineParsers.
func NewParser(extraInlineParsers ...util.PrioritizedValue) parser.Parser {
	blocks := parser.DefaultBlockParsers()
	for i, p := range blocks {
		if p.Value == parser.NewBlockquoteParser() || p.Value == parser.NewListParser() {
			blocks[i].Value = boundedBlock{p.Value.(parser.BlockParser)}
		}
	}
	inlines := append(append(parser.DefaultInlineParsers(), extraInlineParsers...), util.Prioritized(extension.NewStrikethroughParser(), 500))
	for i, p := range inlines {
		if inline := p.Value.(parser.InlineParser); bytes.ContainsAny(inline.Trigger(), "]*~") {
			inlines[i].Value = boundedInline{inline}
		}
	}
	return parser.NewParser(
		parser.WithBlockParsers(blocks...),
		parser.WithInlineParsers(inlines...),
		parser.WithParagraphTransformers(append(parser.DefaultParagraphTransformers(),
			util.Prioritized(boundedTable{extension.NewTableParagraphTransformer()}, 200))...),
	)
}

type boundedBlock struct{ parser.BlockParser }

func (b boundedBlock) Open(parent ast.Node, r text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		depth++
	}
	if depth > maxNesting {
		return nil, parser.NoChildren
	}
	return b.BlockParser.Open(parent, r, pc)
}

type boundedInline struct{ parser.InlineParser }

func (b boundedInline) Parse(parent ast.Node, r text.Reader, pc parser.Context) ast.Node {
	if parent.ChildCount() > MaxInlines {
		return nil
	}
	return b.InlineParser.Parse(parent, r, pc)
}

func (b boundedInline) CloseBlock(parent ast.Node, r text.Reader, pc parser.Context) {
	if closer, ok := b.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(parent, r, pc)
	}
}

type boundedTable struct{ parser.ParagraphTransformer }

// Transform skips a table that would have more cells than bytes.
func (b boundedTable) Transform(p *ast.Paragraph, r text.Reader, pc parser.Context) {
	source, columns := p.Lines().Value(r.Source()), 0
	for l := range bytes.Lines(source) {
		columns = max(columns, bytes.Count(l, []byte("|")))
	}
	if columns > 0 && columns*p.Lines().Len() <= len(source) {
		b.ParagraphTransformer.Transform(p, r, pc)
	}
}
