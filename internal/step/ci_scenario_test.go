package step_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

func TestCI_FixerReceivesLogExcerptAfterOneRerun(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		pr := w.RunUntilPullRequest()
		log := strings.Repeat("ok: a step\n", 6000) + "error: prices.txt is missing\n" + strings.Repeat("tidying up\n", 6000)
		w.SetCheck(pr.Head, coretest.CICheckName, forge.CheckFailure, log)
		w.SetAgent(job.Fixer, fake.WriteFiles("prices.txt", "5\n"))

		w.Pickup().AssertExitCode(0).AssertOutput("rerunning test")
		w.AssertCallCount(job.Fixer, 0)
		w.SetCheck(pr.Head, coretest.CICheckName, forge.CheckFailure, log)
		w.NewMachine().Pickup().AssertExitCode(0)

		prompt := w.ReadPrompt(job.Fixer, "1", 1)
		coretest.AssertContains(t, "the fixer's prompt", prompt, "prices.txt is missing")
		if len(prompt) > 50_000 || len(w.ListReruns()) != 1 {
			t.Errorf("got a prompt of %d bytes and %d reruns, expected at most 50000 bytes and 1 rerun", len(prompt), len(w.ListReruns()))
		}
		coretest.AssertContains(t, "the second review's prompt", w.ReadPrompt(job.Reviewer, "1", 2), "prices.txt")
		w.AssertLabels("1", "in-review")
	})
}

func TestCI_FlakyFailureIsRerunWithoutRepair(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.AddReadyIssue("Show prices", "")
		w.ConfigureCI(func(c *fake.CheckRun) error {
			if c.Files.HasFile("issue-1.txt") && c.Attempt == 1 {
				return errors.New("error: the runner lost its network")
			}
			return nil
		})

		w.Pickup(coretest.WithMerge).AssertExitCode(0).AssertOutput("1 merged")

		w.AssertCallCount(job.Fixer, 0)
		if actual := len(w.ListReruns()); actual != 1 {
			t.Errorf("got %d reruns, expected 1", actual)
		}
	})
}

func TestCI_WaitsForDelayedStartWhenBaseHasCI(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(nil)
		w.SetCheck("main", coretest.CICheckName, forge.CheckSuccess, "")
		w.SetAgent(job.Fixer, fake.WriteFiles("prices.txt", "5\n"))
		w.RunUntilPullRequest()

		run := w.Background().Run("1", coretest.WithMerge).WaitForOutput("CI has not started")
		time.Sleep(time.Minute)
		w.AssertNothingMerged()
		w.ConfigureCI(coretest.RequirePricesFile)

		run.AssertExitCode(0)
		w.AssertBranchFiles("main", "README.md", "issue-1.txt", "prices.txt")
	})
}

func TestCI_RaisesQuestionIfNeverStartedWhenBaseHasCI(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(nil)
		w.Config.Merge.CITimeout.Duration = time.Minute
		w.SetCheck("main", coretest.CICheckName, forge.CheckSuccess, "")
		key := w.AddReadyIssue("Show prices", "")

		w.Run(key, coretest.WithMerge).AssertExitCode(coretest.ExitWaiting).AssertOutput("the base has CI", "merge.ci_timeout")

		w.AssertQuestion(key, job.AskCI)
		w.Merge(key).AssertExitCode(coretest.ExitWaiting)
		w.AssertNothingMerged()
	})
}

func TestCI_RaisesQuestionAfterFiveFailedRepairs(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.ConfigureForge(func(o *fake.ForgeOptions) { o.CannotRerun = true })
		w.ConfigureCI(coretest.RequirePricesFile)
		pr := w.RunUntilPullRequest()
		w.SetAgent(job.Fixer, func(c *fake.Call) { c.Files["attempt.txt"] = fmt.Sprintln(c.Attempt) })

		w.Pickup(coretest.WithMerge).AssertExitCode(coretest.ExitWaiting).AssertOutput("still fails after 5 repairs", "drover answer 1 retry")

		w.AssertCallCount(job.Fixer, 5)
		w.AssertQuestion("1", job.AskCI)
		w.AssertNothingMerged()

		w.SetCheck(pr.Head, coretest.CICheckName, forge.CheckSuccess, "")
		w.Pickup(coretest.WithMerge).AssertExitCode(0)
		w.AssertFinalized("1")
	})
}

func TestCI_RepairLoopEndsWhenFixerChangesNothing(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.SetStatus(w.RunUntilPullRequest().Head, coretest.CICheckName, forge.CheckFailure, "the cart is empty")

		w.Run("1", coretest.WithMerge).AssertExitCode(coretest.ExitWaiting)

		w.AssertCallCount(job.Fixer, 1)
	})
}

func TestCI_PendingTimeoutQuestionClearsOnSuccess(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.Config.Merge.CITimeout.Duration = time.Minute
		pr := w.RunUntilPullRequest()
		w.SetCheck(pr.Head, coretest.CICheckName, forge.CheckPending, "")

		w.Run("1", coretest.WithMerge).AssertExitCode(coretest.ExitWaiting).AssertOutput("pending for more than 1m")
		w.AssertQuestion("1", job.AskCI)
		w.AssertCommentCount(1, 1, "merge.ci_timeout")

		w.SetCheck(pr.Head, coretest.CICheckName, forge.CheckSuccess, "")
		w.NewMachine().Pickup().AssertExitCode(0)

		w.AssertLabels("1", "in-review")
		w.AssertLabels(issue.FromNumber(pr.Number), "in-review")
		if w.RequireSinglePullRequest().Draft {
			t.Error("got a draft, expected a ready pull request")
		}
	})
}

func TestCI_WaitingJobReleasesSlotAndLease(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.Config.Parallel, w.Config.Pickup.Limit = 1, 1
		w.AddReadyIssues(2)
		w.SetCI(coretest.CICheckName, func(fake.CIRun) fake.CIResult {
			return fake.CIResult{State: forge.CheckSuccess, Duration: 2 * time.Minute}
		})

		pickup := w.Background().Pickup(coretest.WithMerge)
		w.WaitUntil("#2 is in review", func() bool { return w.GetIssue("2").HasLabel("in-review") })

		w.AssertNothingMerged()
		coretest.AssertContains(t, "the claim of #1", w.Objects.GetCommit(w.ReadRefs()["refs/drover/claims/1"]).Message, `"resting"`)
		pickup.AssertExitCode(0)
		w.AssertFinalized("1", "2")
	})
}

func TestCI_GracePeriodAppliesAfterFirstPassingCheck(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.SetCheck("main", coretest.CICheckName, forge.CheckSuccess, "")
		w.SetStatus(w.RunUntilPullRequest().Head, "licence", forge.CheckSuccess, "signed")

		run := w.Background().Run("1", coretest.WithMerge).WaitForOutput("more CI checks may still start")
		time.Sleep(w.Config.Merge.CIGrace.Duration / 2)
		w.AssertNothingMerged()

		run.AssertExitCode(0)
		w.AssertFinalized("1")
	})
}

func TestWatch_PollsBoardWhileJobAwaitsMerge(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.SetCheck(w.RunUntilPullRequest().Head, coretest.CICheckName, forge.CheckPending, "")
		w.Watch(coretest.WithMerge)
		time.Sleep(time.Minute)

		key := w.AddReadyIssue("Something new", "")
		time.Sleep(2 * w.Config.Pickup.PollInterval.Duration)

		w.AssertCalledFor(job.Implementer, "1", key)
	})
}
