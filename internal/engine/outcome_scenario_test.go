package engine_test

import (
	"fmt"
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

func TestMergedJob_IsFinalizedOnce(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.ConfigureForge(func(o *fake.ForgeOptions) { o.KeepsIssuesOpen = true })
		key := w.AddReadyIssue("Show prices", "", "area:shop")
		w.Run(key).AssertExitCode(0)
		w.MergePullRequest(w.RequireSinglePullRequest().Number)

		w.Run(key).AssertExitCode(0).AssertOutput("merged")

		w.AssertState(key, job.Merged)
		w.AssertLabels(key, "area:shop")
		w.AssertFinalized()
		w.Run(key).AssertExitCode(0).AssertOutput("merged")
		w.NewMachine().Run(key).AssertExitCode(1).AssertOutput("closed")
	})
}

func TestClosedPullRequest_BlocksRetryUntilRelease(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.SetAgent(job.Implementer, func(c *fake.Call) { c.Files[fmt.Sprintf("attempt-%d.txt", c.Attempt)] = "text\n" })
		first := w.RunUntilPullRequest()
		w.ClosePullRequest(first.Number)

		result := w.Run("1").AssertExitCode(0).AssertOutput("its pull request was closed").Wait()
		coretest.AssertElements(t, "the printed URLs", result.PullRequestURLs)
		w.AssertState("1", job.Abandoned)
		w.AssertLabels("1")
		w.NewMachine().Run("1").AssertExitCode(1).AssertOutput("release")

		w.Release("1").AssertExitCode(0)
		w.Run("1").AssertExitCode(0)
		w.AssertChangedFiles(first.Head, "attempt-1.txt")
		w.AssertChangedFiles(w.FindPullRequest("1").Head, "attempt-2.txt")
	})
}

func TestAbandon_ClosesDraftPullRequest(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Show prices", "")
		w.SetAgent(job.Implementer, func(c *fake.Call) { c.WriteIssueFile(); c.Result.Status = job.Partial })
		w.Run(key).AssertExitCode(3)

		w.Answer(key, "abandon").AssertExitCode(0)
		w.Run(key).AssertExitCode(0)

		if state := w.RequireSinglePullRequest().State; state != board.PullRequestClosed {
			t.Errorf("got a pull request in the state %s, expected it to be closed", state)
		}
		w.AssertLabels(key)
		w.Run(key).AssertExitCode(1).AssertOutput("release")
	})
}

func TestClosedIssue_EndsWaitingJob(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		key := createBlockedJob(w)
		w.SetIssueState(key, board.Closed)

		w.Run(key).AssertExitCode(0).AssertOutput("its issue was closed")

		w.AssertFinalized(key)
	})
}

func TestClosedIssue_CancelsRunningJob(t *testing.T) {
	for name, run := range map[string]func(*coretest.Fixture) *coretest.Process{
		"pickup": func(w *coretest.Fixture) *coretest.Process { return w.Pickup() },
		"run":    func(w *coretest.Fixture) *coretest.Process { return w.Run("1") },
	} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
				key := w.AddReadyIssue("Show prices", "")
				w.SetAgent(job.Implementer, func(c *fake.Call) {
					c.WriteIssueFile()
					w.SetIssueState(key, board.NotPlanned)
					c.WaitForCancellation()
				})

				run(w).AssertExitCode(0).AssertOutput("its issue was closed")

				w.AssertCallCount(job.Reviewer, 0)
				w.AssertPullRequestCount(0)
				w.AssertState(key, job.Abandoned)
			})
		})
	}
}

func TestUserCommits_AreKeptAndReviewed(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		pr := w.RunUntilPullRequest()
		commits := []string{w.CommitToBranch(pr.Head, "hand.txt", "helo\n")}
		w.SetAgent(job.Reviewer, func(c *fake.Call) {
			if c.Files["hand.txt"] != "hello\n" {
				c.AddFinding("Misspelled.")
			}
		})
		w.SetAgent(job.Fixer, func(c *fake.Call) {
			c.Files["hand.txt"] = "hello\n"
			commits = append(commits, w.CommitToBranch(pr.Head, "concurrent.txt", "by hand\n"))
		})

		w.Run("1").AssertExitCode(0)

		coretest.AssertContains(t, "the second review's prompt", w.ReadPrompt(job.Reviewer, "1", 2), "+helo", "+work on 1")
		coretest.AssertContains(t, "the last review's prompt", w.ReadPrompt(job.Reviewer, "1", len(w.ListCalls(job.Reviewer))), "+hello", "+by hand")
		for _, commit := range commits {
			coretest.AssertElements(t, "the number of discarded commits", []int{len(w.ListCommits(commit, pr.Head))}, 0)
		}
		w.AssertChangedFiles(pr.Head, "concurrent.txt", "hand.txt", "issue-1.txt")
		w.AssertLabels(issue.FromNumber(w.AssertDraft("1", false).Number), "in-review")
	})
}
