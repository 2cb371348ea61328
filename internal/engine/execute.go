package engine

import (
	"context"
	"errors"
	"time"

	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/retry"
	"github.com/drover/drover/internal/runner"
	"github.com/drover/drover/internal/step"
)

// retryDelays lists the delays between retries after a transient error.
var retryDelays = []time.Duration{500 * time.Millisecond, 2 * time.Second, 8 * time.Second}

// IsTransient reports whether err may resolve without user action.
func IsTransient(err error) bool {
	return errors.Is(err, forge.ErrUnavailable) || errors.Is(err, git.ErrUnreachable) || errors.Is(err, claim.ErrMergeLockLost) ||
		errors.Is(err, forge.ErrNoAccess) || errors.Is(err, runner.ErrNoRunner) || runner.IsMachineFault(err)
}

func retryTransient(ctx context.Context, operation func() error) error {
	for _, delay := range retryDelays {
		err := operation()
		// Do not retry a rate limit, which already exceeded the forge client's wait limit, or ErrNoRunner, which already
		// included a wait.
		if !IsTransient(err) || errors.Is(err, forge.ErrRateLimited) || errors.Is(err, runner.ErrNoRunner) {
			return err
		}
		if retry.Sleep(ctx, delay) != nil {
			return err
		}
	}
	return operation()
}

// executeStep executes req.Step with retries. It runs outside the event loop.
func (j *Job) executeStep(ctx context.Context, req step.Request) (result job.Result, err error) {
	s := req.Step
	// Once callCtx is canceled, a user is waiting for the exit, so each step gets one attempt.
	err = retryTransient(j.callCtx, func() error {
		// Renew first, so that a lost lease is detected before an agent call or a forge write. The renewal also tells the next
		// lease holder that a hold label may need removal.
		if s.RequiresLeaseRenewal() || s.Kind == job.Label && req.Record.AddsHoldLabel() || (s.IsPublishing() || s.NeedsSlot()) && j.lease.IsRenewalDue() {
			if err := j.lease.Renew(j.effectCtx, req.Record); err != nil {
				return err
			}
		}
		result, err = j.executor.Execute(ctx, req)
		return err
	})
	return result, err
}

// renewIfDue renews the lease in the background when a renewal is due, such as during long agent calls.
func (j *Job) renewIfDue() {
	if j.renewing || j.abortErr != nil || !j.lease.IsRenewalDue() || time.Now().Before(j.renewAt) {
		return
	}
	j.renewing = true
	record := j.record.Clone()
	j.runAsync(func() func() {
		err := j.lease.Renew(j.effectCtx, record)
		return func() {
			j.renewing = false
			if errors.Is(err, claim.ErrLost) {
				j.abort(err)
			} else if err != nil && j.abortErr == nil {
				j.renewAt = time.Now().Add(j.engine.Jobs.Claims.LeaseDuration / 10)
				j.engine.Events.Warn(event.ClaimError, record.Issue, "cannot renew the claim: {error}", err)
			}
		}
	})
}
