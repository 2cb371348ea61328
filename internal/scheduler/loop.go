package scheduler

import (
	"cmp"
	"context"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/engine"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/panichook"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/retry"
	"github.com/drover/drover/internal/snapshot"
)

const (
	// maxContentionRetries is the maximum number of consecutive retries after losing a race for a claim.
	maxContentionRetries = 8
	maxParallelClaims    = 8
)

// scope selects the jobs of a loop.
type scope interface {
	// iterate reads the current state, and starts every job that can start.
	iterate(ctx context.Context) error
	// recordOutcome receives the outcome of each job that finishes.
	recordOutcome(report.Outcome)
	// getWakeup describes when to iterate again if no job finishes earlier.
	getWakeup() wakeup
}

// wakeup is a scope's request for another iteration. Any change on the board also causes one.
type wakeup struct {
	// at is the time of the next iteration. If it is zero, the loop ends once no job is active.
	at time.Time
	// everyPoll is set if a job may become runnable without a change on the board.
	everyPoll bool
}

// candidate is a job that an iteration intends to start.
type candidate struct {
	record     *job.Record
	policy     job.Policy
	validated  []board.Issue // nil for a job that is resumed
	isRetry    bool          // the job only retries a step that did not complete last time
	issueCount int           // number of Ready issues in a new job
	job        *engine.Job   // set once it is claimed
}

// preview collects the result of a dry run.
type preview struct {
	jobs []*job.Record
	note string
}

// loop claims and runs the jobs that a scope selects. Only the goroutine in run accesses its fields.
type loop struct {
	scheduler *Scheduler
	poller    *snapshot.Poller
	active    map[issue.Key]*activeJob
	finished  chan report.Outcome
	result    report.Cycle
	// contended is set if another process won a claim, so the snapshot is stale.
	contended bool
	preview   *preview // nil unless this is a dry run
}

func (s *Scheduler) newLoop(poller *snapshot.Poller) *loop {
	return &loop{scheduler: s, poller: poller, active: map[issue.Key]*activeJob{}, finished: make(chan report.Outcome)}
}

func (l *loop) isDryRun() bool { return l.preview != nil }

// run iterates sc until no job is active and sc requests no wakeup, and returns the error of the last iteration. While
// no job is active, sc may call run with another scope.
func (l *loop) run(ctx context.Context, sc scope) error {
	for retryCount := 0; ; {
		var err error
		if l.contended = false; ctx.Err() == nil {
			err = sc.iterate(ctx)
		}
		if ctx.Err() != nil {
			err, l.contended = nil, false
		} else if err != nil && len(l.active) > 0 {
			l.scheduler.Events.Warn(event.SchedulerError, "", "{error} (running jobs continue)", err)
		}
		if l.contended && retryCount < maxContentionRetries {
			retryCount++
			l.backOff(ctx, retryCount)
			continue
		}
		if retryCount = 0; l.contended {
			l.result.StopReason = "other machines repeatedly claimed the issues first"
		}
		next := sc.getWakeup()
		if len(l.active) == 0 && (next.at.IsZero() || ctx.Err() != nil || err != nil || l.isDryRun()) {
			return err
		}
		l.waitForEvent(ctx, sc, next)
	}
}

// backOff invalidates the cache and sleeps for a jittered delay, so that competing machines do not collide again.
func (l *loop) backOff(ctx context.Context, retryCount int) {
	l.poller.Invalidate()
	_ = retry.Sleep(ctx, l.scheduler.Jobs.Claims.ComputeJitter(time.Duration(retryCount)*200*time.Millisecond)) // the caller checks ctx
}

// waitForEvent blocks until a job finishes, the board may have changed, or next.at is reached.
func (l *loop) waitForEvent(ctx context.Context, sc scope, next wakeup) {
	switch {
	case l.collectFinished(sc):
		return
	case ctx.Err() != nil && len(l.active) > 0: // after cancellation, wait only for the active jobs
		l.recordOutcome(sc, <-l.finished)
		return
	}
	pollCtx, stop := context.WithDeadline(ctx, cmp.Or(next.at, time.Now().Add(snapshot.MaxCacheAge)))
	defer stop()
	changed := make(chan struct{})
	panichook.Go(func() {
		defer close(changed)
		l.poller.WaitForChange(pollCtx, next.everyPoll)
	})
	select {
	case outcome := <-l.finished:
		stop()
		<-changed
		l.recordOutcome(sc, outcome)
	case <-changed:
	}
	l.collectFinished(sc)
}

// collectFinished records the outcomes of all finished jobs without blocking, and reports whether there were any.
func (l *loop) collectFinished(sc scope) bool {
	for found := false; ; found = true {
		select {
		case outcome := <-l.finished:
			l.recordOutcome(sc, outcome)
		default:
			return found
		}
	}
}

func (l *loop) recordOutcome(sc scope, outcome report.Outcome) {
	delete(l.active, outcome.Record.Issue)
	l.poller.Invalidate()
	if outcome.Unchanged {
		l.result.UpdateMergeBlocker(outcome)
	} else {
		l.result.AddOutcome(outcome)
	}
	sc.recordOutcome(outcome)
}
