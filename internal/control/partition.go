package control

import (
	"context"
	"fmt"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/tracker"
)

// PartitionIssue proposes a partition of issue number and implements nothing. If prd is set, the issue is labeled
// ready afterward, whether or not it is partitioned.
func (o *Operator) PartitionIssue(ctx context.Context, key issue.Key, prd string) (result report.Cycle, err error) {
	s, err := o.loadSnapshot(ctx, key)
	if err != nil {
		return result, err
	}
	item, open := s.Board.FindIssue(key)
	switch c, claimed := s.Claims.ByIssue[key]; {
	case !open:
		return result, tracker.ExplainNotOpen(ctx, o.Tracker, key)
	case claimed && c.Err == nil && c.State != claim.StateEnded && c.Record.Kind == job.PartitionJob:
		return o.Scheduler.Run(ctx, []issue.Key{key}, o.Policy)
	case item.IsPlan():
		return result, fmt.Errorf("#%s is already a plan: edit the plan's issue, or use `drover drop`", key)
	case s.Board.FindPlanOfPart(key) != "":
		return result, fmt.Errorf("#%s is a part of the plan #%s: change that plan instead", key, s.Board.FindPlanOfPart(key))
	}
	for reason := range s.Board.NewGroup(key).Ineligibilities() {
		if reason.Reason == board.ReasonEdited || reason.Reason == board.ReasonNoRunnableTasks || reason.Reason == board.ReasonCycle || reason.Reason == board.ReasonClaimed && s.Board.JobStatuses[key].ClaimDetail != "" {
			return result, fmt.Errorf("#%s cannot be partitioned (%s): %s", key, reason.Reason, reason.Detail)
		}
	}
	record, validated, err := o.Scheduler.CreateRecord(ctx, s, o.Policy, key)
	if err != nil {
		return result, err
	}
	record.Partition, record.Collisions = &job.Partition{Reason: "A maintainer asks.", PRD: prd, Blockers: s.Board.NewGroup(key).ListPendingBlockerNames()}, job.Collisions{}
	record.Kind = job.PartitionJob
	record.BaseCommit, record.Head, record.Parent = record.TrustedCommit(), record.TrustedCommit(), nil // the job writes no code, so it is not stacked
	if prd != "" {
		record.ClaimedIssues[0].PreviousStatus = job.StatusReady
	}
	outcome, err := o.Scheduler.RunRecord(ctx, s, record, validated, o.Policy)
	if err == nil {
		result.AddOutcome(outcome)
	}
	return result, err
}
