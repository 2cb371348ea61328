package scheduler

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/engine"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/snapshot"
)

// issueScope runs the one job of the issues that a user has named.
type issueScope struct {
	loop      *loop
	scheduler *Scheduler
	issues    []issue.Key
	policy    job.Policy

	view *snapshot.Snapshot
	// outcome is the job's latest outcome, or nil. isHandled is set once handleOutcome has seen it.
	outcome      *report.Outcome
	isHandled    bool
	next         wakeup
	lastMessage  string
	baseFixCount int
	// watchesClosing is set if closing the issues interrupts the active job, and wasClosed once that has happened.
	watchesClosing, wasClosed bool
	baseCheck                 sync.WaitGroup
	isPlan                    bool
	// wasInterrupted is set if cancellation ended an iteration before it had scheduled the next one.
	wasInterrupted bool
}

// runIssues runs the job of issues on l, and returns its last outcome, or nil if it has none.
func runIssues(ctx context.Context, l *loop, issues []issue.Key, policy job.Policy) (*report.Outcome, error) {
	sc := &issueScope{loop: l, scheduler: l.scheduler, issues: issues, policy: policy}
	err := l.run(ctx, sc)
	sc.baseCheck.Wait()
	switch {
	case err != nil:
	case sc.isPlan:
		err = runPlan(ctx, l, issues[0], policy)
	case ctx.Err() != nil && (sc.outcome == nil || sc.wasInterrupted || sc.isWaiting()):
		err = ctx.Err()
	case sc.outcome == nil && !l.isDryRun():
		l.scheduler.Events.Info(event.JobSkipped, issues[0], "skipped: {cause}", errBusy)
	}
	return sc.outcome, err
}

// isWaiting reports whether the job would have continued without user action.
func (sc *issueScope) isWaiting() bool {
	return !sc.next.at.IsZero() || !sc.isHandled && !sc.computeWakeup(false).at.IsZero()
}

func (sc *issueScope) getWakeup() wakeup { return sc.next }

func (sc *issueScope) recordOutcome(outcome report.Outcome) {
	sc.outcome, sc.isHandled = &outcome, false
}

func (sc *issueScope) iterate(ctx context.Context) error {
	err := sc.advanceJob(ctx)
	sc.wasInterrupted = err != nil && ctx.Err() != nil
	return err
}

// advanceJob monitors the active job, handles its last outcome, or starts it.
func (sc *issueScope) advanceJob(ctx context.Context) error {
	sc.next = wakeup{}
	for _, j := range sc.loop.active {
		sc.monitorJob(ctx, j)
		return nil
	}
	sc.baseCheck.Wait()
	// A job that was interrupted because its issues were closed is resumed at once, to be finalized.
	if o := sc.outcome; o != nil && !sc.isHandled && (!sc.wasClosed || o.Err != nil || o.Record.Outcome != nil) {
		return sc.handleOutcome(ctx, true)
	}
	sc.isHandled, sc.wasClosed = true, false
	switch err := sc.startJob(ctx); {
	case errors.Is(err, errIsPlan):
		sc.isPlan = true
	case errors.Is(err, errBusy) && !sc.loop.isDryRun(), err == nil && sc.loop.contended:
		if sc.outcome != nil { // a cycle claimed the job while it was waiting here
			sc.next.at = time.Now().Add(sc.scheduler.Limits.PollInterval.Duration)
		}
	default:
		return err
	}
	return nil
}

// monitorJob makes the active job reread its issues after a change, and interrupts it if they are all closed.
func (sc *issueScope) monitorJob(ctx context.Context, j *activeJob) {
	changeCount := sc.loop.poller.ChangeCount()
	if !sc.watchesClosing || changeCount == j.changeCount {
		return
	}
	closed, err := j.areIssuesClosed(ctx, sc.scheduler.Tracker)
	if sc.next.everyPoll = err != nil; err == nil {
		j.changeCount = changeCount
	}
	if closed {
		sc.wasClosed = true
		j.interrupt(engine.ErrClosed)
	}
	j.job.NotifyChange()
}

