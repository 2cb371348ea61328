package board

import (
	"slices"
	"testing"
)

func TestListHolds_MatchesBuiltInAndConfiguredLabels(t *testing.T) {
	labels := Labels{ExtraHolds: []string{"Legal review"}}.WithDefaults("plain", false)
	expected := []string{
		"do-not-merge", "DO NOT MERGE", "do_not_merge", "do-not-merge/hold", "🚫 Don't merge", "status: do not merge", "DNM", "no-merge",
		"hold", "status::on-hold", "WontFix", "needs-human", "legal review",
	}
	others := []string{"bug", "threshold", "holder", "merge", "automerge", "in-review", "ready-for-agent", "legal"}
	if actual := labels.ListHolds(slices.Concat(others, expected)); !slices.Equal(actual, expected) {
		t.Errorf("ListHolds = %q, expected %q", actual, expected)
	}
}
