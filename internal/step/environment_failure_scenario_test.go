package step_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/runner"
)

const refusedHostAddress = "packages.test:81"

func failWithRefusedHost(c *fake.CheckRun) error {
	c.RefusedHosts = []string{refusedHostAddress}
	return errors.New("[exit status 22]")
}

func TestRefusedHost_NeededByCheckRaisesQuestionWithoutFixerCall(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(func(c *fake.CheckRun) error {
			if c.Files.HasFile("issue-1.txt") {
				return failWithRefusedHost(c)
			}
			return nil
		})
		key := w.AddReadyIssue("Needs a host", "")

		w.Run(key).AssertExitCode(coretest.ExitWaiting)
		coretest.AssertContains(t, "the question", w.AssertQuestion(key, job.AskBlocked).Text, refusedHostAddress, "sandbox.allow_hosts")

		w.SetCommand("check", nil)
		w.Answer(key, "skip").AssertExitCode(0)
		w.Run(key).AssertExitCode(0)
		w.AssertState(key, job.InReview)
		w.AssertCallCount(job.Fixer, 0)
	})
}

func TestRefusedHost_AlsoRefusedOnPassingBaseDoesNotSuppressFixerCall(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(func(c *fake.CheckRun) error {
			if err := failWithRefusedHost(c); c.Files.HasFile("broken") {
				return err
			}
			return nil
		})
		w.SetAgent(job.Implementer, fake.WriteFiles("work", "1\n", "broken", "1\n"))
		w.SetAgent(job.Fixer, func(c *fake.Call) { delete(c.Files, "broken") })

		w.Run(w.AddReadyIssue("Breaks the check", "")).AssertExitCode(0).AssertOutput(refusedHostAddress, "sandbox.allow_hosts")

		w.AssertCallCount(job.Fixer, 1)
		coretest.AssertContains(t, "the pull request", w.RequireSinglePullRequest().Body, refusedHostAddress, "sandbox.allow_hosts")
	})
}

func TestRefusedHost_OnBaseStartsNoBaseFix(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(failWithRefusedHost)
		key := w.AddReadyIssue("Task", "")

		w.Pickup(coretest.WithBaseFix).AssertExitCode(0).AssertOutput(refusedHostAddress, "no base fix")
		w.AssertCallCount(job.Implementer, 0)

		w.SetCommand("check", nil)
		w.Run(key).AssertExitCode(0)
	})
}

func TestServiceFailure_PausesJobAndStartsNoBaseFix(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		failService := func(c *fake.CheckRun) error {
			c.ServiceFailure = "the service db failed: exit status 3"
			return nil
		}
		w.Config.Pickup.Backoff.Duration = time.Millisecond
		w.ConfigureMergeWithoutCI(failService)
		key := w.AddReadyIssue("Task", "")
		w.Pickup(coretest.WithBaseFix).AssertOutput("the service db failed")
		w.AssertCallCount(job.Implementer, 0)

		w.SetCommand("check", nil)
		w.SetAgent(job.Implementer, func(c *fake.Call) {
			c.WriteIssueFile()
			w.SetCommand("check", failService)
		})
		w.Run(key)
		w.AssertState(key, job.Paused)

		w.SetCommand("check", nil)
		w.Run(key).AssertExitCode(0)
		w.AssertState(key, job.InReview)
		w.AssertCallCount(job.Implementer, 1)
		w.AssertCallCount(job.Fixer, 0)
	})
}

func TestSetupFailure_OnBaseMakesNoAgentCall(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.Config.Workspace.Setup = "install"
		w.SetCommand("install", func(*fake.CheckRun) error { return errors.New("no such package") })
		w.Run(w.AddReadyIssue("Task", "")).AssertExitCode(coretest.ExitFailure).AssertOutput("setup", "no such package")
		w.AssertCallCount(job.Implementer, 0)
	})
}

