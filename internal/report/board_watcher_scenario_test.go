package report_test

import (
	"testing"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
)

func TestBoardWatcher_CachesBoardAndKeepsItDuringOutage(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.Config.Pickup.MaxOpen = 3
		w.RunUntilPullRequest()
		w.ResetRequests()

		states := w.ObserveBoard(func() {}, func() { w.AddReadyIssue("New", "") }, func() { w.InjectFault(fake.Fault{Times: -1}) })

		coretest.AssertElements(t, "the number of listings", []int{len(w.ListRequests("ListOpenIssues"))}, 3)
		for i, expectedEntryCount := range []int{1, 1, 2, 2} {
			state := states[i]
			coretest.AssertElements(t, "the entries, jobs and capacity", []int{len(state.Entries), len(state.Claimed), state.Capacity.IssueCount}, expectedEntryCount, 1, 2)
			coretest.AssertContains(t, "the limit", state.Capacity.Reason, "pickup.max_open")
			if expected := i == 3; (state.Err != nil) != expected {
				t.Errorf("state %d: got the error %v, expected an error: %t", i, state.Err, expected)
			}
		}
	})
}
