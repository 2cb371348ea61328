package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/jobrepo"
	"github.com/drover/drover/internal/observe"
	"github.com/drover/drover/internal/tracker"
)

// ReleaseIssue ends the job of issue number, if any, resets its counters and returns the issue to the board.
func (o *Operator) ReleaseIssue(ctx context.Context, key issue.Key) error {
	item, readErr := o.Tracker.GetIssue(ctx, key)
	entry, err := o.Jobs.Fetch(ctx, key)
	v, c, record := entry.Snapshot, entry.Claim, entry.Record
	if errors.Is(readErr, forge.ErrNotFound) && err == nil && !o.Jobs.Claims.IsActive(c) { // the issue was deleted or transferred
		record.Release(time.Now())
		return errors.Join(o.Jobs.Claims.Remove(ctx, v, record.Issues()), o.Jobs.Store.SaveJob(record))
	}
	if readErr != nil || item.State != board.Open {
		return tracker.ExplainNotOpen(ctx, o.Tracker, key)
	}
	switch {
	case err == nil && c.State == claim.StateEnded && c.Record.State() == job.Deferred:
		record = c.Record.ExtractIssueRecord(key)
	case errors.Is(err, jobrepo.ErrNoJob), err == nil && c.State == claim.StateEnded && record.Issue != key:
		record = job.New(job.CreateParams{ClaimedIssues: []job.ClaimedIssue{{Issue: key, LabeledAt: o.Loader.Labels.ReadyLabelTime(item)}}}, nil, time.Now())
		record.Attempt = o.Loader.BranchPattern.CountAttempts(item, v.Branches)
	case err != nil:
		return err
	case o.Jobs.Claims.IsActive(c):
		return fmt.Errorf("#%s has a running job: run `drover stop %s` first", key, key)
	case record.Issue != key:
		return fmt.Errorf("#%s is part of the job of #%s: release that job's primary issue", key, record.Issue)
	case c.State == claim.StateEnded:
		record = c.Record.Clone()
	default:
		// The pull request may have been opened, closed or merged since the record was last updated.
		cache := &observe.ReadCache{Branches: v.Branches, GetOpenIssue: func(n issue.Key) (board.Issue, bool) { return item, n == key }}
		if resumed, _, err := o.Engine.PreviewResume(ctx, c, cache, o.Policy, false); errors.Is(err, forge.ErrNotFound) {
			record.PullRequest = nil
		} else if record = resumed; err != nil {
			return err
		}
	}
	if record.State() == job.Merged && c.State != claim.StateEnded {
		return fmt.Errorf("the pull request of #%s has been merged: `drover run %s` or the next pass finalizes the job", key, key)
	}
	record.Release(time.Now())
	record.Title = cmp.Or(record.Title, o.Redactor.RedactTitle(item.Title))
	j, err := o.Engine.ClaimJob(ctx, v, record, nil, o.Policy)
	if err != nil {
		return err
	}
	if record, err = j.Run(ctx); err == nil && !record.HasEnded() {
		err = fmt.Errorf("#%s is not released yet: fix the error above, and run this command again", key)
	}
	return errors.Join(err, o.Service.Store.SignalChange())
}