func TestSetupFailure_AfterBaseCheckPausesJob(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.Config.Workspace.Setup, w.Config.Pickup.MaxIssues = "install", 1
		issues := w.AddReadyIssues(2)
		w.SetAgent(job.Researcher, func(*fake.Call) {
			w.SetCommand("install", func(*fake.CheckRun) error { return errors.New("no registry") })
		})

		w.Pickup().AssertExitCode(coretest.ExitFailure).AssertOutput("1 paused", "no registry")

		w.AssertLabels(issues[0], "in-progress")
		w.AssertLabels(issues[1], coretest.ReadyLabel)
		w.SetCommand("install", nil)
		w.Run(issues[0]).AssertExitCode(0)
		w.AssertCallCount(job.Researcher, 1)
	})
}

func TestAdapterReply_DeterminesStateAndExitCode(t *testing.T) {
	for name, c := range map[string]struct {
		run      fake.AgentFunc
		exitCode int
		output   string
		state    job.State
	}{
		"rejected key": {func(c *fake.Call) { c.Outage = &agent.Outage{Kind: agent.Auth} }, coretest.ExitFailure, "login", job.Paused},
		"usage limit":  {func(c *fake.Call) { c.Outage = &agent.Outage{Kind: agent.UsageLimit, RetryAfter: 3 * time.Hour} }, 0, "usage limit", job.Paused},
		"no result":    {func(c *fake.Call) { c.Failure = "no result" }, coretest.ExitFailure, "no result", job.Failed},
		"budget stop":  {func(c *fake.Call) { c.Failure = "over budget"; c.AddCost(c.BudgetUSD) }, coretest.ExitWaiting, "budget", job.Waiting},
	} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
				key := w.AddReadyIssue("Task", "")
				w.SetAgent(job.Implementer, c.run)
				w.Pickup().AssertExitCode(c.exitCode).AssertOutput(c.output)
				w.AssertState(key, c.state)
			})
		})
	}
}

func TestRemoteCall_IsCanceledWhenAnotherTaskExhaustsBudget(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		epic, endless, costly := w.AddReadyIssue("Epic", ""), w.AddIssue(fake.Writer, "Endless", ""), w.AddIssue(fake.Writer, "Costly", "")
		w.SetParent(endless, epic)
		w.SetParent(costly, epic)
		w.SetAgentForIssue(job.Implementer, endless, func(c *fake.Call) {
			c.SignalCheckpoint("started")
			c.WaitForCancellation()
		})
		w.SetAgentForIssue(job.Implementer, costly, func(c *fake.Call) {
			c.WaitForCheckpoint("started")
			c.WriteIssueFile()
			c.AddCost(30)
		})

		w.Run(epic).AssertExitCode(coretest.ExitWaiting)

		w.AssertQuestion(epic, job.AskBudget)
		if cost := w.GetJobStatus(epic).Record.Usage.USD; cost != 30 {
			t.Errorf("got the cost $%v, expected $30", cost)
		}
	})
}

func TestUnavailableFleet_PausesJob(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Task", "")
		w.SetSendError(fmt.Errorf("%w: cannot reach the engine", runner.ErrNoRunner))

		w.Run(key).AssertExitCode(coretest.ExitFailure).AssertOutput("cannot reach the engine")

		w.AssertState(key, job.Paused)
		w.AssertLabels(key, "in-progress")
	})
}

func TestTransientErrors_DuringMergeRepeatNoCall(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(nil)
		key := w.AddReadyIssue("Task", "")
		w.InjectFault(fake.Fault{Method: "CreatePullRequest"})
		mergeCount := 0 // the first request to merge fails, and so does the next fetch
		w.InjectFault(fake.Fault{Method: "MergePullRequest", Match: func(fake.Request) bool { mergeCount++; return true }})
		w.InjectFault(fake.Fault{Method: "Fetch", Match: func(fake.Request) bool { return mergeCount == 1 }})

		w.Run(key, coretest.WithMerge).AssertExitCode(0)

		if count := len(w.ListRequests("CreatePullRequest", "MergePullRequest")); count != 4 {
			t.Errorf("got %d requests to create and merge the pull request, expected 2 of each", count)
		}
		w.AssertBranchFiles("main", "README.md", "issue-1.txt")
		w.AssertFinalized(key)
		w.AssertCallCount(job.Implementer, 1)
	})
}
