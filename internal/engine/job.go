package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/panichook"
	"github.com/drover/drover/internal/step"
)

// tickInterval is the interval at which a job checks its lease and polls for a stop request.
const tickInterval = 250 * time.Millisecond

// ErrStop is the cancellation cause of Run's context that stops the job until a user runs the job again. Any other
// cause pauses the job until the next cycle.
var ErrStop = errors.New("the job was interrupted")

// observeRetryDelay is the delay before a running job rereads its issues after a failed read. Without the retry, a stop
// command would have no effect until the next change on the board.
const observeRetryDelay = 30 * time.Second

// ErrClosed is the cancellation cause of Run's context when the job's issues are no longer open.
var ErrClosed = errors.New("the job's issue is no longer open")

// Job is a job whose lease this process holds. Only the goroutine in Run accesses its fields.
type Job struct {
	engine   *Engine
	policy   job.Policy
	record   *job.Record
	lease    *claim.Lease
	executor Executor

	// Goroutines send callbacks to the event loop instead of accessing the record.
	callbacks      chan func()
	goroutineCount int

	// callCtx is canceled when the job is interrupted. effectCtx, used by the steps that persist finished changes, is
	// canceled only when the job is aborted.
	callCtx, effectCtx         context.Context
	cancelCalls, cancelEffects context.CancelFunc
	abortErr                   error
	// cancelByStepID holds the cancel function of each running agent call.
	cancelByStepID map[string]context.CancelFunc

	// changed is set by NotifyChange, from any goroutine.
	changed atomic.Bool
	// retryObserveAt is when to repeat an optional Observe step that failed, or zero.
	retryObserveAt time.Time

	renewing  bool
	renewAt   time.Time
	asking    bool
	lastAsked *job.Question
}

// UndoClaim restores the previous claim of a job that has not run any step.
func (j *Job) UndoClaim(ctx context.Context) error { return j.lease.Undo(context.WithoutCancel(ctx)) }

// Run executes steps until none can start, releases the lease and returns the record. An error means that the claim
// was lost or the record could not be stored.
func (j *Job) Run(ctx context.Context) (*job.Record, error) {
	j.effectCtx, j.cancelEffects = context.WithCancel(context.WithoutCancel(ctx))
	defer j.cancelEffects()
	j.callCtx, j.cancelCalls = context.WithCancel(j.effectCtx)
	defer j.cancelCalls()
	_, _ = j.engine.Store.ConsumeStopRequest(j.record.Issue) // discard a stop request addressed to a previous lease holder
	j.saveRecord()

	// Simultaneous events are handled in a fixed order, with new agent calls last: a call must not start after an
	// interruption or after the budget is exhausted.
	for interrupt, tickAt := ctx.Done(), time.Now().Add(tickInterval); ; {
		waiting := j.startReadySteps()
		switch {
		case j.goroutineCount == 0 && waiting == waitingSteps{}:
			return j.record, j.releaseLease()
		case interrupt != nil && ctx.Err() != nil:
			interrupt = nil
			j.interrupt(context.Cause(ctx))
		case !time.Now().Before(tickAt):
			j.handleTick()
			tickAt = time.Now().Add(tickInterval)
		default:
			j.waitForEvent(interrupt, tickAt, waiting)
		}
	}
}

func (j *Job) handleTick() {
	if requested, _ := j.engine.Store.ConsumeStopRequest(j.record.Issue); requested {
		j.record.Stop(time.Now())
		j.interrupt(ErrStop)
	}
	if !j.retryObserveAt.IsZero() && time.Now().After(j.retryObserveAt) {
		j.retryObserveAt = time.Time{}
		j.NotifyChange()
	}
	// Without a gap between reads, a job on a slow forge would never become idle.
	if !j.record.IsObserving() && j.changed.Swap(false) {
		j.record.RequestObservation()
	}
	j.renewIfDue()
}

// NotifyChange tells a running job that its issues or its pull request may have changed. Any goroutine may call it.
func (j *Job) NotifyChange() { j.changed.Store(true) }

// waitingSteps holds the highest-priority step that waits for each kind of slot, or nil.
type waitingSteps struct{ call, check *job.Step }

// waitForEvent runs one callback or, if a required slot becomes free, starts the waiting step.
func (j *Job) waitForEvent(interrupt <-chan struct{}, until time.Time, waiting waitingSteps) {
	select {
	case callback := <-j.callbacks:
		callback()
		return
	default:
	}
	select { // prefer the call slot, so that the order is deterministic if both kinds are free
	case j.engine.selectSemaphore(waiting.call) <- struct{}{}:
		j.startStep(*waiting.call)
		return
	default:
	}
	select {
	case j.engine.selectSemaphore(waiting.call) <- struct{}{}:
		j.startStep(*waiting.call)
	case j.engine.selectSemaphore(waiting.check) <- struct{}{}:
		j.startStep(*waiting.check)
	case callback := <-j.callbacks:
		callback()
	case <-interrupt:
	case <-time.After(time.Until(until)):
	}
}

