package richtext

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/JohannesKaufmann/dom"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	render "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/drover/drover/internal/lazyregexp"
	bounded "github.com/drover/drover/internal/markdown"
)

const markerStart, markerEnd = "<!-- drover:", " -->"

var (
	markerLinePattern     = lazyregexp.Regexp(`^` + markerStart + `([0-9a-f]*)` + markerEnd + `(?:\n|$)`)
	tableDelimiterPattern = lazyregexp.Regexp(`(?m)^\|(?: *:?-+:? *\|)+$`)
	// collapsibleSpacePattern matches the spaces that HTML would collapse.
	collapsibleSpacePattern = lazyregexp.Regexp(`(?m)^ +| {2,}| +$`)
)

// markdownRenderer leaves checkboxes as text, because the server strips form controls.
var markdownRenderer = sync.OnceValue(func() goldmark.Markdown {
	p := bounded.NewParser(util.Prioritized(extension.NewLinkifyParser(), 999))
	p.AddOptions(parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 0)))
	return goldmark.New(goldmark.WithParser(p), goldmark.WithRendererOptions(render.WithHardWraps(), renderer.WithNodeRenderers(
		util.Prioritized(extension.NewTableHTMLRenderer(), 500), util.Prioritized(extension.NewStrikethroughHTMLRenderer(), 500))))
})

// ToHTML converts markdown to HTML that replaces stored, which may be empty. A block that is already in stored keeps
// its formatting. A marker becomes a small link to repoURL.
func ToHTML(markdown, stored, repoURL string) string {
	htmlByBlock := indexStoredBlocks(stored)
	var out strings.Builder
	for _, block := range splitBlocks(strings.ReplaceAll(markdown, "\r\n", "\n")) {
		if found := markerLinePattern().FindStringSubmatch(block); found != nil {
			fmt.Fprintf(&out, `<p><sub><a href="%s#drover-%s">drover</a></sub></p>`, html.EscapeString(repoURL), found[1])
			block = block[len(found[0]):]
		}
		if matches := htmlByBlock[block]; len(matches) > 0 {
			out.WriteString(matches[0])
			htmlByBlock[block] = matches[1:]
		} else if block != "" {
			out.WriteString(renderBlock(block))
		}
	}
	return out.String()
}

// renderBlock renders block as formatted HTML if the result round-trips, and otherwise as escaped text.
func renderBlock(block string) string {
	var formatted strings.Builder
	if err := markdownRenderer().Convert([]byte(block), &formatted); err == nil && normalizeTableDelimiters(ToMarkdown(formatted.String())) == normalizeTableDelimiters(block) {
		return formatted.String()
	}
	escaped := collapsibleSpacePattern().ReplaceAllStringFunc(html.EscapeString(strings.ReplaceAll(block, "\t", "    ")), func(spaces string) string {
		return strings.Repeat("&nbsp;", len(spaces))
	})
	return "<p>" + strings.ReplaceAll(escaped, "\n", "<br>") + "</p>"
}

// normalizeTableDelimiters removes the insignificant spaces from table delimiter rows.
func normalizeTableDelimiters(block string) string {
	return tableDelimiterPattern().ReplaceAllStringFunc(block, func(rule string) string { return strings.ReplaceAll(rule, " ", "") })
}

// splitBlocks splits markdown at the blank lines outside lists and code fences.
func splitBlocks(markdown string) []string {
	var all []string
	from := 0
	for node := markdownRenderer().Parser().Parse(text.NewReader([]byte(markdown))).FirstChild(); node != nil; node = node.NextSibling() {
		line := strings.LastIndexByte(markdown[:max(node.Pos(), 0)], '\n') + 1
		if line > from && strings.HasSuffix(markdown[:line], "\n\n") {
			all, from = append(all, markdown[from:line]), line
		}
	}
	all = append(all, markdown[from:])
	for i, block := range all {
		all[i] = strings.TrimLeft(strings.TrimRight(block, " \n"), "\n")
	}
	return all
}

const emptyLineHTML = "<div><br></div>"

// indexStoredBlocks maps the Markdown of each block in stored to the block's HTML.
func indexStoredBlocks(stored string) map[string][]string {
	found := map[string][]string{}
	var lines strings.Builder
	addBlock := func(source string) {
		if block := ToMarkdown(source); block != "" {
			found[block] = append(found[block], source)
		}
	}
	endLines := func() {
		addBlock(lines.String() + emptyLineHTML)
		lines.Reset()
	}
	// Unparsable HTML has no blocks to preserve.
	nodes, _ := html.ParseFragment(strings.NewReader(stored), &html.Node{Type: html.ElementNode, DataAtom: atom.Body, Data: "body"})
	for _, node := range unwrapDivs(nodes) {
		var source strings.Builder
		_ = html.Render(&source, node) // writing to a buffer cannot fail
		switch {
		case node.DataAtom != atom.Div && isBlock(node):
			endLines()
			addBlock(source.String())
		case node.DataAtom == atom.Div && ToMarkdown(source.String()) == "":
			endLines()
		default:
			lines.WriteString(source.String())
		}
	}
	endLines()
	return found
}

// unwrapDivs recursively replaces each div that contains block elements with its children.
func unwrapDivs(nodes []*html.Node) []*html.Node {
	var all []*html.Node
	for _, node := range nodes {
		if children := dom.AllChildNodes(node); node.DataAtom == atom.Div && slices.ContainsFunc(children, isBlock) {
			all = append(all, unwrapDivs(children)...)
		} else {
			all = append(all, node)
		}
	}
	return all
}

func isBlock(node *html.Node) bool { return dom.NameIsBlockNode(dom.NodeName(node)) }
