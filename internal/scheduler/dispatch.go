package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/snapshot"
)

// ReadyIssue is an issue that a cycle can start.
type ReadyIssue struct {
	Key   issue.Key
	Title string
	// Unbatchable is set if the issue needs its own job: an epic, a part, an issue to be stacked, an issue that starts
	// with a question, or an issue with an earlier job, whose failures must be counted separately.
	Unbatchable bool
}

// dispatchIssues starts jobs on Ready issues, up to the limits.
func (b *boardScope) dispatchIssues(ctx context.Context, view *snapshot.Snapshot, remaining snapshot.Capacity) error {
	ready := b.filterReadyIssues(view)
	if len(ready) == 0 {
		return nil
	}
	b.needsPolling = true
	if b.loop.result.StopReason = cmp.Or(b.getStopReason(view), remaining.DescribeReachedLimit()); b.loop.result.StopReason != "" {
		b.reportDeferredIssues(ready)
		return nil
	}
	b.isOverQuota = len(ready) > b.issueQuota
	ready, asked := b.confirmSelection(ctx, ready[:min(len(ready), b.issueQuota)])
	if len(ready) == 0 {
		b.loop.result.StopReason = "the selection was not confirmed"
		return nil
	}
	passing, checked, err := b.verifyBase(ctx, view)
	if !passing {
		return err
	}
	if asked || checked { // the board may have changed during the confirmation or the checks
		b.loop.poller.Invalidate()
		return b.startJobs(ctx)
	}
	var candidates []candidate
	batches := groupIntoBatches(ready, b.scheduler.Limits.MaxBatch)
	for _, batch := range batches[:min(len(batches), remaining.Running, remaining.Open)] {
		record, validated, err := b.scheduler.CreateRecord(ctx, view, b.policy, batch...)
		if err != nil {
			return err
		}
		candidates = append(candidates, candidate{record: record, policy: b.policy, validated: validated, issueCount: len(batch)})
	}
	if remaining.Open -= len(candidates); b.loop.isDryRun() && len(candidates) < len(batches) {
		b.loop.result.StopReason = remaining.DescribeReachedLimit()
	}
	return b.admitJobs(ctx, view, candidates)
}

// groupIntoBatches groups readyIssues, in order, into jobs of at most size issues. The issues are independent
// because none has an open blocker. An Unbatchable issue gets its own job.
func groupIntoBatches(readyIssues []ReadyIssue, size int) [][]issue.Key {
	var all [][]issue.Key
	openBatchIndex := -1
	for _, item := range readyIssues {
		if !item.Unbatchable && openBatchIndex >= 0 && len(all[openBatchIndex]) < size {
			all[openBatchIndex] = append(all[openBatchIndex], item.Key)
			continue
		}
		all = append(all, []issue.Key{item.Key})
		if !item.Unbatchable {
			openBatchIndex = len(all) - 1
		}
	}
	return all
}

// filterReadyIssues returns the Ready issues in order, and reports why each other issue with the ready label is
// skipped.
func (b *boardScope) filterReadyIssues(view *snapshot.Snapshot) (ready []ReadyIssue) {
	for _, e := range view.Board.ListEntries() {
		switch o := e.Ineligibility; {
		case b.attempted[e.Key] || b.loop.active[e.Key] != nil:
			b.needsPolling = b.needsPolling || e.HasLabel(b.scheduler.Labels.Ready)
		case e.IsReady():
			_, triedBefore := view.Claims.ByIssue[e.Key]
			unbatchable := triedBefore || view.Board.IsRestarted(e.Key) || len(e.SubIssues) > 0 || len(e.ListClosingPullRequests()) > 0 || view.Board.FindPlanOfPart(e.Key) != "" || view.Board.NewGroup(e.Key).FindStackParent() != ""
			ready = append(ready, ReadyIssue{e.Key, e.Title, unbatchable})
		case e.HasLabel(b.scheduler.Labels.Ready) && (o.Reason != board.ReasonClaimed || !b.isIssueActive(view, e.Key)):
			b.reportSkippedIssue(o)
			b.needsPolling = b.needsPolling || o.Reason == board.ReasonRecentlyChanged || o.Reason == board.ReasonBackoff
		}
	}
	return ready
}

// reportDeferredIssues reports the issues in ready as skipped, unless an active job can still free capacity.
func (b *boardScope) reportDeferredIssues(ready []ReadyIssue) {
	for _, issue := range ready {
		if len(b.loop.active) == 0 {
			b.reportSkippedIssue(board.Ineligibility{Issue: issue.Key, Reason: "ready", Detail: b.loop.result.StopReason})
		}
	}
}

// reportSkippedIssue adds o to the report, and logs it unless the same reason was already logged.
func (b *boardScope) reportSkippedIssue(o board.Ineligibility) {
	b.loop.result.SkippedIssues = append(b.loop.result.SkippedIssues, o)
	if b.history.reportedReasons[o.Issue] != o.Reason {
		b.history.reportedReasons[o.Issue] = o.Reason
		b.scheduler.Events.Info(event.IssueSkipped, "", "#{issue} not taken ({reason}): {detail}", o.Issue, o.Reason, o.Detail)
	}
}

// isIssueActive reports whether issue belongs to a job that this cycle is running.
func (b *boardScope) isIssueActive(view *snapshot.Snapshot, key issue.Key) bool {
	c, ok := view.Claims.ByIssue[key]
	return ok && c.Err == nil && b.loop.active[c.Record.Issue] != nil
}

// getStopReason returns why the cycle must start no more jobs regardless of capacity, or "".
func (b *boardScope) getStopReason(view *snapshot.Snapshot) string {
	switch {
	case b.issueQuota <= 0:
		return fmt.Sprintf("%d issues have been taken (pickup.max_issues)", b.scheduler.Limits.MaxIssues)
	case b.history.consecutiveFailures >= b.scheduler.Limits.MaxFailures:
		return fmt.Sprintf("%d jobs in a row have failed (pickup.max_failures)", b.history.consecutiveFailures)
	}
	for _, c := range view.Claims.Jobs() {
		if h := c.Record.Halt; h != nil && h.State == job.Paused && !h.DailyBudgetExhausted && h.Until.After(view.Board.Now) && !c.Record.HasFutureTimestamp(view.Board.Now) && c.Owner.Machine == b.scheduler.Jobs.Claims.Self.Machine {
			return fmt.Sprintf("%s; paused until %s", h.Cause, h.Until.Local().Format(time.DateTime))
		}
	}
	return b.scheduler.Budget.DescribeExhaustion()
}

// confirmSelection asks the user at the terminal, if any, to confirm the issues in readyIssues that are not
// confirmed yet.
func (b *boardScope) confirmSelection(ctx context.Context, readyIssues []ReadyIssue) (confirmed []ReadyIssue, asked bool) {
	unconfirmed := slices.DeleteFunc(slices.Clone(readyIssues), func(issue ReadyIssue) bool { return b.confirmed[issue.Key] })
	if b.scheduler.Confirmer == nil || b.loop.isDryRun() || len(unconfirmed) == 0 {
		return readyIssues, false
	}
	selected := b.scheduler.Confirmer.ConfirmIssues(ctx, unconfirmed)
	for _, issue := range unconfirmed {
		yes := slices.Contains(selected, issue.Key)
		b.confirmed[issue.Key], b.attempted[issue.Key] = yes, !yes
	}
	return slices.DeleteFunc(readyIssues, func(issue ReadyIssue) bool { return !b.confirmed[issue.Key] }), true
}
