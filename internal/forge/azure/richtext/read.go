// Package richtext converts between Azure Boards HTML and Markdown.
//
// The generated HTML round-trips, even if the server strips comments, form controls and every attribute except href.
// Only whitespace and the language of a code fence can be lost.
package richtext

import (
	"strings"
	"sync"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/drover/drover/internal/lazyregexp"
)

var (
	markerURLPattern   = lazyregexp.Regexp(`#drover-([0-9a-f]*)$`)
	workItemURLPattern = lazyregexp.Regexp(`(?i)/_workitems/edit/(\d+)/?$`)
	hiddenStylePattern = lazyregexp.Regexp(`(?i)display\s*:\s*none|visibility\s*:\s*hidden`)
)

// ToMarkdown converts the HTML source to Markdown. Text is not escaped, because users intentionally type Markdown into
// the editor: checkboxes, block quotes, code spans.
func ToMarkdown(source string) string {
	doc, err := html.Parse(strings.NewReader(source))
	if err != nil || !isWithinLimits(doc, 0) {
		return UnreadablePlaceholder
	}
	text, err := htmlConverter().ConvertNode(doc)
	if err != nil {
		return UnreadablePlaceholder
	}
	return string(text)
}

var htmlConverter = sync.OnceValue(func() *converter.Converter {
	c := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(commonmark.WithHorizontalRule("---"), commonmark.WithListEndComment(false)),
		strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
			table.WithHeaderPromotion(true), table.WithNewlineBehavior(table.NewlineBehaviorPreserve)),
	))
	c.Register.PreRenderer(func(_ converter.Context, doc *html.Node) {
		for _, node := range dom.FindAllNodes(doc, isHidden) {
			dom.RemoveNode(node)
		}
		convertDivsToLines(doc)
	}, converter.PriorityEarly-1)
	c.Register.RendererFor("a", converter.TagTypeInline, renderLink, converter.PriorityEarly)
	c.Register.RendererFor("br", converter.TagTypeInline, func(_ converter.Context, w converter.Writer, _ *html.Node) converter.RenderStatus {
		return writeText(w, "\n")
	}, converter.PriorityEarly)
	// Between these two transformers the library escapes angle brackets as entities; the second transformer unescapes
	// them.
	c.Register.TextTransformer(func(_ converter.Context, text string) string {
		return strings.ReplaceAll(text, "&", "&amp;")
	}, converter.PriorityEarly)
	c.Register.TextTransformer(func(_ converter.Context, text string) string {
		return strings.ReplaceAll(html.UnescapeString(text), "\u00a0", " ")
	}, converter.PriorityLate)
	return c
})

// isHidden reports whether node is not rendered, so that the user who labeled the work item cannot have read it.
func isHidden(node *html.Node) bool {
	_, hidden := dom.GetAttribute(node, "hidden")
	return hidden || hiddenStylePattern().MatchString(dom.GetAttributeOr(node, "style", ""))
}

func writeText(w converter.Writer, text string) converter.RenderStatus {
	_, _ = w.WriteString(text) // writing to a buffer cannot fail
	return converter.RenderSuccess
}

// renderLink renders drover's markers, mentions and bare URLs as plain text instead of Markdown links.
func renderLink(_ converter.Context, w converter.Writer, link *html.Node) converter.RenderStatus {
	address, text := dom.GetAttributeOr(link, "href", ""), dom.CollectText(link)
	_, mention := dom.GetAttribute(link, "data-vss-mention")
	if found := markerURLPattern().FindStringSubmatch(address); found != nil {
		return writeText(w, markerStart+found[1]+markerEnd)
	}
	if found := workItemURLPattern().FindStringSubmatch(address); found != nil && (mention || text == "#"+found[1]) {
		return writeText(w, "#"+found[1])
	}
	if text == address || mention && strings.HasPrefix(text, "@") {
		return writeText(w, text)
	}
	return converter.RenderTryNext
}

// convertDivsToLines converts each div to a line, which is how the editor uses divs. The library would convert a div
// to a paragraph, which breaks lists and tables typed as Markdown.
func convertDivsToLines(parent *html.Node) {
	for _, node := range dom.AllChildNodes(parent) {
		if convertDivsToLines(node); node.DataAtom != atom.Div {
			continue
		}
		if last := skipWhitespace(node.LastChild, dom.PrevSiblingNode); last != nil && last.DataAtom == atom.Br {
			node.RemoveChild(last)
		}
		if before := skipWhitespace(node.PrevSibling, dom.PrevSiblingNode); before != nil && before.DataAtom != atom.Br {
			parent.InsertBefore(newLineBreak(), node)
		}
		if skipWhitespace(node.NextSibling, dom.NextSiblingNode) != nil {
			node.AppendChild(newLineBreak())
		}
		dom.UnwrapNode(node)
	}
}

// skipWhitespace advances from node with step and returns the first node that is not whitespace-only text.
func skipWhitespace(node *html.Node, step func(*html.Node) *html.Node) *html.Node {
	for node != nil && node.Type == html.TextNode && strings.Trim(node.Data, " \t\r\n") == "" {
		node = step(node)
	}
	return node
}

func newLineBreak() *html.Node {
	return &html.Node{Type: html.ElementNode, DataAtom: atom.Br, Data: "br"}
}
