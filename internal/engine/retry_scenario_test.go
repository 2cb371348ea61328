package engine_test

import (
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
)

var errLongRateLimit = errors.Join(forge.ErrUnavailable, forge.ErrRateLimited)

func TestWriteFault_DoesNotDuplicateWrite(t *testing.T) {
	for name, isApplied := range map[string]bool{"lost response": true, "lost request": false} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				key := w.AddReadyIssue("Paint it", "")
				w.SetAgent(job.Implementer, func(c *fake.Call) { c.Result.Status, c.Result.Summary = job.Blocked, "Which colour?" })
				for _, method := range []string{"UpdateIssueLabels", "CreateComment", "CreatePullRequest", "UpdatePullRequestLabels"} {
					w.InjectFault(fake.Fault{Method: method, Applied: isApplied})
				}

				w.Pickup().AssertExitCode(coretest.ExitWaiting)
				w.AssertCommentCount(key.Number(), 1, "Which colour?")
				w.AssertLabels(key, "in-progress", "needs-human")
				w.SetAgent(job.Implementer, (*fake.Call).WriteIssueFile)
				w.Answer(key, "retry").AssertExitCode(0)
				result := w.Pickup().AssertExitCode(0).Wait()

				coretest.AssertElements(t, "the printed URLs", result.PullRequestURLs, w.RequireSinglePullRequest().URL)
				w.AssertLabels(key, "in-review")
				w.AssertCallCount(job.Implementer, 2)
			})
		})
	}
}

func TestFailedStep_IsRetriedOnlyIfTransientAndLosesNoWork(t *testing.T) {
	for name, tc := range map[string]struct {
		err                  error
		expectedAttemptCount int
	}{
		"unavailable":     {forge.ErrUnavailable, 4},
		"long rate limit": {errLongRateLimit, 1},
		"permanent error": {errors.New("invalid title"), 1},
	} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				key := w.AddReadyIssue("Task", "")
				w.InjectFault(fake.Fault{Method: "CreatePullRequest", Times: -1, Err: tc.err})
				w.Pickup().AssertOutput(strings.Fields(tc.err.Error())[1])
				coretest.AssertElements(t, "the number of attempts", []int{len(w.ListRequests("CreatePullRequest"))}, tc.expectedAttemptCount)

				w.ClearFaults()
				if errors.Is(tc.err, forge.ErrUnavailable) {
					w.Pickup().AssertExitCode(0)
				} else {
					w.Run(key).AssertExitCode(0)
				}

				w.AssertPullRequestCount(1)
				w.AssertLabels(key, "in-review")
				w.AssertCallCount(job.Implementer, 1)
			})
		})
	}
}

func TestJob_DoesNotStartIfRelabelingFails(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Task", "")
		w.InjectFault(fake.Fault{Match: func(r fake.Request) bool { return r.IsWrite }, Times: -1, Err: errLongRateLimit})
		w.Pickup().AssertOutput(forge.ErrRateLimited.Error())
		coretest.AssertElements(t, "the number of calls", []int{len(w.ListCalls())}, 0)
		w.AssertLabels(key, coretest.ReadyLabel)

		w.ClearFaults()
		w.Pickup().AssertExitCode(0) // a forge error causes no backoff
		w.AssertLabels(key, "in-review")
	})
}

func TestRejectedPush_KeepsWorkForNextRun(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Task", "")
		w.InjectFault(fake.Fault{Method: "Push", Match: func(r fake.Request) bool { return len(r.Updates) > 1 }, Times: -1, Err: fmt.Errorf("%w: hook declined", git.ErrRejected)})
		w.Run(key).AssertExitCode(1).AssertOutput("hook declined")
		w.AssertPullRequestCount(0)

		w.ClearFaults()
		w.Run(key).AssertExitCode(0)

		w.AssertChangedFiles(w.RequireSinglePullRequest().Head, "issue-1.txt")
		w.AssertCallCount(job.Implementer, 1)
	})
}

func TestStoreFailure_AbortsJobBeforeNextCall(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Task", "")
		executeSQL := func(statement string) {
			db, err := sql.Open("sqlite", filepath.Join(w.StateDir, "drover.db"))
			if err == nil {
				_, err = db.Exec(statement)
				err = errors.Join(err, db.Close())
			}
			if err != nil {
				t.Error(err)
			}
		}
		executeSQL(`CREATE TRIGGER failure BEFORE UPDATE ON jobs WHEN EXISTS (SELECT 1 FROM calls WHERE role = 'implementer') BEGIN SELECT RAISE(ABORT, 'injected failure'); END`)
		w.Run(key).AssertExitCode(1).AssertOutput("injected failure")
		w.AssertCallCount(job.Reviewer, 0)

		executeSQL(`DROP TRIGGER failure`)
		w.Run(key).AssertExitCode(0)

		w.AssertCallCount(job.Implementer, 1)
	})
}
