package tokenset

import (
	"slices"
	"testing"
)

func TestSet_KeepsEachNonEmptyTokenOnce(t *testing.T) {
	var set Set
	set.Add("old", "")
	set.All()[0] = "changed by the caller"
	set.Add("new", "old")
	if actual, expected := set.All(), []string{"old", "new"}; !slices.Equal(actual, expected) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}
