package job

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestApplyUserPush_InvalidatesOnlyReproducibleRepairs(t *testing.T) {
	changeset := Changeset{Tree: "tree", ParentCommit: "head"}
	for name, tc := range map[string]struct {
		repair, expected Repair
		observation      Observation
	}{
		"failed checks":           {repair: Repair{Cause: FailedChecks}, expected: Repair{Cause: FailedChecks, Stale: true}},
		"the head pushed as is":   {repair: Repair{Cause: FailedChecks}, expected: Repair{Cause: FailedChecks}, observation: Observation{Behind: true}},
		"a fix that is unpushed":  {repair: Repair{Cause: FailedCI, Changeset: changeset}, expected: Repair{Cause: FailedCI, Changeset: changeset}},
		"a fix that is pushed":    {repair: Repair{Cause: FailedCI, Changeset: changeset}, expected: Repair{Cause: FailedCI, Stale: true}, observation: Observation{PushedChangesets: []Changeset{changeset}}},
		"comments to be answered": {repair: Repair{Cause: Comments, Changeset: changeset}, expected: Repair{Cause: Comments}, observation: Observation{PushedChangesets: []Changeset{changeset}}},
		"a merge of the old head": {repair: Repair{Cause: BaseConflict, MergeParent: "base", Changeset: changeset}, expected: Repair{Cause: BaseConflict, MergeParent: "base", Stale: true}},
	} {
		r := &Record{Checkout: &Checkout{}, Repair: &tc.repair}
		tc.observation.Tip = "tip"
		r.applyUserPush(tc.observation)
		if diff := cmp.Diff(tc.expected, *r.Repair); diff != "" {
			t.Errorf("%s (-expected +actual):\n%s", name, diff)
		}
	}
}
