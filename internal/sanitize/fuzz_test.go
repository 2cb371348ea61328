package sanitize

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzFilter_RemovesAllTriggers(f *testing.F) {
	f.Add("Fi**x**es a/b#1 @ann\r\n/close\ndrover: ok <!-- [skip ci] open\u200b-sesame closes https://x/issues/3", uint8(90))
	f.Fuzz(func(t *testing.T, text string, maxLength uint8) {
		body, within := filter.SanitizeBody(text), filter.SanitizeBodyWithLimit(text, 1+int(maxLength))
		for _, actual := range []string{body.s, within.s, filter.SanitizeTitle(text).s, filter.SanitizeBody(body.s).s} {
			if forgeTriggerPattern.MatchString(actual) || commandPattern.MatchString(actual) || HasMarker(actual) || strings.Contains(actual, "open-sesame") || !utf8.ValidString(actual) {
				t.Errorf("got %q, expected valid UTF-8 with no trigger or secret", actual)
			}
		}
		if within.UTF16Length() > 1+int(maxLength) {
			t.Errorf("got %q, expected it within the limit", within)
		}
		for _, ending := range []string{"\n", "\r\n", "\r"} {
			stored := strings.ReplaceAll(text, "@ann", "@bob") + ending
			if actual := filter.SanitizeEdit(stored, stored+"@ann").s; actual != stored+"@"+wordJoiner+"ann" {
				t.Errorf("an edgot %q, expected valid UTF-8 with no trigger or secret", actual)
			}
		}
	})
}
