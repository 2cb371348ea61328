package runner

import (
	"github.com/drover/drover/internal/secret"
	"github.com/drover/drover/internal/textutil"
)

// maxLineLength is the length to which a call's stored action and outcome are truncated.
const maxLineLength = 200

// RedactFunc removes secrets from the displayed output of a run. A nil RedactFunc removes nothing.
type RedactFunc func(string) string

// apply must run before truncation, because a truncated secret would not be detected.
func (r RedactFunc) apply(text string) string {
	if r == nil {
		return text
	}
	return r(text)
}

// formatLine redacts text and truncates it to one short line.
func (r RedactFunc) formatLine(text string) string {
	return textutil.TruncateLine(r.apply(text), maxLineLength)
}

// formatAction returns partial, the unterminated output, without secrets. It prefers line, the last terminated one, if
// partial is blank or ends in what may be an incomplete secret.
func (r RedactFunc) formatAction(line, partial string) string {
	redacted := r.apply(partial)
	safe := secret.RemovePartialSecret([]string{redacted})[0]
	if action := textutil.TruncateLine(safe, maxLineLength); action != "" && (safe == redacted || line == "") {
		return action
	}
	return r.formatLine(line)
}

// formatTail redacts text and returns its last limit bytes.
func (r RedactFunc) formatTail(text string, limit int) string {
	return (&tailBuffer{limit, []byte(r.apply(text))}).String()
}
