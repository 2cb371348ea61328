package engine_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

// failFirstCallWith returns an agent whose first call ends with outage.
func failFirstCallWith(outage agent.Outage) fake.AgentFunc {
	return func(c *fake.Call) {
		if c.Files["prices.txt"] += fmt.Sprintln("half", c.Attempt); c.Attempt == 1 {
			c.Outage = &outage
		}
	}
}

func TestShortUsageLimit_IsAwaitedAndPreservesEdits(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Show prices", "")
		w.SetAgent(job.Implementer, failFirstCallWith(agent.Outage{Kind: agent.UsageLimit, RetryAfter: time.Second}))

		w.Pickup().AssertExitCode(0).AssertOutput("paused until", "1 job: 1 in review")

		coretest.AssertContains(t, "the file", w.ReadBranchFile(w.RequireSinglePullRequest().Head, "prices.txt"), "half 1\nhalf 2")
		w.AssertLabels(key, "in-review")
	})
}

func TestAuthOutage_FailsCycleButNotIssue(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Show prices", "")
		w.SetAgent(job.Reviewer, failFirstCallWith(agent.Outage{Kind: agent.Auth}))

		w.Pickup().AssertExitCode(1).AssertOutput("1 paused", "login")
		w.AssertLabels(key, "in-progress")

		w.Run(key).AssertExitCode(0)
		w.AssertLabels(key, "in-review")
		w.AssertCallCount(job.Implementer, 1)
	})
}

func TestLongUsageLimit_PausesCallsWithoutFailingIssues(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.Config.Parallel, w.Config.Pickup.Limit = 1, 2
		w.AddReadyIssues(3)
		w.SetAgent(job.Researcher, failFirstCallWith(agent.Outage{Kind: agent.UsageLimit, RetryAfter: 2 * time.Hour}))

		w.Pickup().AssertExitCode(0).AssertOutput("2 jobs: 2 paused", "usage limit")
		w.Pickup().AssertSkipped("paused until")

		w.AssertCallCount(job.Researcher, 1)
		for key, label := range map[issue.Key]string{"1": "in-progress", "2": "in-progress", "3": coretest.ReadyLabel} {
			w.AssertLabels(key, label)
		}
		w.SetAgent(job.Researcher, nil)
		w.Run("1").AssertExitCode(0)
		if attempt := w.AssertState("1", job.InReview).Attempt; attempt != 1 {
			t.Errorf("got attempt %d, expected the pause not to count as one", attempt)
		}
	})
}
