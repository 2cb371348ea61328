package promptcontext

import (
	"bytes"
	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/lazyregexp"
	"github.com/drover/drover/internal/markdown"
	"github.com/drover/drover/internal/observe"
	"github.com/drover/drover/internal/render"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"golang.org/x/net/html"
	"net/url"
	"path"
	"slices"
	"strings"
)

// references holds what the visible text of an issue and its comments refers to, in order of appearance.
type references struct {
	files  []fileLink
	issues []string // candidates for TrustFilter.ParseIssueRef
}

// fileLink is a link that may lead to an attachment.
type fileLink struct {
	issue issue.Key // the issue that has the link
	url   string
	name  string // the file's name on the forge, or the link's text
	// isEmbedded is set for an image, a video and an attachment without a link.
	isEmbedded bool
}

// inlineReferencePattern matches a bare URL, or a short reference to an issue. A number with a leading zero or with 6
// digits is more often a color.
var inlineReferencePattern = lazyregexp.Regexp(`(https?://[^\s<>"]*[^\s<>".,:;!?')\]])|(?:^|[^\w/&#.-])((?:(?:[\w.-]+(?:/[\w.-]+)+|AB)?#|GH-)[1-9]\d{0,4})\b`)

// extractReferences returns the links and issue references of discussion. It ignores code and hidden text.
func extractReferences(discussion observe.TrustedDiscussion) references {
	extractor := referenceExtractor{key: discussion.Issue.Key}
	extractor.addText(discussion.Issue.Title, nil)
	extractor.addText(discussion.Issue.Body, discussion.Issue.Attachments)
	for _, c := range discussion.Comments {
		extractor.addText(c.Comment.Body, c.Comment.Attachments)
	}
	return extractor.references
}

type referenceExtractor struct {
	references
	key     issue.Key
	pending strings.Builder // plain text that has not been searched yet
}

// addText adds the references of the Markdown in body, and those of attachments that no link leads to.
func (e *referenceExtractor) addText(body string, attachments []board.Attachment) {
	source := []byte(render.ExtractVisibleText(body))
	_ = ast.Walk(markdown.NewParser().Parse(text.NewReader(source)), func(node ast.Node, isEntering bool) (ast.WalkStatus, error) {
		if textNode, isText := node.(*ast.Text); isText && isEntering {
			e.pending.Write(textNode.Value(source))
			return ast.WalkContinue, nil
		} else if isText && !textNode.SoftLineBreak() && !textNode.HardLineBreak() {
			return ast.WalkContinue, nil
		}
		if e.flushText(); !isEntering {
			return ast.WalkContinue, nil
		}
		return e.addNode(node, source), nil
	})
	for _, a := range attachments {
		// A link and a listing can spell the URL differently, but both end with the attachment's ID.
		isLinked := func(link fileLink) bool { return extractFileName(link.url) == extractFileName(a.URL) }
		if i := slices.IndexFunc(e.files, isLinked); i >= 0 {
			e.files[i].name = a.Name
		} else {
			e.files = append(e.files, fileLink{issue: e.key, url: a.URL, name: a.Name, isEmbedded: true})
		}
	}
}

func (e *referenceExtractor) addNode(node ast.Node, source []byte) ast.WalkStatus {
	switch node := node.(type) {
	case *ast.Link:
		e.addLink(string(util.UnescapePunctuations(node.Destination)), readLabel(node, source), false)
		if first := node.FirstChild(); first != nil && first.Kind() == ast.KindImage {
			return ast.WalkContinue
		}
	case *ast.Image:
		e.addLink(string(util.UnescapePunctuations(node.Destination)), readLabel(node, source), true)
	case *ast.AutoLink:
		e.addLink(string(node.URL(source)), "", false)
	case *ast.RawHTML:
		e.addHTML(node.Segments.Value(source))
	case *ast.HTMLBlock:
		e.addHTML(node.Lines().Value(source))
	case *ast.CodeSpan:
	default:
		return ast.WalkContinue
	}
	return ast.WalkSkipChildren
}

// readLabel returns the plain text of a link or an image.
func readLabel(link ast.Node, source []byte) string {
	var label strings.Builder
	for child := link.FirstChild(); child != nil; child = child.NextSibling() {
		if textNode, isText := child.(*ast.Text); isText {
			label.Write(textNode.Value(source))
		}
	}
	return label.String()
}

func (e *referenceExtractor) addHTML(source []byte) {
	for tokenizer := html.NewTokenizer(bytes.NewReader(source)); tokenizer.Next() != html.ErrorToken; e.flushText() {
		token := tokenizer.Token()
		if token.Type == html.TextToken {
			e.pending.WriteString(token.Data)
		}
		for _, attribute := range token.Attr {
			if isEmbedded := attribute.Key == "src" && slices.Contains([]string{"img", "video", "source"}, token.Data); isEmbedded || attribute.Key == "href" && token.Data == "a" {
				e.addLink(strings.TrimSpace(attribute.Val), "", isEmbedded)
			}
		}
	}
}

func (e *referenceExtractor) flushText() {
	for _, match := range inlineReferencePattern().FindAllStringSubmatch(e.pending.String(), -1) {
		if match[1] != "" {
			e.addLink(match[1], "", false)
		} else {
			e.issues = append(e.issues, match[2])
		}
	}
	e.pending.Reset()
}

func (e *referenceExtractor) addLink(target, name string, isEmbedded bool) {
	e.files = append(e.files, fileLink{issue: e.key, url: target, name: name, isEmbedded: isEmbedded})
	if strings.Contains(target, "://") {
		e.issues = append(e.issues, target)
	}
}

// extractFileName returns the last segment of the path of link, unescaped.
func extractFileName(link string) string {
	if target, err := url.Parse(link); err == nil {
		link = target.Path
	}
	return path.Base(link)
}
