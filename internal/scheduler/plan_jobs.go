package scheduler

import (
	"context"
	"reflect"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/jobrepo"
	"github.com/drover/drover/internal/partition"
	"github.com/drover/drover/internal/snapshot"
)

// createPlanRecord builds the record of a job on plan.
func (s *Scheduler) createPlanRecord(view *snapshot.Snapshot, plan board.Issue, params job.Plan) (*job.Record, error) {
	start, err := view.GetBaseTip()
	if err == nil && params.CanCreateParts {
		err = jobrepo.CheckRefs(view.Claims, string(s.Loader.BranchPattern))
	}
	var previousRecords []*job.Record
	if c, ok := view.Claims.ByIssue[plan.Key]; ok {
		previousRecords = append(previousRecords, c.Record)
	}
	params.NeedsSync, params.SubIssues = true, view.Board.ListChildren(plan.Key)
	member := job.ClaimedIssue{Issue: plan.Key}
	if plan.IsForeignPlan() && plan.HasLabel(s.Labels.Ready) {
		params.StatusLabel, member.PreviousStatus, member.LabeledAt = job.StatusReady, job.StatusReady, s.Labels.ReadyLabelTime(plan)
	}
	return job.New(job.CreateParams{
		Title: s.Redactor.RedactTitle(plan.Title), ClaimedIssues: []job.ClaimedIssue{member}, Plan: &params,
		Base: view.Base, BaseIsExplicit: s.Loader.BaseResolver.IsExplicit(), BaseCommit: start,
	}, previousRecords, time.Now()), err
}

// canOpenPart reports whether a cycle may open a part of plan, without considering the plan's rows.
func (b *boardScope) canOpenPart(view *snapshot.Snapshot, plan board.Issue, remaining snapshot.Capacity) bool {
	return b.scheduler.Labels.FindHoldLabel(plan) == "" && !view.Board.JobStatuses[plan.Key].RetryAt.After(view.Board.Now) && b.getStopReason(view) == "" && remaining.Open > 0 &&
		!b.policy.PrepareOnly && len(view.Board.NewGroup(plan.Key).ListPendingBlockerNames()) == 0
}

// hasNextPart reports whether a plan has a part to open, or a part for which to ask about stacking.
func hasNextPart(next partition.PlanStatus, policy job.Policy) bool {
	return next.NextPart != 0 && (!next.RequiresStacking || policy.Stack || policy.Interactive)
}

// reportSuspendedPlan reports a foreign plan that has an opened part but lacks the ready label. Earlier releases did
// not require the label, so drover itself may have opened that part.
func (b *boardScope) reportSuspendedPlan(view *snapshot.Snapshot, plan board.Issue) {
	detail := view.Board.CheckPlanLabel(plan.Key)
	if detail != "" && view.HasOpenedPart(plan.Key) && !plan.HasLabel(b.scheduler.Labels.Ready) { // filterReadyIssues reports a labeled plan
		b.reportSkippedIssue(board.Ineligibility{Issue: plan.Key, Reason: board.ReasonPlan, Detail: detail})
	}
}

// planFingerprint holds everything that the result of a plan job depends on.
type planFingerprint struct {
	body        string
	staleRows   []partition.Row
	status      partition.PlanStatus
	canOpenPart bool
}

// reconcilePlans starts a job on each plan that has stale rows or whose next part may be opened.
func (b *boardScope) reconcilePlans(ctx context.Context, view *snapshot.Snapshot, remaining snapshot.Capacity) error {
	var due []candidate
	fingerprints := map[issue.Key]planFingerprint{}
	for _, plan := range view.Board.ListPlans() {
		c, claimed := view.Claims.ByIssue[plan.Key]
		b.reportSuspendedPlan(view, plan)
		if b.loop.active[plan.Key] != nil || b.scheduler.Jobs.Claims.IsActive(c) || view.CheckPlan(plan) != "" {
			continue
		}
		reconciliation, parseErr := view.ReconcilePlan(plan)
		next := reconciliation.Status
		opens := b.canOpenPart(view, plan, remaining)
		isStale := len(reconciliation.StaleRows) > 0 || parseErr == nil && reconciliation.IsComplete()
		// Skip a plan that its last job left unchanged, because another job would have the same result.
		fingerprint := planFingerprint{plan.Body, reconciliation.StaleRows, next, opens}
		if reflect.DeepEqual(b.planFingerprints[plan.Key], fingerprint) {
			continue
		}
		var record *job.Record
		var err error
		switch isIdle := claimed && c.State != claim.StateEnded; {
		case isIdle && c.Record.Kind == job.PlanJob && (isStale || parseErr == nil && c.Record.Plan.SyncStatus.Problem != ""):
			if record, _, err = b.scheduler.Engine.PreviewResume(ctx, c, view.Cache, b.policy, false); err == nil && record.Outcome == nil {
				record.Plan.NeedsSync = true
			}
		case isIdle:
		case isStale || opens && (parseErr != nil || hasNextPart(next, b.policy)):
			record, err = b.scheduler.createPlanRecord(view, plan, job.Plan{CanCreateParts: opens})
		}
		if err != nil {
			return err
		} else if record != nil {
			due, fingerprints[plan.Key] = append(due, candidate{record: record, policy: b.policy}), fingerprint
		}
	}
	started, err := b.loop.startJobs(ctx, view, due...)
	for _, key := range started {
		b.planFingerprints[key] = fingerprints[key]
	}
	return err
}
