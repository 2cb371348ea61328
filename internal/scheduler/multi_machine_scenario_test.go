package scheduler_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/job"
)

func TestPickup_ThreeMachinesShareOneBoard(t *testing.T) {
	for name, isAtomic := range map[string]bool{"atomic pushes": true, "sequential pushes": false} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				if !isAtomic {
					w.DisableAtomicPush()
				}
				issues := w.AddReadyIssues(10)
				w.Config.Parallel = 10 // only pickup.limit restricts the calls
				var mu sync.Mutex
				var activeCount, maxActiveCount int
				addActive := func(delta int) {
					mu.Lock()
					defer mu.Unlock()
					activeCount += delta
					maxActiveCount = max(maxActiveCount, activeCount)
				}
				w.SetAgent(job.Implementer, func(c *fake.Call) {
					addActive(1)
					defer addActive(-1)
					c.Sleep(20 * time.Second)
					c.WriteIssueFile()
				})

				w.Intercept(func(_ context.Context, request fake.Request, apply func() error) error {
					if request.Method == "ListOpenIssues" {
						<-w.GetCheckpoint("all started")
					}
					return apply()
				})
				pickups := []*coretest.Process{w.Background().Pickup(), w.NewMachine().Background().Pickup(), w.NewMachine().Background().Pickup()}
				time.Sleep(time.Second)
				w.SignalCheckpoint("all started")
				urlCount := 0
				for _, pickup := range pickups {
					urlCount += len(pickup.AssertExitCode(0).Wait().PullRequestURLs)
				}

				w.AssertCalledFor(job.Implementer, issues...)
				w.AssertPullRequestCount(10)
				coretest.AssertElements(t, "the numbers of printed URLs and of concurrent jobs", []int{urlCount, maxActiveCount}, 10, 3)
			})
		})
	}
}

func TestPickupLimit_CountsJobsOnOtherMachines(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.Config.Pickup.Limit = 1
		w.AddReadyIssues(2)
		w.SetAgent(job.Implementer, implementAfterResume)
		first, other := w.Background().Pickup(), w.NewMachine()
		w.WaitForCheckpoint("started")

		other.Pickup().AssertSkipped("pickup.limit")
		other.Run("1").AssertExitCode(0)
		other.AssertBoardReason("1", board.ReasonClaimed)

		w.SignalCheckpoint("resume")
		first.AssertExitCode(0)
		w.AssertCalledFor(job.Implementer, "1", "2")
	})
}

func TestPickupLimit_UndoesClaimThatExceedsIt(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.Config.Pickup.Limit = 1
		w.AddReadyIssues(2)
		w.SetAgent(job.Implementer, implementAfterResume)
		other := w.NewMachine()
		// The other machine claims #2 after the cycle has counted the jobs.
		w.BeforeNext("Push", func() {
			other.Background().Run("2")
			<-w.GetCheckpoint("started")
		})

		w.Pickup().AssertSkipped("pickup.limit")

		w.AssertCalledFor(job.Implementer, "2")
		w.AssertLabels("1", coretest.ReadyLabel)
		coretest.AssertElements(t, "the claims", w.ListRefs("refs/drover/"), "refs/drover/claims/2")
	})
}

func TestDeadProcessClaim_IsReclaimedImmediatelyOnlyOnSameMachine(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Orphaned", "")
		w.SetAgent(job.Researcher, hangOnFirstAttempt)
		pickup := w.Background().Pickup()
		w.WaitForCheckpoint("started")
		pickup.Crash()

		w.NewMachine().Pickup().AssertSkipped("")
		w.Pickup().AssertExitCode(0)

		w.AssertState(key, job.InReview)
	})
}

func TestStop_HaltsJobUntilNextRun(t *testing.T) {
	for name, isLocal := range map[string]bool{"same machine": true, "another machine": false} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
				w.Config.Pickup.LeaseDuration.Duration = time.Minute
				key, stopper := w.AddReadyIssue("Slow", ""), w.Machine
				if !isLocal {
					stopper = w.NewMachine()
				}
				w.SetAgent(job.Reviewer, hangOnFirstAttempt)
				pickup := w.Background().Pickup()
				w.WaitForCheckpoint("started")

				stopper.Stop(key).AssertExitCode(0)
				pickup.Wait()
				pickup.AssertOutput("stopped")
				w.AssertState(key, job.Stopped)
				w.Pickup().AssertSkipped("")

				w.Run(key).AssertExitCode(0)
				w.AssertCallCount(job.Implementer, 1)
				w.ConfigureMergeWithoutCI(nil)
				stopper.Stop(key).AssertExitCode(0)
				w.Pickup(coretest.WithMerge).AssertExitCode(0)
				w.Merge(key).AssertExitCode(1).AssertOutput("drover run 1")
				w.AssertState(key, job.Stopped)
			})
		})
	}
}

func TestStop_FromAnotherMachinePreservesWorkAndCost(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Slow", "")
		w.SetAgent(job.Implementer, func(c *fake.Call) {
			implementAfterResume(c)
			c.AddCost(4)
		})
		run := w.Background().Run(key)
		w.WaitForCheckpoint("started")

		w.NewMachine().Stop(key).AssertExitCode(0)
		w.SignalCheckpoint("resume")
		run.Wait()
		w.AssertState(key, job.Stopped)
		w.Run(key).AssertExitCode(0)

		w.AssertCallCount(job.Implementer, 1)
		coretest.AssertElements(t, "the cost", []float64{w.AssertState(key, job.InReview).TotalUsage().USD}, 4)
	})
}

func TestStop_FailsIfLocalProcessDoesNotRespond(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Slow", "")
		w.SetAgent(job.Implementer, hangOnFirstAttempt)
		run := w.Background().Run(key)
		w.WaitForCheckpoint("started")
		run.Suspend()

		w.Stop(key).AssertExitCode(1).AssertOutput("does not respond")
	})
}

func TestRelease_ClosesPullRequestButRejectsRunningJob(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Slow", "", "area:shop")
		w.Stop(key).AssertExitCode(1).AssertOutput("has no job")
		w.Release("99").AssertExitCode(1).AssertOutput("no issue #99")
		w.SetAgent(job.Implementer, implementAfterResume)
		pickup := w.Background().Pickup()
		w.WaitForCheckpoint("started")
		w.NewMachine().Release(key).AssertExitCode(1).AssertOutput("drover stop 1")
		w.SignalCheckpoint("resume")
		pickup.AssertExitCode(0)

		w.Release(key).AssertExitCode(0)

		w.AssertLabels(key, "area:shop", coretest.ReadyLabel)
		w.AssertBoardReason(key, "")
		coretest.AssertElements(t, "the state of the pull request", []board.PullRequestState{w.RequireSinglePullRequest().State}, board.PullRequestClosed)
	})
}

func TestRelease_IgnoresBranchesOfIssueWithoutClaim(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Task", "")
		w.SetBranch("drover/1-task", "main")
		w.AssertBoardReason(key, board.ReasonStarted)

		w.Release(key).AssertExitCode(0)
		w.Pickup().AssertExitCode(0)

		coretest.AssertElements(t, "the branch", []string{w.RequireSinglePullRequest().Head}, "drover/1-task-2")
	})
}