// startReadySteps starts every ready step that needs no slot, and returns the steps that wait for a slot.
func (j *Job) startReadySteps() (waiting waitingSteps) {
	for j.abortErr == nil && !j.promptUser() {
		next := slices.DeleteFunc(j.record.Next(j.policy), func(s job.Step) bool { return s.IsLongRunning() && j.callCtx.Err() != nil })
		if s := findStep(next, func(s job.Step) bool { return !s.NeedsSlot() }); s != nil {
			j.startStep(*s)
			continue
		}
		return waitingSteps{call: findStep(next, job.Step.IsCall), check: findStep(next, job.Step.IsCheck)}
	}
	return waiting
}

func findStep(steps []job.Step, matches func(job.Step) bool) *job.Step {
	if i := slices.IndexFunc(steps, matches); i >= 0 {
		return &steps[i]
	}
	return nil
}

// runAsync runs work in a goroutine, and then runs the returned callback in the event loop.
func (j *Job) runAsync(work func() (callback func())) {
	j.goroutineCount++
	panichook.Go(func() {
		callback := work()
		j.callbacks <- func() {
			j.goroutineCount--
			callback()
		}
	})
}

func (j *Job) startStep(s job.Step) {
	j.record.Begin(s, time.Now())
	j.saveRecord()
	ctx, id := j.effectCtx, j.record.StepID(s)
	if s.IsLongRunning() {
		ctx = j.callCtx
	}
	ctx, cancel := context.WithCancel(ctx)
	if s.IsCall() {
		j.cancelByStepID[id] = cancel
	}
	request := step.Request{Record: j.record.Clone(), Step: s, Policy: j.policy, OnUsage: func(usage job.Usage) {
		j.callbacks <- func() { j.recordUsage(s, usage) }
	}}
	request.Lease = stepLease{j, request.Record}
	j.runAsync(func() func() {
		defer cancel()
		result, err := j.executeStep(ctx, request)
		if err != nil && ctx.Err() != nil && !errors.Is(err, claim.ErrLost) {
			result, err = job.InterruptedResult{}, nil
		}
		return func() {
			delete(j.cancelByStepID, id)
			if s.NeedsSlot() {
				<-j.engine.selectSemaphore(&s)
			}
			j.finishStep(s, result, err)
		}
	})
}

// recordUsage stores the usage of s, and cancels all of the job's agent calls once the budget is exhausted. Their
// changesets are preserved.
func (j *Job) recordUsage(s job.Step, usage job.Usage) {
	j.record.RecordUsage(s, usage, time.Now())
	j.saveRecord()
	if j.record.IsOverBudget(j.policy) {
		for _, cancel := range j.cancelByStepID {
			cancel()
		}
	}
}

func (j *Job) finishStep(s job.Step, result job.Result, err error) {
	switch {
	case errors.Is(err, claim.ErrLost):
		j.abort(err)
		return
	case err != nil:
		cause := j.engine.Redactor.Redact(err.Error())
		result = job.StepError{Cause: cause, Transient: IsTransient(err)}
		if (s.IsPublishing() && s.Kind != job.WritePullRequest || IsTransient(err) && j.record.IsPublished()) && j.record.LabelsApplied {
			j.engine.Events.Warn(event.StepError, j.record.Issue, "{error} (the next pass retries)", cause)
		}
	}
	if _, isInterrupted := result.(job.InterruptedResult); isInterrupted && s.Kind == job.Observe {
		j.retryObserveAt = time.Now().Add(observeRetryDelay)
	}
	j.record.Finish(s, result, j.policy, time.Now())
	if j.record.ShouldCancelCalls() {
		j.cancelCalls()
	}
	j.saveRecord()
}

// saveRecord stores the record. A failure aborts the job, since a crash would then repeat paid agent calls.
func (j *Job) saveRecord() {
	if err := j.engine.Store.SaveJob(j.record); err != nil {
		j.abort(fmt.Errorf("cannot store the job's record: %w", err))
	}
}

func (j *Job) abort(err error) {
	if j.abortErr == nil {
		j.abortErr = err
		j.cancelEffects()
	}
}

func (j *Job) interrupt(cause error) {
	halt := job.Halt{State: job.Paused, Cause: "drover was shut down"}
	switch {
	case errors.Is(cause, ErrStop):
		halt = job.Halt{State: job.Stopped, Cause: cause.Error()}
	case errors.Is(cause, ErrClosed):
		halt.Cause, halt.Expected = cause.Error(), true
	}
	j.record.Interrupt(halt, time.Now())
	j.cancelCalls()
	j.saveRecord()
}

func (j *Job) releaseLease() error {
	if j.abortErr != nil {
		return j.abortErr
	}
	return retryTransient(j.effectCtx, func() error { return j.lease.Release(j.effectCtx, j.record) })
}
