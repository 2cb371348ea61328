package scheduler_test

import (
	"errors"
	"testing"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
)

func TestBoardReadFault_MarksNoIssueReady(t *testing.T) {
	for _, method := range []string{"ListOpenIssues", "ReadBlockers", "CheckWriteAccess", "Fetch"} {
		t.Run(method, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				w.SetIssueState(w.AddIssue(fake.Writer, "Blocker", ""), board.Closed)
				w.AddReadyIssue("Unblocked", "Blocked by #1")
				w.AddIssue(fake.UntrustedUser, "Task", "Part of #2", "type:bug")
				w.InjectFault(fake.Fault{Method: method, Times: -1})

				w.Pickup().AssertExitCode(1)
				w.DryRun(nil).AssertExitCode(1)

				coretest.AssertElements(t, "the number of writes", []int{len(w.ListWrites())}, 0)
			})
		})
	}
}

func TestRejectedClaim_FailsCycleBeforeAnyCall(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Task", "")
		w.InjectFault(fake.Fault{Method: "Push", Times: -1, Err: git.ErrRejected})

		w.Pickup().AssertExitCode(1).AssertOutput("cannot claim #1")

		w.AssertCallCount(job.Implementer, 0)
		w.AssertLabels(key, coretest.ReadyLabel)
	})
}

func TestStatus_ListsStoredJobsIfRemoteIsUnreachable(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.RunUntilPullRequest()
		w.InjectFault(fake.Fault{Method: "Fetch", Times: -1})

		w.AssertState("1", job.InReview)
	})
}

func TestWatch_DelaysRetryOfFailedStep(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Task", "")
		w.InjectFault(fake.Fault{Method: "CreatePullRequest", Err: errors.Join(forge.ErrUnavailable, forge.ErrRateLimited)})
		watch := w.Watch()

		time.Sleep(time.Minute - time.Second)
		coretest.AssertElements(t, "the number of attempts", []int{len(w.ListRequests("CreatePullRequest"))}, 1)
		time.Sleep(time.Minute)

		w.AssertLabels(key, "in-review")
		watch.Stop()
	})
}

func TestStopCommand_TakesEffectAfterFailedRead(t *testing.T) {
	commands := map[string]func(*coretest.Machine) *coretest.Process{
		"run":    func(m *coretest.Machine) *coretest.Process { return m.Run("1") },
		"pickup": func(m *coretest.Machine) *coretest.Process { return m.Pickup() },
	}
	for name, command := range commands {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				key := w.AddReadyIssue("Task", "")
				w.SetAgent(job.Implementer, func(c *fake.Call) {
					w.InjectFault(fake.Fault{Method: "ListComments"})
					w.AddComment(fake.Writer, key, "drover: stop")
					c.Sleep(3 * time.Minute)
					t.Error("the call was not canceled within 3 minutes of the stop command")
				})

				command(w.Machine).AssertOutput("cannot read the issue again")

				w.AssertState(key, job.Stopped)
			})
		})
	}
}

func TestDryRun_FailsIfJobCannotBeReconciled(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.RunUntilPullRequest()
		w.InjectFault(fake.Fault{Method: "GetPullRequestStatuses", Times: -1, Err: errors.New("access denied")})

		w.DryRun(nil).AssertExitCode(1).AssertOutput("#1 cannot be reconciled")
	})
}
