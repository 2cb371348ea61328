package sanitize

import (
	"github.com/drover/drover/internal/secret"
	"github.com/drover/drover/internal/textutil"
)

// maxStoredBytes is the maximum size of one agent text or error message in a record.
const maxStoredBytes = 16 << 10

// Redactor prepares text for a job's record, which is pushed with the claim.
type Redactor struct {
	Secrets *secret.Finder
	// PrivateDirs replaces this machine's directory paths.
	PrivateDirs textutil.PathAliases
}

// Redact removes secrets from text and truncates it. Paths stay until the text is published, so that the user can
// diagnose a failure.
func (r Redactor) Redact(text string) string {
	return textutil.TruncateMiddle(r.Secrets.Redact(text), maxStoredBytes)
}

// RedactWithPaths is Redact, and also replaces the private directories.
func (r Redactor) RedactWithPaths(text string) string { return r.PrivateDirs.Replace(r.Redact(text)) }

// RedactLine is RedactWithPaths for one line of at most maxLength characters.
func (r Redactor) RedactLine(text string, maxLength int) string {
	return textutil.TruncateLine(r.RedactWithPaths(text), maxLength)
}

// RedactTitle is Redact for a title.
func (r Redactor) RedactTitle(title string) string {
	return textutil.TruncateLine(r.Redact(title), maxTitleLength)
}

// Filter returns the Filter that removes the same secrets.
func (r Redactor) Filter() Filter { return NewFilter(r.Secrets) }
