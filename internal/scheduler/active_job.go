package scheduler

import (
	"context"
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/engine"
	"github.com/drover/drover/internal/snapshot"
	"github.com/drover/drover/internal/tracker"
)

// activeJob is a job that a loop is running.
type activeJob struct {
	job            *engine.Job
	interrupt      context.CancelCauseFunc
	hadPullRequest bool
	// listedIssues holds the job's issues from the last board listing, and changeCount is Poller.ChangeCount at that time.
	listedIssues []board.Issue
	changeCount  int
}

func newActiveJob(view *snapshot.Snapshot, c candidate, interrupt context.CancelCauseFunc, changeCount int) *activeJob {
	j := &activeJob{job: c.job, interrupt: interrupt, hadPullRequest: c.record.PullRequest != nil, changeCount: changeCount}
	for _, key := range c.record.Issues() {
		listed, _ := view.Board.FindIssue(key)
		listed.Key = key
		j.listedIssues = append(j.listedIssues, listed)
	}
	return j
}

// applySnapshot notifies the job of changes in view. A job rereads its issues only if they may have changed.
func (j *activeJob) applySnapshot(view *snapshot.Snapshot, labels board.Labels, changeCount int) {
	polled, hasOpenIssue := changeCount != j.changeCount, false
	j.changeCount = changeCount
	for i, before := range j.listedIssues {
		after, open := view.Board.FindIssue(before.Key)
		if !open {
			continue
		}
		// The listing does not reflect pull request comments, nor issue comments if the issue has no revision.
		unknown := j.hadPullRequest || len(after.PullRequests) > 0 || !after.HasNoComments && after.Revision == ""
		if polled && unknown || hasChanged(before, after, labels) {
			j.job.NotifyChange()
		}
		j.listedIssues[i], hasOpenIssue = after, true
	}
	if !hasOpenIssue { // closing its issues stops a job remotely; the job is finalized after it releases its lease
		j.interrupt(engine.ErrClosed)
	}
}

func hasChanged(before, after board.Issue, labels board.Labels) bool {
	return before.Title != after.Title || before.Body != after.Body || !after.HasNoComments && before.Revision != after.Revision ||
		!slices.Equal(labels.ListHolds(before.Labels), labels.ListHolds(after.Labels))
}

// areIssuesClosed reports whether all of the job's issues are closed. It costs one request, and needs no listing.
func (j *activeJob) areIssuesClosed(ctx context.Context, t tracker.Tracker) (bool, error) {
	refs := make([]board.Ref, len(j.listedIssues))
	for i, listed := range j.listedIssues {
		refs[i] = board.Ref{Key: listed.Key}
	}
	states, err := t.GetIssueStates(ctx, refs)
	return err == nil && !slices.ContainsFunc(refs, func(ref board.Ref) bool { return states[ref] != board.Closed && states[ref] != board.NotPlanned }), err
}
