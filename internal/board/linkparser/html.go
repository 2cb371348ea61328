package linkparser

import "strings"

// writeHTML handles the structural and strikethrough tags in s, and drops all other tags.
func (f *flattener) writeHTML(s string) {
	for s != "" {
		i := strings.IndexAny(s, "<\n")
		if i < 0 {
			i = len(s)
		}
		f.writeText([]byte(s[:i]))
		switch s = s[i:]; {
		case s == "":
		case s[0] == '\n':
			f.beginLine(line{kind: lineContinuation, depth: f.line.depth})
			s = s[1:]
		case strings.HasPrefix(s, "<!--"):
			_, s, _ = strings.Cut(s[2:], "-->")
		default:
			var tag string
			tag, s, _ = strings.Cut(s[1:], ">")
			f.handleTag(lowerASCII(strings.TrimRight(tag, "/ ")))
		}
	}
}

func (f *flattener) handleTag(tag string) {
	name, attributes, _ := strings.Cut(tag, " ")
	if f.skippedElement != "" {
		if name == "/"+f.skippedElement {
			f.skippedElement = ""
		}
		return
	}
	switch name {
	case "s", "del", "strike", "code", "pre":
		f.write(strikethroughMarker)
		f.skippedElement = name
	case "a":
		_, target, _ := strings.Cut(attributes, `href="`)
		target, _, _ = strings.Cut(target, `"`)
		if _, ok := ParseRef(target, f.repository); ok && isURL(target) {
			f.write(" ", target, " ")
			f.skippedElement = name
		}
	case "h1", "h2", "h3", "h4", "h5", "h6":
		f.beginLine(line{kind: lineHeading, level: int(name[1] - '0')})
	case "summary":
		f.beginLine(line{kind: lineHeading, level: summaryRank})
	case "/details":
		f.beginLine(line{kind: lineThematicBreak})
		f.beginLine(line{})
	case "li", "tr":
		f.beginLine(line{kind: lineListItem, depth: 1})
	case "/td", "/th":
		f.write(" | ")
	case "br":
		f.write(" ; ")
	case "p", "/summary", "/ul", "/ol", "/table", "/h1", "/h2", "/h3", "/h4", "/h5", "/h6":
		f.beginLine(line{})
	}
}
