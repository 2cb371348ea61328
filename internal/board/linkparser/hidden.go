package linkparser

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/util"
)

// StripHidden returns body without the content that is invisible on the rendered page: HTML comments, closed or not,
// and unused link reference definitions. Code spans and code blocks are unchanged.
func StripHidden(body string) string {
	text, complete := normalizeBody(body)
	text = removeHiddenSpans(text)
	if !complete {
		text += "\n[… the rest is left out …]"
	}
	return text
}

func removeHiddenSpans(body string) string {
	if !strings.Contains(body, "<!") && !strings.Contains(body, "<?") && !strings.Contains(body, "]:") {
		return body
	}
	h := hiddenSpanFinder{source: []byte(body), usedLabels: map[string]bool{}}
	h.walk(parseMarkdown(h.source))
	for _, def := range h.definitions {
		name := util.ToLinkReference(def.Label)
		if !h.usedLabels[name] {
			h.hiddenSpans = append(h.hiddenSpans, blockSpan(def))
		}
		delete(h.usedLabels, name) // only the first definition of a name counts
	}
	slices.SortFunc(h.hiddenSpans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	offset := 0
	for _, hidden := range h.hiddenSpans {
		out.WriteString(body[offset:max(offset, hidden.start)])
		offset = max(offset, hidden.stop)
	}
	return out.String() + body[offset:]
}

// hiddenSpanFinder finds the byte ranges of a body that are not rendered.
type hiddenSpanFinder struct {
	source      []byte
	hiddenSpans []span
	definitions []*ast.LinkReferenceDefinition
	usedLabels  map[string]bool
}

func (h *hiddenSpanFinder) walk(parent ast.Node) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		switch n := n.(type) {
		case *ast.LinkReferenceDefinition:
			h.definitions = append(h.definitions, n)
		case *ast.Link:
			h.markLabelUsed(n.Reference)
		case *ast.Image:
			h.markLabelUsed(n.Reference)
		case *ast.HTMLBlock:
			h.addCommentSpans(blockSpan(n))
		case *ast.RawHTML:
			h.addCommentSpans(span{n.Segments.At(0).Start, n.Segments.At(n.Segments.Len() - 1).Stop})
		case *ast.Text:
			h.addUnclosedCommentSpan(n)
		case *ast.CodeSpan:
			continue
		}
		h.walk(n)
	}
}

func (h *hiddenSpanFinder) markLabelUsed(link *ast.ReferenceLink) {
	if link != nil {
		h.usedLabels[util.ToLinkReference(link.Value)] = true
	}
}

// addCommentSpans records the ranges of html that a browser parses as comments, including <!anything> and <?anything>.
// An unclosed comment hides the rest of the page.
func (h *hiddenSpanFinder) addCommentSpans(html span) {
	for i := max(html.start, h.lastSpanEnd()); i < html.stop-1; i++ {
		if h.source[i] != '<' || h.source[i+1] != '!' && h.source[i+1] != '?' {
			continue
		}
		closer := []byte(">")
		if bytes.HasPrefix(h.source[i:], []byte("<!--")) {
			closer = []byte("-->")
		}
		hidden := span{i, len(h.source)}
		if n := bytes.Index(h.source[i+2:], closer); n >= 0 {
			hidden.stop = i + 2 + n + len(closer)
		}
		h.hiddenSpans = append(h.hiddenSpans, hidden)
		i = hidden.stop - 1
	}
}

// addUnclosedCommentSpan records a comment that opens inside a paragraph and does not close there. It cannot hide more
// than that paragraph, so the span ends with the paragraph or at the next backtick.
func (h *hiddenSpanFinder) addUnclosedCommentSpan(t *ast.Text) {
	i := bytes.Index(h.source[t.Segment.Start:min(len(h.source), t.Segment.Stop+3)], []byte("<!--"))
	start := t.Segment.Start + i
	if i < 0 || start < h.lastSpanEnd() || start > 0 && h.source[start-1] == '\\' {
		return
	}
	block := t.Parent()
	for block.Type() != ast.TypeBlock {
		block = block.Parent()
	}
	hidden := span{start, max(start, blockSpan(block).stop)}
	if n := bytes.IndexByte(hidden.slice(h.source), '`'); n >= 0 {
		hidden.stop = start + n
	}
	h.hiddenSpans = append(h.hiddenSpans, hidden)
}

// lastSpanEnd returns the end offset of the last hidden span.
func (h *hiddenSpanFinder) lastSpanEnd() int {
	if len(h.hiddenSpans) == 0 {
		return 0
	}
	return h.hiddenSpans[len(h.hiddenSpans)-1].stop
}
