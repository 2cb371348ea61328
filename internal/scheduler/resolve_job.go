package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/jobrepo"
	"github.com/drover/drover/internal/snapshot"
	"github.com/drover/drover/internal/tracker"
)

// advisoryReasons are the ineligibility reasons that a user overrides by naming the issue explicitly.
var advisoryReasons = []board.IneligibleReason{board.ReasonNotLabeled, board.ReasonHoldLabel, board.ReasonAssigned, board.ReasonSubIssue, board.ReasonBaseFix, board.ReasonRecentlyChanged, board.ReasonBackoff}

// errBusy indicates that another process holds the job's lease.
var errBusy = errors.New("another drover process is running the job")

// errIsPlan indicates that the issue is a plan; running a plan starts its next part.
var errIsPlan = errors.New("the issue is a plan")

// resolveJob returns the existing job of issues, or builds the record of a new one. Only the first attempt
// (isFirstAttempt) counts as a user request, so a job that is stopped while Run waits stays stopped.
func (s *Scheduler) resolveJob(ctx context.Context, view *snapshot.Snapshot, issues []issue.Key, policy job.Policy, isFirstAttempt bool) (record *job.Record, validated []board.Issue, runnable bool, err error) {
	if issue, _ := view.Board.FindIssue(issues[0]); issue.IsPlan() && len(issues) == 1 && !isConvertingToPlan(view.Claims.ByIssue[issues[0]]) {
		return nil, nil, false, errIsPlan
	}
	for _, key := range issues {
		c, ok := view.Claims.ByIssue[key]
		switch {
		case !isFirstAttempt && (!ok || c.State == claim.StateEnded): // a cycle has finalized the job in the meantime
			record, err = s.finalizeRecord(ctx, view, key, policy)
			return record, nil, false, err
		case !ok || c.State == claim.StateEnded:
			continue
		case c.Err != nil:
			return nil, nil, false, c.Err
		case slices.ContainsFunc(issues, func(n issue.Key) bool { return !slices.Contains(c.Record.Issues(), n) }):
			return nil, nil, false, fmt.Errorf("#%s already has a job, which the other issues cannot join: run that issue separately", key)
		case s.Jobs.Claims.IsActive(c):
			return nil, nil, false, cmp.Or(s.Jobs.Claims.ValidateExpiry(c), errBusy)
		}
		if record, runnable, err = s.Engine.PreviewResume(ctx, c, view.Cache, policy, isFirstAttempt); err != nil {
			return nil, nil, false, err
		}
		if o, found := findNewBlocker(view, record); found && record.State() == job.Running {
			return nil, nil, false, newIneligibleError(o)
		}
		return record, nil, runnable, jobrepo.CheckResumedRefs(view.Claims, record)
	}
	if _, open := view.Board.FindIssue(issues[0]); !open && len(issues) == 1 {
		if stored := s.Jobs.FindMerged(issues[0]); stored != nil {
			return stored, nil, false, nil
		}
	}
	if err := s.validateIssues(ctx, view, issues); err != nil {
		return nil, nil, false, err
	}
	record, validated, err = s.CreateRecord(ctx, view, policy, issues...)
	return record, validated, true, err
}

// validateIssues applies the Ready rule to issues that the user named explicitly.
func (s *Scheduler) validateIssues(ctx context.Context, view *snapshot.Snapshot, issues []issue.Key) error {
	for _, key := range issues {
		if _, open := view.Board.FindIssue(key); !open {
			return tracker.ExplainNotOpen(ctx, s.Tracker, key)
		}
	}
	var warnings []board.Ineligibility
	for o := range view.Board.NewGroup(issues...).Ineligibilities() {
		// Without a claim, an in-progress or in-review label does not block the issue.
		if !slices.Contains(advisoryReasons, o.Reason) && o.Reason != board.ReasonClaimed {
			return newIneligibleError(o)
		}
		warnings = append(warnings, o)
	}
	for _, o := range warnings {
		s.Events.Warn(event.IssueWarning, o.Issue, "a pass would skip it ({reason}): {detail}", o.Reason, o.Detail)
	}
	return nil
}

func newIneligibleError(o board.Ineligibility) error {
	return fmt.Errorf("#%s cannot be run (%s): %s", o.Issue, o.Reason, o.Detail)
}

// isConvertingToPlan reports whether the job that converted an epic into a plan has not ended yet.
func isConvertingToPlan(c claim.Claim) bool {
	return c.Record != nil && c.State != claim.StateEnded && c.Record.Kind != job.PlanJob
}
