package job

import (
	"testing"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
)

func mergePullRequest(o *Observation) {
	o.PullRequest.State, o.PullRequest.ContainedInBase = board.PullRequestMerged, true
}

func TestFailureWithoutChanges_BacksOffAndEscalatesUntilRelease(t *testing.T) {
	var previous []*Record
	var d *driver
	for i, hold := range []HoldLabel{"", "", NeedsHuman} {
		d = newDriverFor(t, newParams(), previous...).script(Implement, failedResult).run()
		d.assertLabels("1", StatusReady, hold)
		if actual, expected := d.Outcome.RetryAt.Sub(d.now), time.Minute<<i; actual != expected || d.countSteps(Comment) != i/2 {
			t.Errorf("attempt %d: got a backoff of %s and %d comments, expected %s and %d", d.Attempt, actual, d.countSteps(Comment), expected, i/2)
		}
		previous = []*Record{d.Redact(nil)}
	}
	d.Release(d.now)
	d.run().assertLabels("1", StatusReady, "")
	if next := New(newParams(), []*Record{d.Record}, d.now); next.Failures != 0 || next.Attempt != 4 {
		t.Errorf("got %+v after the release, expected attempt 4 without failures", next.AttemptStats)
	}
}

func TestDiscard_ClosesPullRequestAndDeletesBranch(t *testing.T) {
	d := newPublishedDriver(t)
	d.Discard(d.RemoteHead, d.now)
	if d.run(); !d.PullRequest.Closed || d.countSteps(DeleteBranch) != 1 || !d.HasEnded() {
		t.Errorf("got the steps %+v, expected the pull request closed and the branch deleted", d.history)
	}
}

func TestHasEnded_WaitsForLabelsOfPartiallyLabeledBatch(t *testing.T) {
	rejected := StepError{Cause: "403"}
	d := newDriver(t, newTask("1"), newTask("2")).script(Label, rejected, rejected).run()
	d.assertState(Failed)
	if d.HasEnded() {
		t.Fatal("got HasEnded = true, expected false while an issue may have the in-progress label")
	}
	d.resume().run().assertLabels("2", StatusReady, "")
	if !d.HasEnded() || !d.Redact(nil).HasEnded() {
		t.Error("got HasEnded = false, expected true once the labels are restored")
	}

	if single := newDriver(t).script(Label, rejected, rejected).run(); !single.HasEnded() {
		t.Error("got HasEnded = false, expected true for one issue that was never labeled")
	}
}

func TestLabels_KeepHoldLabelOfUser(t *testing.T) {
	d := newDriver(t).script(Implement, blockedResult).runUntil(Implement).runUntil(Label)
	d.finish(d.begin(Label), LabelResult{Changes: d.ComputeLabelChanges(), BlockedByUser: []issue.Key{"1"}})
	if changes := d.answer("retry").ComputeLabelChanges(); len(changes) != 1 || changes[0].LabelToRemove != "" || d.AddsHoldLabel() {
		t.Errorf("got %+v, expected one change that removes no label", changes)
	}
}
