package snapshot_test

import (
	"strings"
	"testing"

	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/snapshot"
)

func TestCapacity_CountsUnfinishedJobsAgainstLimits(t *testing.T) {
	self := claim.Process{Machine: "machine", ID: "self"}
	view := claim.Snapshot{ByIssue: map[issue.Key]claim.Claim{
		"1": {State: claim.StateHeld, Owner: self, Record: &job.Record{Issue: "1"}},
		"2": {State: claim.StateHeld, Owner: self, Record: &job.Record{Issue: "1"}}, // the second issue of a batch
		"3": {State: claim.StateIdle, Record: &job.Record{Issue: "3"}},
		"4": {State: claim.StateHeld, Owner: claim.Process{Machine: "machine", ID: "exited"}, Record: &job.Record{Issue: "4"}},
		"5": {State: claim.StateEnded, Record: &job.Record{Issue: "5", Outcome: &job.Outcome{State: job.Merged}}},
		"6": {State: claim.StateHeld, Owner: self, Record: &job.Record{Issue: "6", Kind: job.PlanJob}},
	}}
	claims := &claim.Manager{Self: self, IsAlive: func(string) bool { return false }}
	for _, test := range []struct {
		limit, maxOpen, expectedCount int
		expectedReason                string
	}{
		{3, 10, 8, "pickup.limit is 3, which allows 2 more jobs"},
		{3, 4, 4, "pickup.max_open is 4, which allows 1 more job"},
		{1, 10, 0, "1 job is being worked on already (pickup.limit)"},
		{3, 3, 0, "3 jobs are open already (pickup.max_open)"},
		{3, 2, 0, "3 jobs are open already (pickup.max_open)"},
	} {
		capacity := snapshot.ComputeCapacity(view, claims, config.Pickup{Limit: test.limit, MaxOpen: test.maxOpen, MaxBatch: 4})

		if count, reason := capacity.CountStartableIssues(); count != test.expectedCount || !strings.HasPrefix(reason, test.expectedReason) {
			t.Errorf("got %d issues and the reason %q, expected %+v", count, reason, test)
		}
		if reached := capacity.DescribeReachedLimit(); (reached != "") != (test.expectedCount == 0) {
			t.Errorf("%+v: got the reached limit %q, expected one only if no issue can start", test, reached)
		}
	}
}
