package scheduler_test

import (
	"context"
	"testing"
	"time"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/forge"
)

func TestRun_FailsIfInterruptedWhileRereadingBoard(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Task", "")
		w.SetCI(coretest.CICheckName, func(fake.CIRun) fake.CIResult { return fake.CIResult{State: forge.CheckPending} })
		run := w.Background().Run(key, coretest.WithMerge)
		time.Sleep(time.Minute)
		w.AssertPullRequestCount(1)

		w.Intercept(func(_ context.Context, request fake.Request, apply func() error) error {
			if request.Method != "ListOpenIssues" {
				return apply()
			}
			run.Interrupt()
			return context.Canceled
		})

		run.AssertExitCode(1)
		w.AssertNothingMerged()
	})
}

func TestRun_FailsIfInterruptedWhileBaseFixWaitsForCI(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Task", "")
		breakBaseBranch(w)
		w.SetCI(coretest.CICheckName, func(run fake.CIRun) fake.CIResult {
			if run.Files["state.txt"] == "broken\n" {
				return fake.FailCI("error: state.txt is invalid")
			}
			return fake.CIResult{State: forge.CheckPending}
		})
		run := w.Background().Run(key, coretest.WithMerge, coretest.WithBaseFix)
		w.WaitUntil("the base fix has a pull request", func() bool { return len(w.ListRequests("CreatePullRequest")) == 2 })
		time.Sleep(time.Minute)

		run.Interrupt().AssertExitCode(1)
		w.AssertNothingMerged()
	})
}
