package git

import (
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

// The trailer that marks a commit as drover's.
const trailerKey, trailerValue = "Generated-by", "drover"

const trailerBlockStart = "\n\n" + trailerKey + ": " + trailerValue

// messageTerminator matches the lines at which git stops looking for trailers: a patch divider and a scissors line.
var messageTerminator = lazyregexp.Regexp(`(?m)^(---(\s|$)|\S+ -{24} >8 -{24})`)

// AddTrailer returns message with drover's trailer and moreTrailers, for a new commit on a job's branch. They are a separate
// paragraph, so no line of message is parsed as a trailer. Lines that match messageTerminator are indented.
func AddTrailer(message string, moreTrailers ...string) string {
	message = strings.TrimSpace(strings.ReplaceAll(message, "\x00", ""))
	return messageTerminator().ReplaceAllString(message, " $0") + strings.Join(append([]string{trailerBlockStart}, moreTrailers...), "\n")
}

// RemoveTrailers returns message without the paragraph that AddTrailer has appended.
func RemoveTrailers(message string) string {
	if end := strings.LastIndex(message, trailerBlockStart); end >= 0 {
		return message[:end]
	}
	return message
}
