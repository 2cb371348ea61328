package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/jobrepo"
	"github.com/drover/drover/internal/partition"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/snapshot"
	"github.com/drover/drover/internal/tracker"
)

// DropPart marks a part's row in plan number as dropped, closes the part's issue and pull request, and deletes its
// branch.
func (o *Operator) DropPart(ctx context.Context, key issue.Key, part int, reason string) (result report.Cycle, err error) {
	issue, err := o.Tracker.GetIssue(ctx, key)
	if err != nil || issue.State != board.Open {
		return result, tracker.ExplainNotOpen(ctx, o.Tracker, key)
	}
	if !issue.IsPlan() {
		return result, fmt.Errorf("#%s is not a plan: the issue lacks the label %s", key, board.PlanLabel)
	}
	plan, err := partition.Parse(issue.Body)
	if err != nil {
		return result, fmt.Errorf("the plan #%s cannot be read: %w", key, err)
	}
	row := plan.FindRow(part)
	if row == nil {
		return result, fmt.Errorf("the plan #%s has no part %d", key, part)
	}
	var partIssue board.Issue // zero if the row has no issue or the issue does not exist
	if row.Issue != "" {
		if partIssue, err = o.Tracker.GetIssue(ctx, row.Issue); err != nil && !errors.Is(err, forge.ErrNotFound) {
			return result, err
		}
	}
	if (row.Checked || partIssue.State == board.Closed && !o.Jobs.IsClosedUnmerged(partIssue)) && !row.Dropped {
		return result, fmt.Errorf("part %d of #%s has been merged, and cannot be dropped: revert its pull request instead", part, key)
	}
	if partIssue.State != "" {
		if err := o.dropJob(ctx, row.Issue); err != nil {
			return result, err
		}
	}
	// Update the row before closing the issue: on a forge with only one closed state, the part would otherwise appear
	// merged.
	outcome, err := o.Scheduler.RunPlanJob(ctx, key, o.Policy, func(_ *snapshot.Snapshot, p *job.Plan) error {
		p.DroppedPart, p.CanCreateParts = &partition.DroppedPart{Part: part, Reason: o.Redactor.RedactTitle(reason)}, false
		return nil
	})
	if err != nil {
		return result, err
	}
	result.AddOutcome(outcome)
	if outcome.Record.Plan.DroppedPart != nil {
		return result, nil
	}
	o.Events.Info(event.PlanChanged, key, "dropped part {part}", part)
	for _, other := range plan.Rows {
		if !other.Checked && other.Issue != "" && slices.Contains(other.DependsOn, part) {
			o.Events.Warn(event.JobNotice, other.Issue, "it depends on the dropped part: drop part {part} too, answer the question that its job will ask, or remove the blocker from its issue", other.Number)
		}
	}
	if partIssue.State == "" {
		return result, nil
	}
	return result, o.Tracker.CloseIssueAsNotPlanned(ctx, row.Issue)
}

// dropJob ends the job of issue number, if any, closes its pull request and deletes its branch.
func (o *Operator) dropJob(ctx context.Context, key issue.Key) error {
	if _, err := o.Service.StopJob(ctx, key); errors.Is(err, jobrepo.ErrNoJob) {
		return o.Tracker.UpdateIssueLabels(ctx, key, nil, o.Loader.Labels.Statuses())
	} else if err != nil {
		return err
	}
	s, err := o.loadSnapshot(ctx, key)
	if err != nil {
		return err
	}
	c := s.Claims.ByIssue[key]
	if c.Record == nil || c.State == claim.StateEnded {
		return nil
	}
	record, _, err := o.Engine.PreviewResume(ctx, c, s.Cache, o.Policy, false)
	if err != nil {
		return err
	}
	if record.State() == job.Merged {
		return fmt.Errorf("#%s has been merged, and cannot be dropped: revert its pull request instead", key)
	}
	record.Discard(s.Claims.Branches[record.Branch], time.Now())
	outcome, err := o.Scheduler.RunRecord(ctx, s, record, nil, o.Policy)
	return cmp.Or(err, outcome.Err)
}
