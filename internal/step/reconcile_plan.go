package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/memo"
	"github.com/drover/drover/internal/partition"
)

// loadReconciledPlan fetches the job's plan and the issues of its parts, and reconciles the plan.
func (e *Executor) loadReconciledPlan(ctx context.Context, req Request) (board.Issue, partition.ReconciledPlan, error) {
	plan, err := e.Tracker.GetIssue(ctx, req.Record.Issue)
	if err != nil {
		return plan, partition.ReconciledPlan{}, err
	}
	writers, err := e.Tracker.CheckWriteAccess(ctx, plan.ListContributors())
	if err != nil {
		return plan, partition.ReconciledPlan{}, err
	}
	if reason := board.Writers(writers).CheckPlanTrust(plan); reason != "" {
		return plan, partition.ReconciledPlan{}, fmt.Errorf("%w is invalid: %s", errIssueText, reason)
	}
	text, err := partition.Parse(plan.Body)
	if err != nil {
		return plan, partition.ReconciledPlan{}, fmt.Errorf("%w cannot be read: %w", errIssueText, err)
	}
	others, err := e.Jobs.FetchConcurrentWork(ctx)
	if err != nil {
		return plan, partition.ReconciledPlan{}, err
	}
	var issues memo.Cache[issue.Key, board.Issue]
	var readErr error
	reconciler := partition.Reconciler{InReviewLabel: e.Labels.InReview, Today: formatCurrentDate()}
	reconciler.GetIssue = func(key issue.Key) board.Issue {
		if key == "" || slices.ContainsFunc(others.Jobs, func(j *job.Record) bool { return j.Issue == key && j.IsMergedIntoWrongBase() }) {
			return board.Issue{}
		}
		issue, err := issues.Get(key, func() (board.Issue, error) { return e.Tracker.GetIssue(ctx, key) })
		if !errors.Is(err, forge.ErrNotFound) {
			readErr = cmp.Or(readErr, err)
		}
		if e.Jobs.IsClosedUnmerged(issue) {
			return board.Issue{}
		}
		return issue
	}
	reconciler.GetJobStatus = func(issueKey issue.Key) (s board.JobStatus) {
		if i := slices.IndexFunc(others.Jobs, func(j *job.Record) bool { return j.Issue == issueKey }); i >= 0 {
			s.StackedOn, s.BehindBase = others.Jobs[i].StackPosition(others.Branches)
		}
		return s
	}
	r := reconciler.Reconcile(text, req.Record.Plan.DroppedPart)
	return plan, r, readErr
}