// startJob starts the job if it is runnable, and otherwise handles its current state as an outcome.
func (sc *issueScope) startJob(ctx context.Context) (err error) {
	s, l := sc.scheduler, sc.loop
	l.poller.Invalidate()
	if sc.view, _, err = l.poller.Load(ctx, snapshot.Query{Requested: sc.issues, AllowStacking: sc.policy.Stack}); err != nil {
		return err
	}
	if err := l.recheckFailingBases(ctx, sc.view, sc.view.Claims.ByIssue[sc.issues[0]]); err != nil {
		return err
	}
	record, validated, runnable, err := s.resolveJob(ctx, sc.view, sc.issues, sc.policy, sc.outcome == nil)
	if err == nil && runnable && record.IsUnstarted() && !record.IsBaseFix && !l.isDryRun() {
		_, err = s.verifyPrograms(ctx, sc.view)
	}
	switch {
	case err != nil:
		return err
	case !runnable && l.isDryRun():
		l.preview.note = report.Outcome{Record: record}.String()
		return nil
	case !runnable:
		l.recordOutcome(sc, report.NewOutcome(record, sc.policy))
		return sc.handleOutcome(ctx, false)
	}
	// The issues of a job with a mistargeted pull request were closed by a merge into the wrong branch.
	sc.watchesClosing = record.MistargetedPullRequest == 0 && record.Outcome == nil
	checksBase, view := validated != nil && !record.IsBaseFix, sc.view
	started, err := l.startJobs(ctx, view, candidate{record: record, validated: validated, policy: sc.policy})
	if len(started) > 0 && checksBase { // the result is only a warning here, so the check runs concurrently with the job
		sc.baseCheck.Go(func() {
			if base, _, _ := s.checkBase(ctx, view); base.Failure != "" {
				s.Events.Warn(event.BaseFailing, sc.issues[0], "{detail}", base.Failure)
			}
		})
	}
	return err
}

// handleOutcome follows up on sc.outcome, and schedules the next attempt if the job is waiting. didRun is false if the
// job had no runnable step.
func (sc *issueScope) handleOutcome(ctx context.Context, didRun bool) error {
	s, outcome := sc.scheduler, sc.outcome
	sc.isHandled = true
	if !didRun && outcome.String() != sc.lastMessage {
		s.Events.Emit(outcome.ToEvent())
	}
	sc.lastMessage = outcome.String()
	s.syncParentPlan(ctx, outcome.Record, sc.policy)
	s.reportStackedJobs(sc.view, outcome.Record)
	if len(outcome.Record.InheritedFailures()) == 0 || !sc.policy.BaseFix || sc.baseFixCount >= s.Limits.MaxFailures {
		sc.next = sc.computeWakeup(didRun)
		return nil
	}
	sc.baseFixCount++
	merged, err := sc.runBaseFix(ctx)
	if merged {
		sc.next.at = time.Now()
	}
	return err
}

// computeWakeup returns when a job that is paused or waits to be merged is next attempted.
func (sc *issueScope) computeWakeup(didRun bool) wakeup {
	outcome, interval := sc.outcome, sc.scheduler.Limits.PollInterval.Duration
	if delay, isWaiting := outcome.Record.NextPollDelay(sc.policy, time.Now()); isWaiting && outcome.Err == nil {
		if len(outcome.Record.FailedStepKinds) > 0 {
			delay = interval
		} else if didRun {
			delay = 0
		}
		return wakeup{at: time.Now().Add(min(delay, interval))}
	}
	if at, shouldWait := outcome.GetResumeTime(); shouldWait {
		return wakeup{at: at}
	}
	return wakeup{}
}

// runBaseFix runs the base fix that the job waits for, and reports whether it was merged.
func (sc *issueScope) runBaseFix(ctx context.Context) (merged bool, err error) {
	s, waiting, policy := sc.scheduler, sc.outcome.Record, sc.policy
	view, fix, note, err := s.prepareBaseFix(ctx, sc.view, policy, s.newCIFailureDescriber(ctx, sc.view, waiting))
	if err != nil {
		return false, err
	}
	if c, claimed := view.Claims.ByIssue[view.Board.FindBaseFixIssue()]; fix == nil && (!claimed || c.State == claim.StateEnded || policy.MergeMode == job.NoMerge) {
		s.Events.Info(event.BaseFailing, waiting.Issue, "{detail}", note)
		return false, nil
	}
	if policy.MergeMode == job.ExplicitMerge { // the user's approval applies to the waiting job, not to the base fix
		policy.MergeMode = job.NoMerge
	}
	outcome, err := runIssues(ctx, sc.loop, []issue.Key{view.Board.FindBaseFixIssue()}, policy)
	return outcome != nil && outcome.Err == nil && outcome.Record.State() == job.Merged, err
}

// reportStackedJobs logs the required next action for each job stacked on parent, if parent is merged.
func (s *Scheduler) reportStackedJobs(view *snapshot.Snapshot, parent *job.Record) {
	for _, c := range view.Claims.Jobs() {
		if child := c.Record; parent.State() == job.Merged && child.Parent != nil && child.Parent.Issue == parent.Issue {
			s.Events.Info(event.JobNotice, child.Issue, "it was stacked on #{parent}: do not merge it by hand before a pass, or `drover run {issue}`, has restacked it on the base", parent.Issue, child.Issue)
		}
	}
}
