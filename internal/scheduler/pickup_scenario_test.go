package scheduler_test

import (
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

// failBeforeEditing is an implementer that fails before it changes any file.
func failBeforeEditing(c *fake.Call) { c.Failure = "cannot start" }

// askOnFirstAttempt is an implementer whose first call reports that it is blocked.
func askOnFirstAttempt(c *fake.Call) {
	if c.Attempt == 1 {
		c.Result.Status, c.Result.Summary = job.Blocked, "Which colour?"
		return
	}
	c.WriteIssueFile()
}

// implementAfterResume is an implementer that signals the checkpoint "started" and waits for the checkpoint "resume".
func implementAfterResume(c *fake.Call) {
	c.SignalCheckpoint("started")
	c.WaitForCheckpoint("resume")
	c.WriteIssueFile()
}

// hangOnFirstAttempt is an agent whose first call signals the checkpoint "started" and never finishes.
func hangOnFirstAttempt(c *fake.Call) {
	if c.Attempt == 1 {
		c.SignalCheckpoint("started")
		c.WaitForCancellation()
	}
}

// assertIdleCycle runs a cycle on m, and asserts that it skips exactly one issue, for reason, and runs no job.
func assertIdleCycle(t *testing.T, m *coretest.Machine, reason board.IneligibleReason) board.Ineligibility {
	t.Helper()
	skipped := m.Pickup().AssertSkipped("").Wait().Report.SkippedIssues
	if len(skipped) != 1 || skipped[0].Reason != reason {
		t.Fatalf("got the skipped issues %+v, expected one with the reason %q", skipped, reason)
	}
	return skipped[0]
}

func TestPickup_StartsIssueOnceItsBlockerIsMerged(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureForge(func(o *fake.ForgeOptions) { o.KeepsIssuesOpen = true })
		first, second := w.AddReadyIssue("First", ""), w.AddReadyIssue("Second", "Blocked by #1")

		result := w.Pickup().AssertExitCode(0).Wait()
		pr := w.RequireSinglePullRequest()
		coretest.AssertElements(t, "the printed URLs", result.PullRequestURLs, pr.URL)
		coretest.AssertContains(t, "the detail", assertIdleCycle(t, w.Machine, board.ReasonBlocked).Detail, "#1 is in review", "--stack would start on #1")

		w.MergePullRequest(pr.Number)
		report := w.Pickup().AssertExitCode(0).Wait().Report

		coretest.AssertElements(t, "the merged jobs and the jobs in review", []int{report.CountJobs(job.Merged), report.CountJobs(job.InReview)}, 1, 1)
		coretest.AssertElements(t, "the state of the merged issue", []board.State{w.GetIssue(first).State}, board.Closed)
		w.AssertLabels(first)
		w.AssertLabels(second, "in-review")
		coretest.AssertElements(t, "the claims", w.ListRefs("refs/drover/"), "refs/drover/claims/2")
	})
}

func TestPickup_EscalatesIssueAfterThreeFailedAttempts(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.Config.Pickup.Backoff.Duration, w.Config.Pickup.Limit = 0, 1
		w.AddReadyIssues(3)
		w.SetAgentForIssue(job.Implementer, "1", failBeforeEditing)

		w.Pickup().AssertExitCode(1).AssertOutput("2 in review, 1 failed")
		w.AssertPullRequestCount(2)
		w.NewMachine().Pickup().AssertExitCode(1)
		w.AssertLabels("1", coretest.ReadyLabel)

		w.Pickup().AssertExitCode(1)
		w.AssertLabels("1", coretest.ReadyLabel, "needs-human")
		w.AssertCommentCount(1, 1, "cannot start")
		assertIdleCycle(t, w.Machine, board.ReasonHoldLabel)
	})
}

