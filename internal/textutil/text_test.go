package textutil

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestStripInvisible_RemovesEscapesAndControlCharacters(t *testing.T) {
	for text, expected := range map[string]string{
		"a\tb\r\nnaïve 日本語 🙂":                        "a\tb\nnaïve 日本語 🙂",
		"\x1b[1;31mred\x1b[0m":                       "red",
		"\x1b]0;title\aa\x1b]8;;link\x1b\\b":         "ab",
		"\x1b]unended\nnext":                         "]unended\nnext",
		"\x1b\x1b[0m[2J":                             "[2J",
		"a\u009b\x7f\x00\bb":                         "ab",
		"\ufeffa\u200b\u202e\U000e0041\ufe0f\u3164b": "ab",
		"a\x9bb": "a\ufffdb",
	} {
		if actual := StripInvisible(text); actual != expected {
			t.Errorf("StripInvisible(%q) = %q, expected %q", text, actual, expected)
		}
	}
}

func TestTruncateLine_CountsRunes(t *testing.T) {
	for text, expected := range map[string]string{"\r\n a\n\tb\n": "a b", "ééééé": "ééééé", "éééééé": "éééé…", "a\u2028b": "a b", "": ""} {
		if actual := TruncateLine(text, 5); actual != expected {
			t.Errorf("TruncateLine(%q) = %q, expected %q", text, actual, expected)
		}
	}
}

func TestTruncateMiddle_KeepsEndsAndValidUTF8(t *testing.T) {
	if actual := TruncateMiddle("short", 5); actual != "short" {
		t.Errorf("got %q", actual)
	}
	if actual, expected := TruncateMiddle("start"+strings.Repeat("x", 90)+"close", 10), "start\n[… 90 bytes left out …]\nclose"; actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
	for limit := range 12 {
		if actual := TruncateMiddle(strings.Repeat("語", 10), limit); !utf8.ValidString(actual) {
			t.Errorf("limit %d: got %q, expected valid UTF-8", limit, actual)
		}
	}
}

func TestFormatCount_PluralizesNoun(t *testing.T) {
	for n, expected := range []string{"0 jobs", "1 job", "2 jobs"} {
		if actual := FormatCount(n, "job"); actual != expected {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	}
}

func TestEscapeInvisible_PrintsCodePoints(t *testing.T) {
	if actual := EscapeInvisible("a\u202eb\x1b[2J\r\n\tc"); actual != "a<U+202E>b<U+001B>[2J\n\tc" {
		t.Errorf("got %q", actual)
	}
}

func TestPathAliases_ReplaceTopLevelDirOnlyAtPathStart(t *testing.T) {
	aliases := PathAliases{}.WithAlias("/app/state", "$STATE").WithAlias("/app/", "~/")
	if actual := aliases.Replace("-I/app/state/x, src/app/y and file:///app/z"); actual != "-I$STATE/x, src/app/y and file://~/z" {
		t.Errorf("got %q", actual)
	}
}
