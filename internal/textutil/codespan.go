package textutil

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// FormatCodeSpan formats an untrusted value, such as a file name, as one Markdown code span on one line.
// A value with line breaks, invisible characters or invalid UTF-8 is shown in Go's quoted syntax.
func FormatCodeSpan(value string) string {
	if strings.TrimSpace(value) == "" || strings.ContainsAny(value, "\n\t\u2028\u2029") || !utf8.ValidString(value) || StripInvisible(value) != value {
		value = strconv.QuoteToASCII(value)
	}
	delimiter := "`"
	for strings.Contains(value, delimiter) {
		delimiter += "`"
	}
	if len(delimiter) > 1 {
		value = " " + value + " " // Markdown strips one space at each end
	}
	return delimiter + value + delimiter
}

// FormatCodeSpans formats values as a comma-separated list of code spans.
func FormatCodeSpans(values []string) string {
	spans := make([]string, len(values))
	for i, value := range values {
		spans[i] = FormatCodeSpan(value)
	}
	return strings.Join(spans, ", ")
}
