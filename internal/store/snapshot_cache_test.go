package store

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/drover/drover/internal/job"
)

func TestSnapshotCache_UpdatesWithoutMutatingOldSnapshots(t *testing.T) {
	s, err := Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	cache, at := &SnapshotCache{Store: s}, time.UnixMilli(1e12)
	assertSnapshot := func(err error) Snapshot {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		actual, err := cache.Read()
		jobs, _ := s.ListJobs()
		calls, _ := s.ListCallsSince(at)
		if d := cmp.Diff(Snapshot{jobs, calls}, actual); d != "" || err != nil {
			t.Fatal(err, d)
		}
		return actual
	}
	record := &job.Record{Issue: "1", ClaimedIssues: []job.ClaimedIssue{{Issue: "1"}}, Outcome: &job.Outcome{State: job.Failed}}
	slow, quick := Call{StartedAt: at}, Call{StartedAt: at, EndedAt: at}

	assertSnapshot(s.SaveJob(record))
	assertSnapshot(s.BeginCall(&slow))
	assertSnapshot(s.BeginCall(&quick))
	earlier := assertSnapshot(s.UpdateCall(quick))
	slow.EndedAt, record.Title = at.Add(time.Second), "Changed"
	assertSnapshot(s.UpdateCall(slow))
	assertSnapshot(s.SaveJob(record))

	if !earlier.Calls[0].EndedAt.IsZero() || earlier.Jobs[0].Title != "" {
		t.Errorf("got %+v, expected the earlier snapshot to be unchanged", earlier)
	}
}
