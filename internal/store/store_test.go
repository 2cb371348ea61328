package store

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

var referenceTime = time.Date(2020, time.January, 15, 12, 0, 0, 0, time.UTC)

func openStore(t *testing.T, directory string) *Store {
	t.Helper()
	s, err := Open(t.Context(), directory)
	assertNoError(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// expectResult returns a function that asserts that a method returned expected and no error.
func expectResult[T any](t *testing.T, description string, expected T) func(T, error) {
	return func(actual T, err error) {
		t.Helper()
		assertNoError(t, err)
		if diff := cmp.Diff(expected, actual); diff != "" {
			t.Errorf("%s (-expected +got):\n%s", description, diff)
		}
	}
}

func newRecord(issues ...issue.Key) *job.Record {
	r := &job.Record{Version: job.Version, Issue: issues[0], Base: "main", Branch: "work", StartedAt: referenceTime, UpdatedAt: referenceTime}
	for _, key := range issues {
		r.ClaimedIssues, r.Tasks = append(r.ClaimedIssues, job.ClaimedIssue{Issue: key}), append(r.Tasks, job.Task{Issue: key})
	}
	return r
}

func TestSaveJob_IgnoresEarlierEpoch(t *testing.T) {
	s := openStore(t, t.TempDir())
	expectResult[*job.Record](t, "an absent job", nil)(s.GetJob("1"))
	current, superseded := newRecord("1"), newRecord("1")
	current.Epoch, superseded.Epoch = 2, 1
	assertNoError(t, s.SaveJob(current))

	current.Title = "Add tax"
	assertNoError(t, s.SaveJob(current))
	assertNoError(t, s.SaveJob(superseded))

	expectResult(t, "the job", current)(s.GetJob("1"))
}

func TestJobQueries_SelectByOutcomeAndStart(t *testing.T) {
	s := openStore(t, t.TempDir())
	ended, batch, future := newRecord("1"), newRecord("2", "3"), newRecord("4")
	ended.Outcome, ended.StartedAt = &job.Outcome{State: job.Merged}, referenceTime.Add(-time.Hour)
	future.StartedAt = time.Date(2999, time.January, 1, 0, 0, 0, 0, time.UTC)
	for _, r := range []*job.Record{future, batch, ended} {
		assertNoError(t, s.SaveJob(r))
	}

	expectResult(t, "all jobs", []*job.Record{ended, batch, future})(s.ListJobs())
	expectResult(t, "the open jobs", []*job.Record{batch, future})(s.ListOpenJobs())
	expectResult(t, "the issues since the batch", 2)(s.CountIssuesSince(referenceTime))
	expectResult(t, "the issues since the first job", 3)(s.CountIssuesSince(ended.StartedAt))
}

func TestCalls_AreListedByJobAndPeriod(t *testing.T) {
	s := openStore(t, t.TempDir())
	ended := Call{Job: "1", Issue: "2", Role: "implementer", Agent: "claude", Model: "large", Attempt: 3, StartedAt: referenceTime}
	running := Call{Job: "5", Issue: "5", Role: "implementer", StartedAt: referenceTime}
	assertNoError(t, s.BeginCall(&ended))
	assertNoError(t, s.BeginCall(&running))
	ended.EndedAt, ended.Outcome, ended.Usage = referenceTime.Add(time.Hour), "done", job.Usage{USD: 3, InputTokens: 20, OutputTokens: 4}
	assertNoError(t, s.UpdateCall(ended))
	running.Action = "editing tax.go"
	assertNoError(t, s.UpdateAction(running.ID, running.Action))
	assertNoError(t, s.UpdateAction(ended.ID, "ignored after the end"))

	expectResult(t, "the calls of job 5", []Call{running})(s.ListCalls("5"))
	expectResult(t, "the calls since the end", []Call{ended})(s.ListCallsSince(ended.EndedAt))
	if usd, issueCount, err := s.GetCostPerIssue(); usd != 1.5 || issueCount != 2 || err != nil {
		t.Errorf("got $%v for each of %d issues (error: %v), expected $1.5 for each of 2", usd, issueCount, err)
	}
	var totals CallTotals
	totals.Add(ended)
	totals.Add(running)
	expectResult(t, "the totals", CallTotals{CallCount: 2, Duration: time.Hour, Usage: ended.Usage})(totals, nil)
}

func TestEvents_AreListedInOrderOfInsertion(t *testing.T) {
	s := openStore(t, t.TempDir())
	var events []event.Event
	for i, key := range []issue.Key{"1", "2", "1"} {
		events = append(events, event.Event{At: referenceTime.Add(-time.Duration(i) * time.Second), Job: key, Level: event.Info, Text: "started"})
		assertNoError(t, s.AddEvent(events[i]))
	}

	expectResult(t, "the events of job 1", []event.Event{events[0], events[2]})(s.ListEvents("1"))
	expectResult(t, "the latest of job 2", events[1:2])(s.ListLatestEvents("2", 5))
	expectResult(t, "the latest of all jobs", []event.Event{events[2], events[1]})(s.ListLatestEvents("", 2))
}

func TestSignals_ReachAnotherConnection(t *testing.T) {
	directory := t.TempDir()
	sender, receiver := openStore(t, directory), openStore(t, directory)
	expectResult(t, "the initial stop request", false)(receiver.ConsumeStopRequest("1"))

	for range 2 {
		assertNoError(t, sender.RequestStop("1"))
		assertNoError(t, sender.SignalChange())
	}

	expectResult[int64](t, "the change signals", 2)(receiver.CountChangeSignals())
	expectResult(t, "the stop request of another job", false)(receiver.ConsumeStopRequest("2"))
	expectResult(t, "the stop request", true)(receiver.ConsumeStopRequest("1"))
	expectResult(t, "the consumed stop request", false)(receiver.ConsumeStopRequest("1"))
}

func TestResults_AreReplacedAndDeletedByJob(t *testing.T) {
	s := openStore(t, t.TempDir())
	assertNoError(t, s.SaveResult("first", "1", []byte("{}")))
	assertNoError(t, s.SaveResult("second", "2", []byte("old")))
	assertNoError(t, s.SaveResult("second", "2", []byte("new")))

	assertNoError(t, s.DeleteJobResults("1"))

	expectResult[[]byte](t, "the deleted result", nil)(s.GetResult("first"))
	expectResult(t, "the other result", []byte("new"))(s.GetResult("second"))
}

func TestGetBaseCheck_IgnoresFutureResult(t *testing.T) {
	s := openStore(t, t.TempDir())
	past := BaseCheck{CheckedAt: referenceTime, Failure: "make test failed", Log: "1 failure"}
	assertNoError(t, s.SaveBaseCheck("past", past))
	assertNoError(t, s.SaveBaseCheck("future", BaseCheck{CheckedAt: referenceTime.AddDate(900, 0, 0)}))

	for key, expected := range map[string]BaseCheck{"past": past, "future": {}, "absent": {}} {
		actual, found, err := s.GetBaseCheck(key)
		expectResult(t, key, expected)(actual, err)
		expectResult(t, key+" is found", key == "past")(found, nil)
	}
}

func TestOpen_RejectsLaterSchemaVersion(t *testing.T) {
	directory := t.TempDir()
	assertNoError(t, openStore(t, directory).exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (99, 1)`))

	if _, err := Open(t.Context(), directory); err == nil || !strings.Contains(err.Error(), "upgrade drover") {
		t.Errorf("got the error %v, expected a request to upgrade", err)
	}
}

func TestOpen_QuarantinesFileThatIsNoDatabase(t *testing.T) {
	directory := t.TempDir()
	path, content := (&Store{dir: directory}).path(), []byte(strings.Repeat("not a database\n", 100))
	assertNoError(t, os.WriteFile(path, content, 0o600))

	s := openStore(t, directory)

	expectResult(t, "the quarantined file", content)(os.ReadFile(path + ".damaged"))
	expectResult(t, "the warning names the file", true)(strings.Contains(s.Warning, path+".damaged"), s.SaveJob(newRecord("1")))
}
