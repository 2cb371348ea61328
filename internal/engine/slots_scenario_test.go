package engine_test

import (
	"sync"
	"testing"
	"time"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/job"
)

// concurrencyGauge records the maximum number of concurrent runs.
type concurrencyGauge struct {
	mu              sync.Mutex
	count, maxCount int
}

func (g *concurrencyGauge) addRuns(delta int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.count += delta
	g.maxCount = max(g.maxCount, g.count)
}

// occupySlot counts program as running for duration.
func (g *concurrencyGauge) occupySlot(program *fake.Program, duration time.Duration) {
	g.addRuns(1)
	defer g.addRuns(-1)
	program.Sleep(duration)
}

func TestSlots_LimitCallsAndChecksAcrossJobs(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.Config.Parallel, w.Config.Workspace.MaxParallelChecks, w.Config.Pickup.Limit = 3, 2, 5
		var calls, checks concurrencyGauge
		for _, role := range []job.Role{job.Researcher, job.Implementer, job.Reviewer} {
			w.SetAgent(role, func(c *fake.Call) {
				calls.occupySlot(&c.Program, time.Second)
				c.WriteIssueFile()
			})
		}
		w.ConfigureMergeWithoutCI(func(c *fake.CheckRun) error {
			checks.occupySlot(&c.Program, 5*time.Second)
			return nil
		})
		w.AddReadyIssues(5)

		w.Pickup().AssertExitCode(0)

		w.AssertPullRequestCount(5)
		coretest.AssertElements(t, "the maximum numbers of concurrent calls and checks", []int{calls.maxCount, checks.maxCount}, 3, 2)
	})
}

func TestSlots_AreNotHeldByWaitingJob(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.Config.Parallel = 1
		w.AddReadyIssues(2)
		w.SetAgentForIssue(job.Implementer, "1", func(c *fake.Call) { c.Result.Status, c.Result.Summary = job.Blocked, "Which colour?" })

		w.Pickup().AssertExitCode(coretest.ExitWaiting)

		w.AssertQuestion("1", job.AskBlocked)
		w.AssertState("2", job.InReview)
	})
}

func TestInterruption_StartsNoCallThatWaitsForSlot(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.Config.Parallel = 1
		w.AddReadyIssues(2)
		w.SetAgent(job.Researcher, func(c *fake.Call) { c.WaitForCancellation() })
		pickup := w.Background().Pickup()
		time.Sleep(time.Second)

		pickup.Interrupt().Wait()

		coretest.AssertElements(t, "the number of calls", []int{len(w.ListCalls())}, 1)
		w.AssertState("1", job.Paused)
		w.AssertState("2", job.Paused)
	})
}
