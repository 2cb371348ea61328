package store

import (
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

func TestSnapshotCache_EvictsDeletedRows(t *testing.T) {
	s, err := Open(t.Context(), t.TempDir())
	assertNoError(t, err)
	defer s.Close()
	old := time.Now().Add(-time.Hour)
	for key, end := range map[issue.Key]*job.Outcome{"1": nil, "2": {State: job.Merged}} {
		assertNoError(t, s.SaveJob(&job.Record{Version: job.Version, Issue: key, Base: "main", Branch: "work", ClaimedIssues: []job.ClaimedIssue{{Issue: key}}, Tasks: []job.Task{{Issue: key}}, UpdatedAt: old, Outcome: end}))
		assertNoError(t, s.BeginCall(&Call{Job: key, StartedAt: old}))
		assertNoError(t, s.SaveResult(strings.Repeat("step", key.Number()), key, []byte("{}")))
	}
	cache := &SnapshotCache{Store: s}
	_, err = cache.Read()
	assertNoError(t, err)

	assertNoError(t, s.DeleteBefore(time.Now()))

	remaining, err := cache.Read()
	if err != nil || len(remaining.Jobs) != 1 || remaining.Jobs[0].Issue != "1" || len(remaining.Calls) != 1 || remaining.Calls[0].Job != "1" {
		t.Errorf("got %+v, %v, expected the open job and its call", remaining, err)
	}
	if texts, err := s.ListResumableJSON(); err != nil || len(texts) != 2 {
		t.Errorf("got %q, %v, expected its record and its result", texts, err)
	}
}

func TestOpen_ReplacesCorruptDatabaseOnlyWhenUnused(t *testing.T) {
	dir := t.TempDir()
	first, err := Open(t.Context(), dir)
	assertNoError(t, err)
	assertNoError(t, first.exec(`INSERT INTO jobs (issue, epoch, started, updated, has_outcome, issue_count, record) VALUES (1, 1, 0, 0, 0, 0, '{"torn')`))
	if _, err := first.ListJobs(); err == nil {
		t.Fatal("got no error, expected one for the truncated record")
	}

	if _, err := Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "stop the other process") {
		t.Fatalf("got %v, expected an error because the database is open", err)
	}
	assertNoError(t, first.Close())
	second, err := Open(t.Context(), dir)
	assertNoError(t, err)
	defer second.Close()

	if jobs, err := second.ListJobs(); err != nil || len(jobs) != 0 || second.Warning == "" {
		t.Errorf("got %v, %v and the warning %q, expected no jobs and a warning", jobs, err, second.Warning)
	}
}
