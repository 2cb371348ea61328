package scheduler

import (
	"fmt"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/snapshot"
)

// forecastPlan returns c.record. For a plan job it fills in the result of the first step, so that Record.DryRun can
// tell which part is opened.
func forecastPlan(view *snapshot.Snapshot, c candidate) *job.Record {
	p := c.record.Plan
	if p == nil || !p.NeedsSync {
		return c.record
	}
	plan, _ := view.Board.FindIssue(c.record.Issue)
	reconciled, _ := view.ReconcilePlan(plan) // an unparsable plan has no next part
	p.SyncStatus, p.NeedsSync, p.StackDecision = reconciled.Status, false, job.Stack
	p.CanCreateParts = p.CanCreateParts && hasNextPart(reconciled.Status, c.policy) && view.Board.Writers.CheckPlanTrust(plan) == ""
	return c.record
}

// describePreviewEnd explains why a dry run lists no further jobs.
func (b *boardScope) describePreviewEnd() string {
	switch {
	case b.loop.result.StopReason != "":
		return b.loop.result.StopReason
	case b.isOverQuota:
		return fmt.Sprintf("a pass takes at most %d issues (pickup.max_issues)", b.issueQuota)
	case len(b.loop.preview.jobs) > 0 && (b.policy.Stack || b.policy.MergeMode != job.NoMerge):
		return fmt.Sprintf("issues that wait for these may follow in the same pass, up to %d in all (pickup.max_issues)", b.issueQuota)
	}
	return ""
}
