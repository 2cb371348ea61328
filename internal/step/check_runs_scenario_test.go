package step_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/job"
)

func TestChecks_RerunOnceOnBaseOnJobAndAtGate(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		var checkedTrees sync.Map
		failOncePerTree := func(c *fake.CheckRun) error {
			if _, wasChecked := checkedTrees.LoadOrStore(fmt.Sprint(c.Files), true); !wasChecked {
				return errors.New("error: the port is in use")
			}
			return nil
		}
		w.ConfigureMergeWithoutCI(failOncePerTree)
		flakyOnBranch := w.AddReadyIssue("Flaky on its branch", "")
		w.Pickup().AssertExitCode(0).AssertOutput("a check is flaky")
		coretest.AssertContains(t, "the first pull request", w.RequireSinglePullRequest().Body, "**Flaky:**")

		w.ConfigureMergeWithoutCI(nil)
		flakyAtGate := w.AddReadyIssue("Flaky at the gate", "")
		w.Run(flakyAtGate).AssertExitCode(0)
		coretest.AssertNotContains(t, "the second pull request", w.FindPullRequest(flakyAtGate).Body, "Flaky:")
		w.ConfigureMergeWithoutCI(failOncePerTree)
		w.CommitFiles("moved.txt", "moved\n")
		w.Pickup(coretest.WithMerge).AssertExitCode(0)

		w.AssertFinalized(flakyOnBranch, flakyAtGate)
		coretest.AssertContains(t, "the second pull request", w.FindPullRequest(flakyAtGate).Body, "**Flaky:**")
		w.AssertCallCount(job.Fixer, 0)
	})
}

func TestChecks_HoldNoAgentSlot(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.Config.Parallel = 1
		// The check of the first job ends only once the second job's implementer has had the only agent slot.
		w.ConfigureMergeWithoutCI(func(c *fake.CheckRun) error {
			if c.Job == "1" {
				c.SignalCheckpoint("checking")
				c.WaitForCheckpoint("implemented")
			}
			return nil
		})
		w.AddReadyIssue("First", "")
		pickup := w.Background().Pickup()
		w.WaitForCheckpoint("checking")
		w.SetAgent(job.Implementer, func(c *fake.Call) {
			c.WriteIssueFile()
			c.SignalCheckpoint("implemented")
		})

		w.AddReadyIssue("Second", "")

		pickup.AssertExitCode(0).AssertOutput("2 in review")
	})
}

func TestChecks_RaiseQuestionAfterTwoTimeouts(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(func(c *fake.CheckRun) error {
			c.TimedOut = true
			return coretest.RequirePricesFile(c)
		})
		key := w.AddReadyIssue("Hang", "")

		output := w.Run(key).AssertExitCode(coretest.ExitWaiting).AssertOutput("workspace.check_timeout").Output()

		if count := strings.Count(output, "timed out: rerunning the checks"); count != 1 {
			t.Errorf("got %d reruns, expected 1", count)
		}
		w.AssertQuestion(key, job.AskBlocked)
		w.AssertCallCount(job.Fixer, 0)
	})
}

func TestChecks_FailureThatFixerLeavesUnchangedRaisesQuestion(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(coretest.RequirePricesFile)
		key := w.AddReadyIssue("Refactor", "")

		w.Pickup(coretest.WithMerge).AssertExitCode(coretest.ExitWaiting)

		coretest.AssertContains(t, "the question", w.AssertQuestion(key, job.AskBlocked).Text, "the checks fail, and it changed no file")
		w.AssertCallCount(job.Fixer, 1)
		w.AssertNothingMerged()
	})
}

func TestSetup_OutputStaysOutOfClaim(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		const privateHost = "internal-registry.example"
		w.Config.Workspace.Setup = "install"
		w.SetCommand("install", func(*fake.CheckRun) error { return errors.New("cannot reach " + privateHost) })
		key := w.AddReadyIssue("Task", "")

		w.Run(key).AssertExitCode(1).AssertOutput(privateHost)

		published := fmt.Sprint(w.ListCommits(w.ReadRefs()["refs/drover/claims/1"]), w.ReadComments(key))
		coretest.AssertContains(t, "the claim and the comments", published, "workspace.setup fails")
		coretest.AssertNotContains(t, "the claim and the comments", published, privateHost)
	})
}

func TestPreflight_FindsMissingLinterOrTestRunnerBeforeAnyCall(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.SetCommand("absent", func(*fake.CheckRun) error { return errors.New("sh: 1: absent: not found\n[exit status 127]") })
		w.Config.Workspace.Lint = "absent"
		key := w.AddReadyIssue("Task", "")
		const expected = "workspace.lint needs `absent`, which is not installed"
		w.Pickup().AssertExitCode(1).AssertOutput(expected)
		w.Run(key).AssertExitCode(1).AssertOutput(expected)

		w.Config.Workspace.Lint, w.Config.Workspace.Checks = "", []string{"absent"}
		w.Run(key).AssertExitCode(1).AssertOutput("workspace.checks needs `absent`")

		w.AssertLabels(key, coretest.ReadyLabel)
		if calls := w.ListCalls(); len(calls) > 0 {
			t.Errorf("got %d agent calls, expected none", len(calls))
		}
	})
}
