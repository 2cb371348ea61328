package job

import (
	"slices"
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
)

func TestResume_FinalizesExternallyEndedJob(t *testing.T) {
	for name, c := range map[string]struct {
		edit          func(*Observation)
		expectedState State
		expectedSteps []StepKind
	}{
		"merged": {func(o *Observation) {
			o.PullRequest.State, o.PullRequest.ContainedInBase = board.PullRequestMerged, true
		}, Merged, []StepKind{CloseIssues, DeleteBranch, Label}},
		"merged with git": {func(o *Observation) {
			o.PullRequest.State, o.PullRequest.ContainedInBase, o.PullRequest.MergedOutsideForge = board.PullRequestMerged, true, true
		}, Merged, []StepKind{CloseIssues, ClosePullRequest, DeleteBranch, Label}},
		"merged, with later commits": {withPullRequestState(board.PullRequestMerged), Merged, []StepKind{CloseIssues, Label}},
		"closed":                     {withPullRequestState(board.PullRequestClosed), Abandoned, []StepKind{Label}},
		"issue closed":               {func(o *Observation) { o.IssuesClosed = true }, Abandoned, []StepKind{Label}},
		"issue closed as not planned": {func(o *Observation) {
			o.IssuesClosed, o.NotPlanned = true, true
		}, Abandoned, []StepKind{ClosePullRequest, Label}},
		"branch reset to the base": {withUserPush(firstBaseTip, firstBaseTip, false), Abandoned, []StepKind{ClosePullRequest, Label}},
	} {
		t.Run(name, func(t *testing.T) {
			d := newPublishedDriver(t)
			d.resume(c.edit).run().assertState(c.expectedState)
			var kinds []StepKind
			for _, s := range d.takeSteps() {
				kinds = append(kinds, s.Kind)
			}
			if !slices.Equal(kinds, c.expectedSteps) || !d.HasEnded() {
				t.Errorf("got the steps %q with HasEnded %t, expected %q and an ended job", kinds, d.HasEnded(), c.expectedSteps)
			}
			d.assertLabels("1", StatusNone, "")
		})
	}
}

func TestResume_LeavesReopenedIssueOpen(t *testing.T) {
	for isReady, expectedStatus := range map[bool]StatusLabel{true: StatusReady, false: StatusNone} {
		d := newPublishedDriver(t, newTask("1"), newTask("2"))
		d.resume(withPullRequestState(board.PullRequestMerged), func(o *Observation) { o.Reopened = []ReopenedIssue{{Issue: "1", IsReady: isReady}} }).run()
		if actual := d.IssuesToClose(); !slices.Equal(actual, []issue.Key{"2"}) {
			t.Errorf("got the issues to close %v, expected only 2", actual)
		}
		d.assertLabels("1", expectedStatus, "")
		d.assertLabels("2", StatusNone, "")
	}
}

func TestResetAttempts_ClearsStatsAndSkipsUsedAttemptNumbers(t *testing.T) {
	r := &Record{AttemptStats: AttemptStats{Attempt: 1, Failures: 2, Usage: Usage{USD: 3}}}
	r.ResetAttempts(2)
	if expected := (AttemptStats{Attempt: 3, Released: true}); r.AttemptStats != expected {
		t.Errorf("got %+v, expected %+v", r.AttemptStats, expected)
	}
}

func TestResume_MergeIntoWrongBaseOffersNewPullRequest(t *testing.T) {
	d := newPublishedDriver(t)
	d.resume(func(o *Observation) {
		o.PullRequest.State, o.PullRequest.Base, o.IssuesClosed = board.PullRequestMerged, "release", true
	}).run().assertQuestion(AskManual, "merged into release")

	d.answer("retry").run().assertState(InReview)
	d.assertStepCount(WritePullRequest, 1)
	d.assertCalls("")
}

func TestPullRequestEndedResult_PausesUntilNextObservation(t *testing.T) {
	d := newPublishedDriver(t)
	d.resume(withComments("Use euros.")).runUntil(WritePullRequest)
	d.finish(d.begin(WritePullRequest), PullRequestEndedResult{})
	d.run().assertState(Paused)
	d.assertStepCount(Push, 0)
	d.resume(withPullRequestState(board.PullRequestMerged)).run().assertState(Merged)
}
