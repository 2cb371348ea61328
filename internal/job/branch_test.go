package job

import (
	"strings"
	"testing"
)

func TestSlugify_ProducesValidBranchComponent(t *testing.T) {
	for title, expected := range map[string]string{
		"Don't crash: café/menu": "dont-crash-cafe-menu",
		"日本語":                    "issue",
		strings.Repeat("a", 50):  strings.Repeat("a", 20),
		"Show the price of every item in the shopping cart": "show-the-price-of-every-item-in-the",
	} {
		if actual := Slugify(title); actual != expected {
			t.Errorf("%q: got %q, expected %q", title, actual, expected)
		}
	}
}

func TestBranchPattern_SkipsTakenNamesAndMatchesItsOwn(t *testing.T) {
	const pattern BranchPattern = "drover/{issue}-{slug}"
	branches := map[string]string{"drover/7-cart": "aa", "drover/7-cart-2/old": "bb"}
	name := pattern.GenerateName(&Record{Issue: "7", Title: "Cart", AttemptStats: AttemptStats{Attempt: 1}}, func(name string) bool { return IsBranchNameTaken(name, branches) })
	if match := pattern.NewMatcher(); name != "drover/7-cart-3" || match(name) != "7" || match("feature/7-cart") != "" {
		t.Errorf("got %q for the issue %s, expected drover/7-cart-3 for 7", name, match(name))
	}
	for name, expected := range map[string]string{"drover/7-cart/new": "drover/7-cart", "drover/8-cart": ""} {
		if actual := FindParentBranch(name, branches); actual != expected {
			t.Errorf("%q: got the parent branch %q, expected %q", name, actual, expected)
		}
	}
}
