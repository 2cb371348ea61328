package runner

import (
	"context"
	"fmt"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/budget"
	"github.com/drover/drover/internal/job"
)

// budgetEnforcer is the layer that adds each call's cost to the spend log, and rejects or cancels a call when the daily
// budget is exhausted.
type budgetEnforcer struct {
	next    Runner
	limiter *budget.Limiter
}

// spendLogError is the cancellation cause of a call whose cost could not be added to the spend log.
type spendLogError struct{ error }

func (e spendLogError) Unwrap() error { return e.error }

func (b budgetEnforcer) RunAgent(ctx context.Context, spec Spec, progress Progress) (Outcome, error) {
	remainingUSD, exhaustion, err := b.limiter.CheckDailyBudget()
	if err != nil || exhaustion != nil {
		return Outcome{Changeset: spec.Draft, Outage: newBudgetOutage(exhaustion)}, err
	}
	spec.BudgetUSD = min(spec.BudgetUSD, remainingUSD)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	inner, loggedUSD := progress, 0.0
	inner.OnUsage = func(total job.Usage) {
		if err := b.limiter.SpendLog.Add(total.USD - loggedUSD); err != nil {
			cancel(spendLogError{fmt.Errorf("append to the spend log: %w", err)})
		} else if _, exhaustion, _ := b.limiter.CheckDailyBudget(); exhaustion != nil {
			cancel(exhaustion)
		}
		loggedUSD = total.USD
		progress.reportUsage(total)
	}
	return b.next.RunAgent(ctx, spec, inner)
}

func (b budgetEnforcer) RunChecks(ctx context.Context, spec CheckSpec, progress Progress) (CheckResult, error) {
	return b.next.RunChecks(ctx, spec, progress)
}

func newBudgetOutage(exhaustion *budget.Exhaustion) *agent.Outage {
	if exhaustion == nil {
		return nil
	}
	return &agent.Outage{Kind: OutageDailyBudget, RetryAfter: exhaustion.RetryAfter, Detail: exhaustion.Detail}
}

// applyCancellation returns the result of a call that may have been canceled through ctx. After a cancellation an error
// is an interruption, and an interruption by budgetEnforcer is an outage or an error.
func applyCancellation(ctx context.Context, outcome Outcome, err error) (Outcome, error) {
	if ctx.Err() == nil || err == nil && !outcome.Interrupted {
		return outcome, err
	}
	outcome = Outcome{Changeset: outcome.Changeset, Usage: outcome.Usage, Omitted: outcome.Omitted, RefusedHosts: outcome.RefusedHosts}
	switch cause := context.Cause(ctx).(type) { //nolint:errorlint // budgetEnforcer does not wrap its causes
	case *budget.Exhaustion:
		outcome.Outage = newBudgetOutage(cause)
	case spendLogError:
		return outcome, cause
	default:
		outcome.Interrupted = true
	}
	return outcome, nil
}
