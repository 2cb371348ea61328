package linkparser_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/drover/drover/internal/board/linkparser"
)

func FuzzParse_IgnoresBOMAndLineEndings(f *testing.F) {
	f.Add("Part of #5\n## Blocked by\n- #12\n- [a](https://x/a/b/issues/2)\n\n```\nNeeds #9\n```\n<!-- a\nb -->\n## Phase 1\n- #3\n\n| Depends on |\n|-|\n| #4 |")
	f.Fuzz(func(t *testing.T, body string) {
		body = strings.NewReplacer("\r", "", "\ufeff", "").Replace(strings.ToValidUTF8(body, ""))
		expected, visible := linkparser.Parse(body, testRepository), linkparser.StripHidden(body)
		for _, variant := range []string{"\ufeff" + strings.ReplaceAll(body, "\n", "\r\n"), strings.ReplaceAll(body, "\n", "\r")} {
			if actual := linkparser.Parse(variant, testRepository); !reflect.DeepEqual(actual, expected) || linkparser.StripHidden(variant) != visible {
				t.Errorf("%q: got %+v, expected %+v", variant, actual, expected)
			}
		}
	})
}

func FuzzParse_TrailingTextKeepsBlocker(f *testing.F) {
	f.Add("~~\n===\n</s> not\n[#1]: x")
	f.Fuzz(func(t *testing.T, rest string) {
		body := "Blocked by #1. <!-- secret -->\n\n" + rest
		if l := linkparser.Parse(body, testRepository); len(l.Blockers) == 0 || l.Blockers[0].Key != "1" {
			t.Errorf("got %+v", l)
		}
		if visible := linkparser.StripHidden(body); !strings.HasPrefix(visible, "Blocked by #1. \n") {
			t.Errorf("StripHidden: got %q, expected the blocker without the comment", visible)
		}
	})
}
