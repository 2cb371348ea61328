package runner

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"testing"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/job"
)

// spendUntilCanceled is an agent that reports $4 more until it is canceled, at most 10 times.
func spendUntilCanceled(ctx context.Context, _ Spec, progress Progress) (Outcome, error) {
	for usd := 4.0; ctx.Err() == nil && usd <= 40; usd += 4 {
		progress.OnUsage(job.Usage{USD: usd})
	}
	return Outcome{Changeset: draftChangeset, Interrupted: true}, nil
}

func TestDailyBudget_CancelsRunningCallAndRejectsNext(t *testing.T) {
	runWithLayers(t, func(t *testing.T, f *layersFixture) {
		f.execute, f.options.Agents.Fallback = spendUntilCanceled, fallbackBinding
		outage := &agent.Outage{Kind: OutageDailyBudget, RetryAfter: 12 * time.Hour, Detail: "$12.00 of $10.00 (budget.per_day)"}

		assertNoDiff(t, "the running call", f.runCall(newImplementerSpec("first")), Outcome{Changeset: draftChangeset, Usage: job.Usage{USD: 12}, Outage: outage})
		next := newImplementerSpec("second")
		next.Draft = draftChangeset
		assertNoDiff(t, "the next call", f.runCall(next), Outcome{Changeset: draftChangeset, Outage: outage})

		assertNoDiff(t, "the number of runs", len(f.executedSpecs), 1)
		assertNoDiff(t, "the call's budget", f.executedSpecs[0].BudgetUSD, 10)
		assertNoDiff(t, "the recorded outcome", f.listRecords()[0].Outcome, "paused: day_spent")
	})
}

func TestDailyBudget_IsNotEnforcedWithoutLimiter(t *testing.T) {
	runWithLayers(t, func(t *testing.T, f *layersFixture) {
		f.execute, f.options.Limiter = spendUntilCanceled, nil

		assertNoDiff(t, "the cost", f.runCall(newImplementerSpec("step")).Usage.USD, 40)
	})
}

func TestDailyBudget_FailsCallWhoseCostCannotBeLogged(t *testing.T) {
	runWithLayers(t, func(t *testing.T, f *layersFixture) {
		f.execute = func(ctx context.Context, spec Spec, progress Progress) (Outcome, error) {
			if err := os.WriteFile(f.options.Limiter.SpendLog.Dir, nil, 0o600); err != nil {
				t.Error(err)
			}
			return spendUntilCanceled(ctx, spec, progress)
		}

		outcome, err := New(f, f.options).RunAgent(t.Context(), newImplementerSpec("step"), Progress{})

		if _, isPathError := errors.AsType[*fs.PathError](err); !isPathError || outcome.Usage.USD != 4 {
			t.Errorf("got $%v and the error %v, expected $4 and the error of the spend log", outcome.Usage.USD, err)
		}
	})
}
