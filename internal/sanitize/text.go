// Package sanitize filters all text that drover publishes. Forges accept only its Text type, so the filter cannot be
// bypassed.
package sanitize

import (
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/drover/drover/internal/issue"
)

// Text is safe to publish: it contains no secret and triggers no unintended action on a forge.
type Text struct{ s string }

// String returns the text.
func (t Text) String() string { return t.s }

// UTF16Length returns the length in UTF-16 code units, the strictest character count that a forge uses.
func (t Text) UTF16Length() int { return len(utf16.Encode([]rune(t.s))) }

// FormatClosesLine returns the line that makes a pull request close issue when it merges.
func FormatClosesLine(key issue.Key) Text { return Text{fmt.Sprintf("Closes #%s", key)} }

// FormatRelatesToLine returns the line that links a pull request to issue without closing it.
func FormatRelatesToLine(key issue.Key) Text { return Text{fmt.Sprintf("Relates to #%s", key)} }

// NewMarker returns a hidden HTML comment with which drover recognizes text that it has already posted.
func NewMarker(id string) Text { return Text{fmt.Sprintf("%s%x -->", markerPrefix, id)} }

const markerPrefix = "<!-- drover:"

// HasMarker reports whether drover wrote the text.
func HasMarker(s string) bool { return strings.Contains(s, markerPrefix) }

// SplitAroundMarkers returns the parts of stored before the marker first and after the marker last: the text that users
// added around drover's content. Both are empty if either marker is missing.
func SplitAroundMarkers(stored string, first, last Text) (before, after Text) {
	head, rest, hasFirst := strings.Cut(stored, first.s)
	_, tail, hasLast := strings.Cut(rest, last.s)
	if !hasFirst || !hasLast {
		return Text{}, Text{}
	}
	return Text{strings.TrimSpace(head)}, Text{strings.TrimSpace(tail)}
}

// JoinLines joins the non-empty texts with newlines.
func JoinLines(texts ...Text) Text { return joinNonEmpty("\n", texts) }

// JoinParagraphs joins the non-empty texts with blank lines.
func JoinParagraphs(texts ...Text) Text { return joinNonEmpty("\n\n", texts) }

func joinNonEmpty(separator string, texts []Text) Text {
	var parts []string
	for _, t := range texts {
		if t.s != "" {
			parts = append(parts, t.s)
		}
	}
	return Text{strings.Join(parts, separator)}
}
