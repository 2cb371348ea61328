package sanitize

import (
	"strings"
	"unicode/utf8"

	"github.com/drover/drover/internal/secret"
	"github.com/drover/drover/internal/textutil"
)

const (
	// maxBodyLength leaves space for drover's own lines within GitHub's limit of 65,536 characters.
	maxBodyLength  = 60_000
	maxTitleLength = 200
)

// Filter turns any text into Text.
type Filter struct {
	secrets *secret.Finder
}

// NewFilter returns a Filter that removes what secrets finds.
func NewFilter(secrets *secret.Finder) Filter { return Filter{secrets} }

// SanitizeBody sanitizes Markdown, a commit message or an email body.
func (f Filter) SanitizeBody(s string) Text {
	return truncateAndNeutralize(strings.TrimSpace(f.secrets.Redact(s)), maxBodyLength, textutil.TruncateMiddle)
}

// SanitizeBodyWithLimit is SanitizeBody with a limit of maxLength UTF-16 code units. It returns empty Text if even the
// truncation notice does not fit. A maxLength of 0 means no additional limit.
func (f Filter) SanitizeBodyWithLimit(s string, maxLength int) Text {
	text := f.SanitizeBody(s)
	for size := maxLength; maxLength > 0 && text.UTF16Length() > maxLength; size -= size/8 + 1 {
		if size <= 0 {
			return Text{}
		}
		text = f.SanitizeBody(textutil.TruncateMiddle(f.secrets.Redact(s), size))
	}
	return text
}

// SanitizeEdit sanitizes edited, a new version of the text stored on the forge. Lines that also occur in stored may
// have been written by users, and are preserved byte for byte.
func (f Filter) SanitizeEdit(stored, edited string) Text {
	storedLines := map[string]bool{}
	for line := range textutil.Lines(stored) {
		storedLines[strings.TrimRight(line, "\r\n")] = true
	}
	var out strings.Builder
	for line := range textutil.Lines(edited) {
		if text := strings.TrimRight(line, "\r\n"); !storedLines[text] {
			line = text[:len(text)-len(strings.TrimLeft(text, " \t"))] + f.SanitizeBody(text).s + line[len(text):]
		}
		out.WriteString(line)
	}
	return Text{out.String()}
}

// SanitizeTrailers joins the trailers of a commit message. They come from the user's settings, so an address or a
// keyword in them is intended.
func (f Filter) SanitizeTrailers(trailers []string) Text {
	return Text{f.secrets.Redact(strings.Join(trailers, "\n"))}
}

// SanitizeTitle sanitizes text that must fit on one line.
func (f Filter) SanitizeTitle(s string) Text {
	return truncateAndNeutralize(f.secrets.Redact(s), maxTitleLength, textutil.TruncateLine)
}

// truncateAndNeutralize shortens s to about limit characters and neutralizes its triggers. The inserted word joiners
// count toward the limit.
func truncateAndNeutralize(s string, limit int, shorten func(string, int) string) Text {
	for maxLength := limit; ; maxLength -= maxLength / 4 {
		// The 1% margin is for the truncation notice.
		if text := neutralizeTriggers(shorten(s, maxLength)); utf8.RuneCountInString(text) <= limit+limit/100 {
			return Text{text}
		}
	}
}
