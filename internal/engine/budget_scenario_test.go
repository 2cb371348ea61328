package engine_test

import (
	"path/filepath"
	"testing"

	"github.com/drover/drover/internal/budget"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/job"
)

// implementAtCost returns an implementer that reports a cost of usd after it has finished, as a command agent does.
func implementAtCost(usd float64) fake.AgentFunc {
	return func(c *fake.Call) {
		c.WriteIssueFile()
		c.FinalCostUSD = usd
	}
}

func TestExhaustedBudget_RaisesQuestionAndRaiseAddsOnlyItsAmount(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.Config.Budget.PerIssue = 1
		key, limit := w.AddReadyIssue("Show prices", ""), coretest.WithCostLimit(5)
		w.SetAgent(job.Implementer, implementAtCost(5))
		w.SetAgent(job.Reviewer, func(c *fake.Call) {
			if c.Attempt == 1 {
				c.AddFinding("Too slow.")
				c.FinalCostUSD = 2
			}
		})
		w.Run(key, limit).AssertExitCode(3).AssertOutput("$5.00 of its $5.00")
		w.AssertQuestion(key, job.AskBudget)
		w.AssertCallCount(job.Reviewer, 0)

		w.Answer(key, "raise 1").AssertExitCode(0)
		w.Run(key, limit).AssertExitCode(3).AssertOutput("$7.00 of its $6.00")
		w.AssertCallCount(job.Fixer, 0)

		w.Answer(key, "raise $2").AssertExitCode(0)
		w.Run(key).AssertExitCode(0)
		if usd := w.AssertState(key, job.InReview).TotalUsage().USD; usd != 7 {
			t.Errorf("got a cost of $%g, expected $7", usd)
		}
		w.AssertCallCount(job.Implementer, 1)
	})
}

func TestDailyBudget_CountsOtherRepositoriesAndPausesJobs(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.Config.Budget.PerDay = 5
		if err := (&budget.SpendLog{Dir: filepath.Join(w.StateDir, "spend")}).Add(3); err != nil {
			t.Fatal(err)
		}
		w.SetAgent(job.Implementer, implementAtCost(3))
		key := w.AddReadyIssue("Show prices", "")

		w.Pickup().AssertExitCode(0).AssertOutput("1 paused", "$6.00 of $5.00 (budget.per_day)")
		w.AssertCallCount(job.Reviewer, 0)
		w.AssertLabels(key, "in-progress")
		later := w.AddReadyIssue("Show totals", "")
		w.Pickup().AssertSkipped("budget is spent")
		w.AssertLabels(later, coretest.ReadyLabel)

		w.Config.Budget.PerDay = 20
		w.Pickup().AssertExitCode(0)
		w.AssertState(key, job.InReview)
		w.AssertCalledFor(job.Implementer, key, later)
	})
}
