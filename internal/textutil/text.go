// Package textutil strips invisible characters from, truncates and formats text from issues, agents and programs.
package textutil

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/drover/drover/internal/lazyregexp"
)

// ansiEscapePattern matches complete terminal control sequences, so that removing the escape character does not leave
// their parameters in the text.
var ansiEscapePattern = lazyregexp.Regexp(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))`)

// StripInvisible drops terminal escapes and every control or invisible character other
// than tabs and line feeds.
func StripInvisible(s string) string {
	return strings.Map(func(r rune) rune {
		if isInvisible(r) {
			return -1
		}
		return r
	}, ansiEscapePattern().ReplaceAllString(s, ""))
}

// EscapeInvisible replaces each invisible character with its code point, for a user who must review and approve the
// text.
func EscapeInvisible(s string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		if isInvisible(r) {
			fmt.Fprintf(&out, "<%U>", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func isInvisible(r rune) bool {
	printable := r >= ' ' && r <= '~' || r == '\n' || r == '\t'
	return !printable && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// TruncateLine strips invisible characters from s and collapses it to one line of at most limit runes.
func TruncateLine(s string, limit int) string {
	runes := []rune(strings.Join(strings.Fields(StripInvisible(s)), " "))
	if len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return string(runes)
}

// TruncateMiddle shortens s to about limit bytes by replacing its middle with a truncation notice.
func TruncateMiddle(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	head, tail := s[:limit/2], s[len(s)-limit/2:]
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", head, len(s)-len(head)-len(tail), tail), "")
}

// FormatCount formats n with the singular or plural of noun: "1 job", "2 jobs".
func FormatCount(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// markupPattern matches a URL, which is left unescaped to remain a link, or a Markdown metacharacter.
var markupPattern = lazyregexp.Regexp(`https?://[\w./:%+-]+|[\\` + "`" + `*_\[\]<>|~&@]`)

// EscapeMarkdown escapes line so that it renders literally inside a Markdown table or list.
func EscapeMarkdown(line string) string {
	return markupPattern().ReplaceAllStringFunc(line, func(match string) string {
		if len(match) > 1 {
			return match
		}
		return `\` + match
	})
}
