package textutil

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// DecodeText removes the byte order mark of data, and converts data to UTF-8 if the mark specifies UTF-16. It preserves
// line endings and invalid UTF-8, so that the caller can report them or write them back.
func DecodeText(data []byte) string {
	// The UTF-16 decoders replace invalid input, so the transformation never fails.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return string(text)
}

// Decode is like DecodeText, but returns valid UTF-8 with LF line endings.
func Decode(data []byte) string {
	text, _ := unicode.UTF8.NewDecoder().String(DecodeText(data)) // replaces invalid input, so it never fails
	return NormalizeNewlines(text)
}
