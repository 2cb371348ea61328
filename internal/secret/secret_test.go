package secret

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// testToken has the format of a GitHub token. It is assembled at run time so that no file contains a token.
var testToken = "gh" + fmt.Sprintf("p_%.18x", sha256.Sum256(nil))

func TestFind_ReportsTokenOnceWithLineNumber(t *testing.T) {
	for name, text := range map[string]string{
		"plain":       "a\n" + testToken + "\n" + testToken,
		"CRLF":        "\ufeffa\r\n" + testToken + "\r\n",
		"UTF-16":      "\xff\xfe" + strings.Join(strings.Split("a\n"+testToken, ""), "\x00") + "\x00",
		"binary":      "\x00\xff\n\xfe " + testToken + "\x00",
		"vouched for": "a\n" + testToken + " # gitleaks:allow",
	} {
		if actual := NewFinder().Find("notes.txt", text); !slices.Equal(actual, []Match{{Rule: "github-pat", Value: testToken, Line: 2}}) {
			t.Errorf("%s: got %+v", name, actual)
		}
	}
}

func TestFind_IgnoresOrdinaryText(t *testing.T) {
	text := "token := os.Getenv(\"API_TOKEN\")\ncommit 4d45cd9e1b0f7c2a8d3e5f6a7b8c9d0e1f2a3b4c\npassword = \"\"\n"
	if actual := NewFinder("", "token").Find("main.go", text); len(actual) != 0 {
		t.Errorf("got %+v", actual)
	}
}

func TestFind_MatchesByFileName(t *testing.T) {
	if actual := NewFinder().Find("client.p12", "0\x82\x01\xff"); len(actual) != 1 {
		t.Errorf("got %+v", actual)
	}
}

func TestRedact_RemovesEntireSecret(t *testing.T) {
	finder := NewFinder("open sesame", "open sesame twice")
	finder.DynamicValues = func() []string { return []string{"refreshed login"} }
	for _, secret := range []string{testToken, testToken[:9] + "\u200b" + testToken[9:], testToken[:9] + "\x1b[0m" + testToken[9:], "open sesame twice", "refreshed login"} {
		if actual := finder.Redact("use " + secret + " or " + secret); actual != "use [redacted] or [redacted]" {
			t.Errorf("%q: got %q", secret, actual)
		}
	}
}
