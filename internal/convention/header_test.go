package convention

import (
	"slices"
	"strings"
	"testing"
)

func TestFormatSubject_ConformsProposalToDefaultRules(t *testing.T) {
	for proposed, expected := range map[string]string{
		"[Bug]: Cart total is wrong":            "fix: cart total is wrong (#1)",
		"🚀 Feature request - Dark mode.":        "feat: dark mode (#1)",
		"fix(Cart)!: Round the total (#1)":      "fix(cart)!: round the total (#1)",
		"Epic: Rework the cart.":                "test: rework the cart (#1)",
		"fix(CartTotal): round":                 "fix(cart-total): round (#1)",
		"Fix the footer":                        "fix: the footer (#1)",
		"cart: round the total":                 "test(cart): round the total (#1)",
		"[WIP] Prices":                          "test: [WIP] Prices (#1)",
		"README, and the guide, omit --force":   "test: `README`, and the guide, omit --force (#1)",
		"bugfix: #12 is back":                   "fix: address #12 is back (#1)",
		"Éditer le panier":                      "test: éditer le panier (#1)",
		"...":                                   "test: update (#1)",
		"Support " + strings.Repeat("all ", 40): "test: support " + strings.Repeat("all ", 19) + "all… (#1)",
	} {
		if actual := NewDefaultRules("").FormatSubject(proposed, Test, " (#1)"); actual != expected {
			t.Errorf("%q: got %q, expected %q", proposed, actual, expected)
		} else if again := NewDefaultRules("").FormatSubject(actual, Docs, " (#1)"); again != actual {
			t.Errorf("%q: got %q from a second formatting, expected no change", actual, again)
		}
	}
}

func TestFormatTitle_KeepsProposalWithoutRules(t *testing.T) {
	const proposed = "[Bug]: Cart total is wrong."
	if actual := (Rules{}).FormatTitle(proposed, Fix); actual != proposed {
		t.Errorf("got %q, expected %q", actual, proposed)
	}
}

func FuzzFormatSubject_StaysWithinLimit(f *testing.F) {
	f.Add("[Bug]: "+strings.Repeat("😀", 80), 30)
	f.Add("feat("+strings.Repeat("x", 90)+"): add it", 72)
	f.Fuzz(func(t *testing.T, proposed string, limit int) {
		rules := NewDefaultRules("")
		rules.MaxHeaderLength = min(max(limit, 30), 200)
		if actual := rules.FormatSubject(proposed, Fix, " (#1)"); countUnits(actual) > rules.MaxHeaderLength || !headerPattern().MatchString(actual) {
			t.Errorf("got %q, expected a header of at most %d characters", actual, rules.MaxHeaderLength)
		}
	})
}

func TestInferRules_NeedsMajorityOfHumanCommits(t *testing.T) {
	newHistory := func(author string, subjects ...string) (history []Commit) {
		for _, subject := range subjects {
			history = append(history, Commit{author, subject})
		}
		return history
	}
	bumps := newHistory("dependabot[bot]", slices.Repeat([]string{"chore(deps): bump x"}, 9)...)
	for name, c := range map[string]struct {
		history  []Commit
		expected string
	}{
		"conventional":     {newHistory("a", "feat: add", "fix(ui): repair", "docs: explain", "Initial commit"), "fix: the cart"},
		"capitalized":      {newHistory("a", "feat: Add", "fix: Repair", "docs: explain"), "fix: The cart"},
		"other type names": {newHistory("a", "feature: add", "bugfix: repair", "bugfix: retry", "fix: round"), "bugfix: the cart"},
		"too short":        {newHistory("a", "feat: add", "fix: repair"), "The cart"},
		"package prefixes": {newHistory("a", "net/http: add", "cmd: repair", "docs: explain", "os: retry"), "The cart"},
		"only bots":        {append(bumps, newHistory("a", "Add", "Repair")...), "The cart"},
	} {
		if actual := InferRules(ListHumanSubjects(c.history)).FormatTitle("The cart", Fix); actual != c.expected {
			t.Errorf("%s: got %q, expected %q", name, actual, c.expected)
		}
	}
}
