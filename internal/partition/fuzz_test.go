package partition

import (
	"strings"
	"testing"
)

func FuzzAmend_PreservesPlanFormat(f *testing.F) {
	f.Add(cartPlanBody)
	f.Add(strings.TrimSpace(cartPlanBody))
	parts := []Part{{Scope: "a"}, {Scope: "b"}, {Scope: "c", DependsOn: []int{1}}}
	f.Fuzz(func(t *testing.T, body string) {
		body = strings.NewReplacer("\r", "", "\ufeff", "").Replace(strings.ToValidUTF8(body, ""))
		clean, err := Amend(body, parts, "today", "why")
		if err != nil {
			return
		}
		assertEqual(t, mustParse(t, mustAmend(t, clean, parts, "why")), mustParse(t, clean))
		for mark, ending := range map[string]string{"\ufeff": "\r\n", "": "\r"} {
			actual, err := Amend(mark+strings.ReplaceAll(body, "\n", ending), parts, "today", "why")
			assertEqual(t, err, nil)
			assertEqual(t, actual, mark+strings.ReplaceAll(clean, "\n", ending))
		}
	})
}
