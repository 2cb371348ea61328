package markdown

import (
	"strings"
	"testing"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	extensionast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// countNodes parses source and counts its nodes of the given kind.
func countNodes(source string, kind ast.NodeKind, extraInlineParsers ...util.PrioritizedValue) (count int) {
	document := NewParser(extraInlineParsers...).Parse(text.NewReader([]byte(source)))
	_ = ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering && n.Kind() == kind {
			count++
		}
		return ast.WalkContinue, nil
	})
	return count
}

func TestNewParser_ParsesMarkupOnlyWithinLimits(t *testing.T) {
	manyInlines := strings.Repeat("`a` ", MaxInlines)
	wideHeader := strings.Repeat("|a", 100) + "\n" + strings.Repeat("|-", 100) + "\n"
	for name, c := range map[string]struct {
		source   string
		kind     ast.NodeKind
		expected int
	}{
		"nested quotes":                 {"> > > a", ast.KindBlockquote, 3},
		"quotes past the limit":         {strings.Repeat(">", 10*maxNesting) + " a", ast.KindBlockquote, maxNesting},
		"nested lists":                  {"- - a", ast.KindList, 2},
		"lists past the limit":          {strings.Repeat("- ", 10*maxNesting) + "a", ast.KindList, maxNesting / 2},
		"link":                          {"[a](b)", ast.KindLink, 1},
		"link past the limit":           {manyInlines + "[a](b)", ast.KindLink, 0},
		"link in the next paragraph":    {manyInlines + "\n\n[a](b)", ast.KindLink, 1},
		"emphasis":                      {"*a* __b__", ast.KindEmphasis, 2},
		"emphasis past the limit":       {manyInlines + "*a* __b__", ast.KindEmphasis, 0},
		"strikethrough":                 {"~~a~~", extensionast.KindStrikethrough, 1},
		"strikethrough past the limit":  {manyInlines + "~~a~~", extensionast.KindStrikethrough, 0},
		"code spans have no limit":      {manyInlines + "`b`", ast.KindCodeSpan, MaxInlines + 1},
		"wide table with complete rows": {wideHeader + strings.Repeat(strings.Repeat("|a", 100)+"\n", 10), extensionast.KindTable, 1},
		"wide table with short rows":    {wideHeader + strings.Repeat("a\n", 10), extensionast.KindTable, 0},
	} {
		if actual := countNodes(c.source, c.kind); actual != c.expected {
			t.Errorf("%s: got %d %s nodes, expected %d", name, actual, c.kind, c.expected)
		}
	}
}

func TestNewParser_UsesExtraInlineParsers(t *testing.T) {
	checkBoxes := util.Prioritized(extension.NewTaskCheckBoxParser(), 0)
	if actual := countNodes("- [x] done", extensionast.KindTaskCheckBox, checkBoxes); actual != 1 {
		t.Errorf("got %d check boxes, expected 1", actual)
	}
}