func TestBackoff_DoublesUntilRelease(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.Config.Pickup.Backoff.Duration = 100 * time.Minute
		key := w.AddReadyIssue("Broken", "")
		w.SetAgent(job.Implementer, failBeforeEditing)
		assertBackoff := func(expected string) {
			t.Helper()
			coretest.AssertContains(t, "the detail", assertIdleCycle(t, w.Machine, board.ReasonBackoff).Detail, expected)
		}
		w.Pickup().AssertExitCode(1)
		assertBackoff("in 1h")
		w.Run(key).AssertExitCode(1).AssertOutput("(backoff)")
		assertBackoff("in 3h")

		w.Release(key).AssertExitCode(0)
		w.AssertBoardReason(key, "")
		w.Pickup().AssertExitCode(1)
		w.AssertLabels(key, coretest.ReadyLabel)
		assertBackoff("in 1h")
	})
}

func TestPickup_CleansUpClosedIssues(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		inReview, failed := w.AddReadyIssue("In review", ""), w.AddReadyIssue("Failed", "")
		w.SetAgentForIssue(job.Implementer, failed, failBeforeEditing)
		w.Pickup().AssertExitCode(1)
		manual := w.AddIssue(fake.Writer, "Done manually", "", "In-Progress", "area:shop")
		for _, key := range []issue.Key{inReview, failed, manual} {
			w.SetIssueState(key, board.Closed)
		}

		w.NewMachine().Pickup().AssertExitCode(0)

		w.AssertLabels(inReview)
		w.AssertLabels(failed)
		w.AssertLabels(manual, "area:shop")
		coretest.AssertElements(t, "the claims", w.ListRefs("refs/drover/"))
		w.Pickup().AssertSkipped("")
		w.AssertState(inReview, job.Abandoned)
	})
}

func TestPickup_StartsReleasedIssueOnNewBranch(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		old := w.RunUntilPullRequest()
		w.ClosePullRequest(old.Number)
		w.Pickup().AssertExitCode(0)
		w.AssertState("1", job.Abandoned)
		w.AssertLabels("1")
		w.AddLabel(1, coretest.ReadyLabel)
		coretest.AssertContains(t, "the detail", assertIdleCycle(t, w.Machine, board.ReasonStarted).Detail, "drover release 1")

		w.NewMachine().Release("1").AssertExitCode(0)
		w.Pickup().AssertExitCode(0)

		if actual := w.AssertPullRequestCount(2)[1].Head; actual == old.Head || w.ResolveBranch(old.Head) == "" {
			t.Errorf("got the job's branch %s and the refs %q, expected a new branch next to %s", actual, w.ListRefs(""), old.Head)
		}
	})
}

func TestPickup_StopsStartingJobsAtLimits(t *testing.T) {
	for key, tc := range map[string]struct {
		configure      func(w *coretest.Fixture)
		exitCode       int
		outlastsACycle bool
	}{
		"pickup.max_open":   {func(w *coretest.Fixture) { w.Config.Pickup.MaxOpen = 2 }, 0, true},
		"pickup.max_issues": {func(w *coretest.Fixture) { w.Config.Pickup.MaxIssues = 2 }, 0, false},
		"pickup.max_failures": {func(w *coretest.Fixture) {
			w.Config.Pickup.MaxFailures = 2
			w.SetAgent(job.Implementer, failBeforeEditing)
		}, 1, false},
		"budget.per_day": {func(w *coretest.Fixture) {
			w.Config.Budget.PerDay = 1
			w.SetAgent(job.Implementer, func(c *fake.Call) {
				c.WriteIssueFile()
				c.AddCost(0.6)
			})
		}, 0, true},
	} {
		t.Run(key, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				w.Config.Pickup.Limit = 1
				tc.configure(w)
				w.AddReadyIssues(3)

				coretest.AssertContains(t, "the stop reason", w.Pickup().AssertExitCode(tc.exitCode).Wait().Report.StopReason, key)
				coretest.AssertElements(t, "the issues of the first cycle", slices.Compact(w.ListCalledIssues(job.Implementer)), "1", "2")
				w.AssertLabels("3", coretest.ReadyLabel)

				if tc.outlastsACycle {
					w.Pickup().AssertSkipped(key)
					return
				}
				w.Pickup().AssertExitCode(tc.exitCode)
				coretest.AssertElements(t, "the issues of both cycles", slices.Compact(w.ListCalledIssues(job.Implementer)), "1", "2", "3")
			})
		})
	}
}

