package observe

import (
	"context"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/job"
)

// listReopened returns the job's issues that a user reopened after pr was merged.
func (o *Observer) listReopened(ctx context.Context, r *job.Record, cache *ReadCache, pr *job.PullRequestObservation) (reopened []job.ReopenedIssue, err error) {
	if pr == nil || pr.State != board.PullRequestMerged {
		return nil, nil
	}
	for _, key := range r.IssuesToClose() {
		issue, open := cache.GetOpenIssue(key)
		if open && issue.Shallow {
			if issue, err = o.Tracker.GetIssue(ctx, key); err != nil {
				return nil, err
			}
		}
		if open && o.Labels.IsReopenedSinceJob(issue) {
			reopened = append(reopened, job.ReopenedIssue{Issue: key, IsReady: issue.HasLabel(o.Labels.Ready)})
		}
	}
	return reopened, nil
}
