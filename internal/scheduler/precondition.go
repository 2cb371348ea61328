package scheduler

import (
	"context"
	"slices"
	"strings"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/jobrepo"
	"github.com/drover/drover/internal/snapshot"
)

// canStart applies the preconditions of a new job to a job that was paused before it had any code. Hours may have
// passed since it was claimed, for example after --prepare.
func (b *boardScope) canStart(ctx context.Context, view *snapshot.Snapshot, record *job.Record) (bool, error) {
	if err := jobrepo.CheckResumedRefs(view.Claims, record); err != nil {
		b.reportJobError(record.Issue, err)
		return false, nil
	}
	if !record.IsUnstarted() {
		return true, nil
	}
	if o, found := findNewBlocker(view, record); found {
		b.reportSkippedIssue(o)
		return false, nil
	}
	if record.IsBaseFix || record.Parent != nil {
		return true, nil
	}
	passing, _, err := b.verifyBase(ctx, view)
	b.needsPolling = b.needsPolling || !passing
	return passing, err
}

// findNewBlocker returns an objection if record has no code yet and its issues have gained an open blocker.
func findNewBlocker(view *snapshot.Snapshot, record *job.Record) (_ board.Ineligibility, found bool) {
	if !record.IsUnstarted() {
		return board.Ineligibility{}, false
	}
	members := slices.DeleteFunc(record.Issues(), func(n issue.Key) bool { _, open := view.Board.FindIssue(n); return !open })
	if blockers := view.Board.NewGroup(members...).ListOpenBlockers(); len(blockers) > 0 && record.Parent == nil {
		return board.Ineligibility{Issue: record.Issue, Reason: board.ReasonBlocked, Detail: "its job waits for " + strings.Join(blockers, ", ")}, true
	}
	return board.Ineligibility{}, false
}

// verifyBase reports whether the base passes its checks, and whether any command had to run. On failure it sets the
// report's StopReason and starts a base fix if the policy enables that.
func (b *boardScope) verifyBase(ctx context.Context, view *snapshot.Snapshot) (passing, checked bool, err error) {
	if b.loop.isDryRun() {
		return true, false, nil
	}
	if b.loop.result.StopReason = b.baseFailure; b.baseFailure != "" {
		return false, false, nil
	}
	base, checked, err := b.scheduler.checkBase(ctx, view)
	if err != nil {
		return false, false, err
	}
	b.loop.result.StopReason = base.Failure
	if base.Failure == "" {
		verified, err := b.scheduler.verifyPrograms(ctx, view)
		if checked = checked || verified; err != nil {
			return false, false, err
		}
	} else if missing := b.scheduler.Checks.DescribeMissingProgram(base); missing != "" {
		b.loop.result.StopReason += "; " + missing
	}
	startedFailing, err := b.scheduler.Checks.RecordBaseState(view.Base, base.Failure)
	if err != nil {
		return false, false, err
	}
	b.loop.result.BaseStartedFailing = b.loop.result.BaseStartedFailing || startedFailing
	if base.Failure != "" && b.policy.BaseFix {
		var note string
		note, err = b.startBaseFix(ctx, view, func() (string, error) { return describeBaseFailure(base) })
		b.loop.result.StopReason += "; " + note
	}
	b.baseFailure = b.loop.result.StopReason
	return err == nil && base.Failure == "", checked, err
}
