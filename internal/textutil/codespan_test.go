package textutil_test

import (
	"testing"

	"github.com/drover/drover/internal/textutil"
)

func TestFormatCodeSpan_EscapesUntrustedValues(t *testing.T) {
	for value, expected := range map[string]string{
		"src/é.go":          "`src/é.go`",
		"a`b``c":            "``` a`b``c ```",
		"a`\n\n# heading":   "`` \"a`\\n\\n# heading\" ``",
		"\x1b[2Ja\u202eb.c": "`\"\\x1b[2Ja\\u202eb.c\"`",
		"":                  "`\"\"`",
	} {
		if actual := textutil.FormatCodeSpan(value); actual != expected {
			t.Errorf("FormatCodeSpan(%q) = %s, expected %s", value, actual, expected)
		}
	}
}
