package linkparser

import (
	"bytes"
	"html"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
)

// strikethroughMarker replaces struck-through text in a line.
const strikethroughMarker = "∅"

type lineKind uint8

const (
	lineParagraph    lineKind = iota // first line of a paragraph
	lineContinuation                 // a further line of a paragraph or item
	lineHeading
	lineListItem
	lineTableRow // row of a multi-row table in which each row has its own subject
	lineThematicBreak
)

// A line is a line of the rendered page, as plain text.
type line struct {
	text    string
	kind    lineKind
	level   int  // of a heading
	depth   int  // list nesting depth
	bold    bool // the line starts with bold text
	checked bool
}

func (l line) isEntry() bool { return l.kind == lineListItem || l.kind == lineTableRow }

// flattener turns a syntax tree into lines.
type flattener struct {
	source         []byte
	repository     RepositoryContext
	lines          []line
	line           line
	text           []byte
	skippedElement string // the HTML element whose content is being skipped
}

func flattenMarkdown(source []byte, repository RepositoryContext) []line {
	f := flattener{source: source, repository: repository, lines: make([]line, 0, 24), text: make([]byte, 0, 256)}
	f.writeBlocks(parseMarkdown(source), 0)
	f.beginLine(line{})
	return f.lines
}

// beginLine ends the current line and starts the next.
func (f *flattener) beginLine(next line) {
	if f.line.text = strings.TrimSpace(narrowText(string(f.text))); f.line.text != "" || f.line.kind == lineThematicBreak {
		f.lines = append(f.lines, f.line)
	}
	f.line, f.text = next, f.text[:0]
}

func (f *flattener) write(parts ...string) {
	for _, s := range parts {
		if f.skippedElement == "" {
			f.text = append(f.text, s...)
		}
	}
}

func (f *flattener) writeBlocks(parent ast.Node, depth int) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		next := line{depth: depth}
		if parent.Kind() == ast.KindListItem && n.PreviousSibling() == nil {
			next.kind = lineListItem
		}
		switch n := n.(type) {
		case *ast.Heading:
			f.beginLine(line{kind: lineHeading, level: n.Level})
			f.writeInlines(n)
		case *ast.Paragraph, *ast.TextBlock:
			f.beginLine(next)
			f.writeInlines(n)
		case *ast.ThematicBreak:
			f.beginLine(line{kind: lineThematicBreak})
		case *ast.HTMLBlock:
			f.beginLine(next)
			f.writeHTML(string(blockSpan(n).slice(f.source)))
		case *gfm.Table:
			f.writeTable(n, depth+1)
		case *ast.List:
			f.writeBlocks(n, depth+1)
		default:
			f.writeBlocks(n, depth)
		}
		f.skippedElement = ""
	}
}

// writeTable writes each row as a list item, and prefixes each cell with its column header if the header is a keyword:
// "#13 | Depends on: #12".
func (f *flattener) writeTable(table ast.Node, depth int) {
	var headers []string
	f.beginLine(line{})
	for cell := table.FirstChild().FirstChild(); cell != nil; cell = cell.NextSibling() {
		f.writeInlines(cell)
		header := narrowText(string(f.text))
		f.text = f.text[:0]
		ts := tokenize(nil, header, f.repository)
		switch c := parseLabel(ts); {
		case ts.hasRef() && len(headers) == 1: // a table of keys and values, with no header
			f.beginLine(line{kind: lineListItem, depth: depth})
			f.write(headers[0], header)
			f.beginLine(line{})
			headers[0], header = "", ""
		case len(ts) == 1 && (ts[0].hasClass(classPhase) || c == keywordOrder):
			header = "phase "
		case c != noKeyword && !c.isChildList() && len(header) < maxRepoNameBytes:
			header += ": "
		default:
			header = ""
		}
		headers = append(headers, header)
	}
	kind := lineListItem
	if table.ChildCount() > 2 && slices.ContainsFunc(headers[min(1, len(headers)):], func(h string) bool {
		return parseLabel(tokenize(nil, h, f.repository)).isDependency()
	}) {
		kind = lineTableRow
	}
	for r := table.FirstChild().NextSibling(); r != nil; r = r.NextSibling() {
		f.beginLine(line{kind: kind, depth: depth})
		cell := r.FirstChild()
		for _, header := range headers {
			if cell == nil {
				break
			}
			if cell.HasChildren() {
				f.write(header)
				f.writeInlines(cell)
				f.write(" | ")
			}
			cell = cell.NextSibling()
		}
	}
}

func (f *flattener) writeInlines(parent ast.Node) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		switch n := n.(type) {
		case *ast.Text:
			f.writeText(n.Value(f.source))
			if n.SoftLineBreak() || n.HardLineBreak() {
				f.beginLine(line{kind: lineContinuation, depth: f.line.depth})
			}
		case *ast.CodeSpan:
			f.writeCodeSpan(n)
		case *ast.Emphasis:
			f.line.bold = f.line.bold || n.Level == 2 && !bytes.ContainsAny(f.text, "aeiou")
			f.writeInlines(n)
		case *ast.Link:
			f.writeLink(n)
		case *ast.AutoLink:
			f.write(" ", string(n.URL(f.source)), " ")
		case *ast.RawHTML:
			f.writeHTML(string(n.Segments.Value(f.source)))
		case *gfm.Strikethrough:
			f.write(strikethroughMarker)
		case *gfm.TaskCheckBox:
			f.line.checked = n.IsChecked
		}
	}
}

func (f *flattener) writeText(raw []byte) {
	switch {
	case f.skippedElement != "":
	case bytes.IndexByte(raw, '&') >= 0 || bytes.IndexByte(raw, '`') >= 0:
		f.write(strings.ReplaceAll(html.UnescapeString(string(raw)), "`", "'"))
	default:
		f.text = append(f.text, raw...)
	}
}

// writeCodeSpan writes the span in backticks, which make it one opaque token, unless the span is only a reference.
func (f *flattener) writeCodeSpan(n ast.Node) {
	var code string
	if t, ok := n.FirstChild().(*ast.Text); ok {
		code = string(t.Value(f.source))
	}
	if _, ok := ParseRef(code, f.repository); ok && !isDigit(code[0]) {
		f.write(code)
		return
	}
	f.write("`", strings.ReplaceAll(code, "`", "'"), "`")
}

// writeLink replaces the text of a link to an issue with the link's target, because the text may be a title or a number
// that is valid only in another repository.
func (f *flattener) writeLink(n *ast.Link) {
	target := resolveLink(string(n.Destination), f.repository)
	start := len(f.text)
	f.writeInlines(n)
	if _, ok := ParseRef(target, f.repository); !ok || len(target) > 0 && !isURL(lowerASCII(target)) {
		return
	}
	start = min(start, len(f.text))
	ts := tokenize(nil, string(f.text[start:]), f.repository)
	if next := ts.at(ts.skipMatching(1, 0, ":")); ts.at(0).keywordKind != noKeyword && next.kind == tokenReference { // [Blocked by #12](…)
		start += next.start
	}
	f.text = f.text[:start]
	f.write(" ", target, " ")
}