func TestPickup_StartsNoIssueDuringUsageLimit(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.Config.Pickup.Limit = 1
		w.AddReadyIssues(2)
		w.SetAgent(job.Implementer, func(c *fake.Call) { c.Outage = &agent.Outage{Kind: agent.UsageLimit, RetryAfter: time.Hour} })
		w.Pickup().AssertExitCode(0)
		w.Pickup().AssertSkipped("paused until")
		w.AssertCalledFor(job.Implementer, "1")

		w.SetAgent(job.Implementer, (*fake.Call).WriteIssueFile)
		time.Sleep(time.Hour)
		w.Pickup().AssertExitCode(0)

		w.AssertPullRequestCount(2)
	})
}

func TestPickup_StartsOnlyConfirmedIssues(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.Config.Pickup.SettleDelay.Duration = time.Hour // a confirmation replaces the delay
		w.AddReadyIssues(2)
		w.Pickup(coretest.WithConfirmation(func([]issue.Key) []issue.Key { return nil })).AssertSkipped("not confirmed")

		var offered []issue.Key
		w.Pickup(coretest.WithConfirmation(func(issues []issue.Key) []issue.Key {
			offered = append(offered, issues...)
			return []issue.Key{"2"}
		})).AssertExitCode(0)

		coretest.AssertElements(t, "the offered issues", offered, "1", "2")
		w.AssertCalledFor(job.Implementer, "2")
	})
}

func TestFailingBase_SkipsCycleWithoutFailingIssues(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(func(c *fake.CheckRun) error {
			if !c.Files.ContainsText("work on") && !c.Files.HasFile("fixed") {
				return errors.New("error: not fixed")
			}
			return nil
		})
		assertBaseCheckCount := func(expected int) {
			t.Helper()
			runs := slices.DeleteFunc(w.ListCheckRuns(), func(run fake.CheckInput) bool { return run.Files.ContainsText("work on") })
			coretest.AssertElements(t, "the number of base checks", []int{len(runs)}, expected)
		}
		w.AddReadyIssues(3)

		for _, expected := range []bool{true, false} {
			report := w.Pickup().AssertSkipped("on the base branch main").Wait().Report
			coretest.AssertElements(t, "BaseStartedFailing", []bool{report.BaseStartedFailing}, expected)
		}
		assertBaseCheckCount(4) // each cycle runs the failing check and retries it once
		w.AssertCallCount(job.Implementer, 0)
		w.AssertBoardReason("1", "")
		w.Run("1").AssertExitCode(0).AssertOutput("on the base branch main")

		w.CommitFiles("fixed", "")
		w.Pickup(coretest.WithMaxIssues(1)).AssertExitCode(0)
		w.EditBranch("main", "Keep the tree", func(fake.Files) {})
		w.Pickup().AssertExitCode(0)
		assertBaseCheckCount(7) // `run` also checked the failing base, and the fixed tree is checked once
		w.AssertPullRequestCount(3)
	})
}

func TestPickup_SkipsIssueChangedDuringBaseCheck(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Withdrawn", "")
		w.ConfigureMergeWithoutCI(func(*fake.CheckRun) error {
			w.RemoveLabel(key.Number(), coretest.ReadyLabel)
			return nil
		})

		w.Pickup().AssertExitCode(0)

		w.AssertCallCount(job.Implementer, 0)
	})
}

