package step

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/observe"
	"github.com/drover/drover/internal/tracker"
)

// maxConcurrentLabelWrites limits the number of issues relabeled concurrently. Forges rate-limit bursts of writes.
const maxConcurrentLabelWrites = 4

func (e *Executor) syncLabels(ctx context.Context, req Request) (job.Result, error) {
	record := req.Record
	result := job.LabelResult{Changes: record.ComputeLabelChanges(), PullRequestLabeled: record.NeedsPullRequestLabel()}
	for _, change := range result.Changes {
		if slices.Contains(req.Step.Tasks, change.Issue) {
			hasLabel, err := e.readBeforeWrite(preWriteKey{record.Revision, factHoldLabel, change.Issue}, func() (bool, error) {
				issue, err := e.Tracker.GetIssue(ctx, change.Issue)
				return issue.HasLabel(observe.ResolveHoldLabelName(e.Labels, change.To.BlockingLabel)), err
			})
			if err != nil {
				return nil, err
			}
			if hasLabel {
				result.BlockedByUser = append(result.BlockedByUser, change.Issue)
			}
		}
	}
	var writes errgroup.Group
	writes.SetLimit(maxConcurrentLabelWrites)
	for _, change := range result.Changes {
		writes.Go(func() error { return e.applyLabelChange(ctx, record, change) })
	}
	if record.PullRequest != nil && record.PullRequest.Labeled != result.PullRequestLabeled {
		add, remove := []string{e.Labels.InReview}, []string(nil)
		if !result.PullRequestLabeled {
			add, remove = remove, add
		}
		writes.Go(func() error { return e.Host.UpdatePullRequestLabels(ctx, record.PullRequest.Number, add, remove) })
	}
	return result, writes.Wait()
}

func (e *Executor) applyLabelChange(ctx context.Context, r *job.Record, change job.LabelChange) error {
	status := map[job.StatusLabel]string{job.StatusReady: e.Labels.Ready, job.StatusInProgress: e.Labels.InProgress, job.StatusInReview: e.Labels.InReview}[change.To.Status]
	add := slices.DeleteFunc([]string{status, observe.ResolveHoldLabelName(e.Labels, change.To.BlockingLabel)}, func(name string) bool { return name == "" })
	remove := slices.DeleteFunc(append(e.Labels.Statuses(), observe.ResolveHoldLabelName(e.Labels, change.LabelToRemove)), func(name string) bool { return name == "" || name == status })
	if err := e.Tracker.UpdateIssueLabels(ctx, change.Issue, add, remove); err != nil {
		return err
	}
	project, ok := e.Tracker.(tracker.ProjectBoard)
	column := columnsByStatus[change.To.Status]
	if r.State() == job.Merged && slices.Contains(r.IssuesToClose(), change.Issue) {
		column = tracker.ColumnDone
	}
	if !ok || column == "" {
		return nil
	}
	// Only transient errors are retried, and a project board error never prevents a job from starting.
	if err := project.MoveIssue(ctx, change.Issue, column); errors.Is(err, forge.ErrUnavailable) && r.LabelsApplied {
		return err
	} else if err != nil {
		e.Events.Warn(event.StepError, r.Issue, "{error}", err)
	}
	return nil
}

var columnsByStatus = map[job.StatusLabel]tracker.Column{job.StatusReady: tracker.ColumnReady, job.StatusInProgress: tracker.ColumnInProgress, job.StatusInReview: tracker.ColumnInReview}
