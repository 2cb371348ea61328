package scheduler_test

import (
	"testing"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/job"
)

const clockJump = 365 * 24 * time.Hour

func TestClockJump_DoesNotExtendPauseOrBackoff(t *testing.T) {
	pause := func(c *fake.Call) { c.Outage = &agent.Outage{Kind: agent.UsageLimit, RetryAfter: 2 * time.Hour} }
	for name, tc := range map[string]struct {
		firstCall fake.AgentFunc
		offset    time.Duration
	}{"backward in a pause": {pause, clockJump}, "backward in a backoff": {failBeforeEditing, clockJump}, "forward in a pause": {pause, -clockJump}} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
				key := w.AddReadyIssue("Task", "")
				w.SetAgent(job.Implementer, tc.firstCall)
				w.Pickup()
				w.SetAgent(job.Implementer, (*fake.Call).WriteIssueFile)
				w.Pickup().AssertSkipped("")

				w.ShiftClaimTimestamps(key, tc.offset)
				w.Pickup().AssertExitCode(0)

				w.AssertState(key, job.InReview)
			})
		})
	}
}

func TestClockJump_DoesNotExtendCIWait(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(nil)
		w.RunUntilPullRequest()

		w.ShiftClaimTimestamps("1", clockJump)
		w.Pickup(coretest.WithMerge).AssertExitCode(0)

		w.AssertFinalized("1")
	})
}

func TestFutureLease_IsReportedWithRecoveryCommands(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Task", "")
		w.SetAgent(job.Reviewer, hangOnFirstAttempt)
		pickup := w.Background().Pickup()
		w.WaitUntil("the branch is pushed", func() bool { return w.ResolveBranch("drover/1-task") != "" })
		w.WaitForCheckpoint("started")
		pickup.Crash()
		w.ShiftClaimTimestamps(key, clockJump)
		other := w.NewMachine()
		const expectedFix = "`drover stop 1` and then `drover run 1`"

		other.Pickup().AssertExitCode(1).AssertOutput("clock", expectedFix)
		other.Run(key).AssertExitCode(1).AssertOutput(expectedFix)
		other.Stop(key).AssertExitCode(0)
		other.Run(key).AssertExitCode(0)

		w.AssertChangedFiles(w.RequireSinglePullRequest().Head, "issue-1.txt")
		w.AssertLabels(key, "in-review")
		w.AssertCallCount(job.Implementer, 1)
	})
}

func TestDailyBudget_PausesJobUntilNextDay(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.Config.Budget.PerDay = 1
		key := w.AddReadyIssue("Task", "")
		w.SetAgent(job.Implementer, func(c *fake.Call) {
			if c.WriteIssueFile(); c.Attempt == 1 {
				c.AddCost(2)
			}
		})
		w.Pickup().AssertExitCode(0)
		w.AssertState(key, job.Paused)

		time.Sleep(24 * time.Hour)
		w.Pickup().AssertExitCode(0)

		w.AssertState(key, job.InReview)
	})
}
