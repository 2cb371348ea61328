package partition

import (
	"fmt"
	"math"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
	"github.com/drover/drover/internal/textutil"
)

var (
	fencePattern = lazyregexp.Regexp("^\\s*(?:(`{3,})[^`]*|(~{3,}).*)$")
	// Escapes and code spans are matched only so that their content is skipped.
	inlinePattern  = lazyregexp.Regexp("\\\\.|``.+?``|`[^`]+`|\\*\\*|__|<!--(?:-?>|.*?-->|.*)")
	escapedPattern = lazyregexp.Regexp("``.+?``|`[^`]+`|\\\\[[:punct:]]")
)

// line is one line of a body.
type line struct {
	raw, ending string
	text        string // the parsed text, without fenced code, comments or bold markers
	// prefix is a byte order mark or the end of a comment from an earlier line. rewrite preserves prefix and comments.
	prefix, comments string
}

func splitLines(body string) []line {
	var lines []line
	var fence string
	var inComment bool
	for rawLine := range textutil.Lines(body) {
		l := line{raw: strings.TrimRight(rawLine, "\r\n")}
		l.ending = rawLine[len(l.raw):]
		rest := strings.TrimPrefix(l.raw, "\ufeff")
		switch marks := fencePattern().FindStringSubmatch(rest); {
		case fence != "":
			if rest = strings.TrimSpace(rest); strings.HasPrefix(rest, fence) && strings.Trim(rest, fence[:1]) == "" {
				fence = ""
			}
			rest = ""
		case inComment:
			_, after, closed := strings.Cut(rest, "-->")
			rest, inComment = after, !closed
		case marks != nil:
			fence, rest = marks[1]+marks[2], ""
		}
		l.prefix = l.raw[:len(l.raw)-len(rest)]
		var comments strings.Builder
		l.text = inlinePattern().ReplaceAllStringFunc(rest, func(match string) string {
			switch match[0] {
			case '\\', '`':
				return match
			case '<':
				comments.WriteString(" " + match)
				inComment = !strings.HasSuffix(match, "-->")
			}
			return ""
		})
		l.comments = comments.String()
		l.text = strings.TrimRight(strings.ReplaceAll(l.text, "\u00a0", " "), " \t")
		lines = append(lines, l)
	}
	return lines
}

func joinLines(lines []line) string {
	var body strings.Builder
	for _, l := range lines {
		body.WriteString(l.raw + l.ending)
	}
	return body.String()
}

func (l *line) rewrite(text string) { l.raw = l.prefix + text + l.comments }

// errorf returns a formatted error prefixed with the quoted line.
func (l *line) errorf(format string, args ...any) error {
	return fmt.Errorf("in the line %q, %w", textutil.TruncateLine(l.raw, 200), fmt.Errorf(format, args...))
}

func collapseWhitespace(s string) string {
	return textutil.TruncateLine(strings.ReplaceAll(s, "\r", " "), math.MaxInt)
}

// escapeMarkdown escapes s for use in a table cell or a status row.
func escapeMarkdown(s string) string {
	return strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", `\<`, "*", `\*`, "`", "\\`", "[", `\[`, "__", `\_\_`).Replace(collapseWhitespace(s))
}

func unescapeMarkdown(s string) string {
	return collapseWhitespace(escapedPattern().ReplaceAllStringFunc(s, func(match string) string { return strings.TrimPrefix(match, `\`) }))
}