func TestPickup_UnreadableJobDoesNotBlockOthers(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		waiting := w.AddReadyIssue("Waiting", "")
		w.SetAgentForIssue(job.Implementer, waiting, askOnFirstAttempt)
		w.Run(waiting).AssertExitCode(coretest.ExitWaiting)
		w.InjectFault(fake.Fault{Method: "ListComments", Match: func(r fake.Request) bool { return r.Key == waiting }, Times: -1, Err: errors.New("invalid UTF-8")})
		next := w.AddReadyIssue("Next", "")

		jobErrors := w.Pickup().AssertExitCode(1).Wait().Report.JobErrors

		if len(jobErrors) != 1 || !strings.Contains(jobErrors[0], "invalid UTF-8") {
			t.Errorf("got the job errors %q, expected the injected error once", jobErrors)
		}
		w.AssertLabels(waiting, "in-progress", "needs-human")
		w.AssertLabels(next, "in-review")
	})
}

func TestConflictingRef_FailsCommandBeforeAnyCall(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Greet the customer", "")
		w.SetBranch("drover", "main")
		const expectedFix = "git push origin --delete drover"

		w.Run(key).AssertExitCode(1).AssertOutput(expectedFix)
		w.Pickup().AssertExitCode(1).AssertOutput(expectedFix)

		w.AssertCallCount(job.Implementer, 0)
		w.AssertLabels(key, coretest.ReadyLabel)
	})
}

func TestDryRun_ListsJobsUpToLimitsAndWritesNothing(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.RunUntilPullRequest()
		answered := w.AddReadyIssue("Answered", "")
		w.SetAgent(job.Implementer, askOnFirstAttempt)
		w.Run(answered).AssertExitCode(coretest.ExitWaiting)
		w.Answer(answered, "retry").AssertExitCode(0)
		ready := w.AddReadyIssues(3)
		callCount := len(w.ListCalls())
		w.ResetRequests()
		assertPreview := func(p *coretest.Process, expectedNote string, expectedIssues ...issue.Key) {
			t.Helper()
			result := p.AssertExitCode(0).Wait()
			var actual []issue.Key
			for _, record := range result.Jobs {
				actual = append(actual, record.Issue)
			}
			coretest.AssertElements(t, "the previewed jobs", actual, expectedIssues...)
			coretest.AssertContains(t, "the note", result.SkipReason, expectedNote)
		}

		assertPreview(w.DryRun(nil), "", answered, ready[0], ready[1], ready[2])
		assertPreview(w.DryRun(nil, coretest.WithMaxBatch(2)), "", answered, ready[0], ready[2])
		assertPreview(w.DryRun(nil, coretest.WithMaxIssues(1)), "pickup.max_issues", answered, ready[0])
		assertPreview(w.DryRun(nil, coretest.WithStack), "may follow", answered, ready[0], ready[1], ready[2])
		assertPreview(w.DryRun(ready[1:]), "", ready[1])
		assertPreview(w.DryRun([]issue.Key{"1"}), "in review")
		w.Config.Pickup.MaxOpen = 4
		assertPreview(w.DryRun(nil), "pickup.max_open", answered, ready[0], ready[1])
		w.DryRun([]issue.Key{"99"}).AssertExitCode(1).AssertOutput("#99")

		coretest.AssertElements(t, "the numbers of writes and of calls", []int{len(w.ListWrites()), len(w.ListCalls())}, 0, callCount)
	})
}

func TestPickup_AppliesJobLimitToResumedJobs(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		keys := w.AddReadyIssues(3)
		for _, key := range keys {
			w.Run(key, coretest.WithPrepare).AssertExitCode(0)
		}
		w.Config.Pickup.Limit = 1
		var activeCount atomic.Int32
		w.SetAgent(job.Implementer, func(c *fake.Call) {
			if count := activeCount.Add(1); count > 1 {
				t.Errorf("got %d concurrent jobs, expected at most pickup.limit = 1", count)
			}
			c.Sleep(time.Minute)
			activeCount.Add(-1)
			c.WriteIssueFile()
		})

		w.Pickup(coretest.WithParallel(3)).AssertExitCode(0)

		w.AssertPullRequestCount(len(keys))
	})
}
