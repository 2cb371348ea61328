package forge_test

import (
	"maps"
	"testing"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
)

func TestParseMentions_DetectsClosingKeywords(t *testing.T) {
	for body, expected := range map[string]map[issue.Key]bool{
		"Closes #1\nRelates to #2":               {"1": true, "2": false},
		"FIXED: #1, #2 and resolves #3.":         {"1": true, "2": false, "3": true},
		"**Closes** #1\r\n\r\n- see #1 #2":       {"1": true, "2": false},
		"It discloses #1":                        {"1": false},
		"C\u2060loses #1":                        {"1": false},
		"Nothing to fix\n#1 is next":             {"1": false},
		"Closes acme/api#1, &#38; and #2b":       {},
		"`Closes #1`\n\n```\nCloses #2\n```":     {},
		"<!-- Closes #1 -->\n\na <!-- fix #2-->": {},
	} {
		if actual := forge.ParseMentions(body); !maps.Equal(actual, expected) {
			t.Errorf("Mentions(%q) = %v, want %v", body, actual, expected)
		}
	}
}
