package textutil

import (
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
)

func FuzzTextFunctions_KeepInvariants(f *testing.F) {
	f.Add("a\r\nb\rc\n\r\x1b[31mé\x1b]0;x\x07\u202e😀", uint8(4))
	f.Add("\xff\xfea", uint8(0))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		limit, visible := int(size)+1, StripInvisible(text)
		if StripInvisible(visible) != visible || !utf8.ValidString(visible) || strings.ContainsFunc(TruncateLine(text, limit), unicode.IsControl) {
			t.Errorf("StripInvisible: got %q, expected stable, printable UTF-8", visible)
		}
		if line := TruncateLine(text, limit); utf8.RuneCountInString(line) > limit {
			t.Errorf("TruncateLine: got %q, expected it within the limit", line)
		}
		if clipped := TruncateMiddle(visible, limit); len(clipped) > limit+40 || !utf8.ValidString(clipped) {
			t.Errorf("TruncateMiddle: got %q, expected valid UTF-8 within the limit", clipped)
		}
		lines := slices.Collect(Lines(text))
		if strings.Join(lines, "") != text || len(lines) != len(slices.Collect(strings.Lines(NormalizeNewlines(text)))) {
			t.Errorf("Lines: got %q, expected the lines of the input", lines)
		}
		encoded, _ := encoding.UTF16(encoding.LittleEndian, encoding.UseBOM).NewEncoder().String(strings.ReplaceAll(visible, "\n", "\r\n"))
		if actual := Decode([]byte(encoded)); actual != visible {
			t.Errorf("Decode of UTF-16 with CRLF: got %q, expected the original text", actual)
		}
	})
}
