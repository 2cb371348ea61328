package engine_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/job"
)

func TestWatch_EditAndVetoDuringImplementationReachAgents(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(nil)
		key := w.AddReadyIssue("Add a discount", "Take off 10%.")
		w.SetAgent(job.Implementer, func(c *fake.Call) {
			w.EditIssue(fake.Writer, key, "Take off 20%.")
			w.AddComment(fake.Writer, key, "do not add this, and do not merge")
			c.WriteIssueFile()
		})
		w.SetAgent(job.Fixer, coretest.ApplyFeedback)

		watch := w.Watch(coretest.WithMerge).WaitForOutput("Not merged: ")

		w.AssertCommentCount(key.Number(), 2, coretest.FeedbackReply)
		w.AssertCommentCount(key.Number(), 1, "will not merge")
		w.AssertNothingMerged()
		for _, role := range []job.Role{job.Fixer, job.Reviewer} {
			coretest.AssertContains(t, "the last prompt of the "+string(role), w.ReadPrompt(role, key, len(w.ListCalls(role))), "Take off 20%.", "do not add this")
		}

		w.AddComment(fake.Writer, key, "drover: merge")
		watch.WaitForOutput("1 merged").Stop()
		w.AssertFinalized(key)
		w.AssertCallCount(job.Fixer, 1)
	})
}

func TestPickup_PausesJobWhileUserMarksDraft(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(nil)
		number := w.RunUntilPullRequest().Number
		w.SetAgent(job.Fixer, coretest.ApplyFeedback)
		w.EditPullRequest(number, func(pr *forge.PullRequest) {
			pr.Draft, pr.Body = true, strings.Replace(pr.Body, "<!-- drover:", "Finance must see this first.\n\n<!-- drover:", 1)
		})
		w.CommentOnPullRequest(fake.Writer, number, "Say it in euros.")

		w.Pickup(coretest.WithMerge).AssertExitCode(0).AssertOutput("by making it a draft")
		w.AssertCallCount(job.Fixer, 0)
		w.AssertNothingMerged()

		w.EditPullRequest(number, func(pr *forge.PullRequest) { pr.Draft = false })
		w.Merge("1").AssertExitCode(0)
		coretest.AssertContains(t, "the rewritten pull request", w.RequireSinglePullRequest().Body, "Finance must see this first.", "Closes #1")
		w.AssertCallCount(job.Fixer, 1)
	})
}

func TestPickup_SkipsTakenOverPullRequestUntilResumed(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(func(c *fake.CheckRun) error {
			if c.Files["test.txt"] == "failing\n" {
				return errors.New("error: the test fails")
			}
			return nil
		})
		pr := w.RunUntilPullRequest()
		w.SetAgent(job.Fixer, fake.WriteFiles("test.txt", "fixed\n"))
		w.EditPullRequest(pr.Number, func(pr *forge.PullRequest) { pr.Draft = true })
		w.AddLabel(pr.Number, "ready-for-human")
		pushed := w.CommitToBranch(pr.Head, "test.txt", "failing\n")

		w.Pickup(coretest.WithMerge).AssertExitCode(0).AssertOutput("taken its pull request over")
		w.NewMachine().Run("1", coretest.WithMerge).AssertExitCode(0)

		w.AssertCommentCount(pr.Number, 1, "has taken this pull request over")
		w.AssertCallCount(job.Fixer, 0)
		if tip, isDraft := w.ResolveBranch(pr.Head), w.RequireSinglePullRequest().Draft; tip != pushed || !isDraft {
			t.Fatalf("got the branch at %s and Draft %t, expected %s and a draft", tip, isDraft, pushed)
		}

		w.CommentOnPullRequest(fake.Writer, pr.Number, "drover: resume")
		w.Pickup(coretest.WithMerge).AssertExitCode(0)
		coretest.AssertContains(t, "test.txt", w.ReadBranchFile("main", "test.txt"), "fixed")
	})
}

func TestRun_HoldLabelAndStopCommentEndCalls(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Add a discount", "")
		w.SetAgent(job.Implementer, func(c *fake.Call) {
			if c.Attempt == 1 {
				w.AddComment(fake.Writer, key, "drover: stop")
				c.WaitForCancellation()
			}
			w.AddLabel(key.Number(), "wontfix")
			c.WriteIssueFile()
		})

		w.Run(key).AssertExitCode(1).AssertOutput("drover: stop")
		w.Pickup().AssertExitCode(0)
		w.AssertCallCount(job.Implementer, 1)

		w.AddComment(fake.Writer, key, "drover: resume")
		w.Pickup().AssertExitCode(0).AssertOutput("it is labelled wontfix")

		w.AssertState(key, job.Paused)
		w.AssertCallCount(job.Reviewer, 0)
		w.AssertCallCount(job.Fixer, 0)
		w.AssertPullRequestCount(0)
	})
}

func TestReviewerDiscovery_IsNotApprovalAndRevertOpensNoPullRequest(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Task", "")
		w.SetAgent(job.Reviewer, func(c *fake.Call) {
			if c.Files.HasFile("issue-1.txt") {
				c.ResultJSON = `{"status": "done", "findings": [], "discovery": {"kind": "contradiction", "question": "Is the third decision void?"}}`
			}
		})
		w.SetAgent(job.Fixer, func(c *fake.Call) { delete(c.Files, "issue-1.txt") })

		w.Run(key).AssertExitCode(1).AssertOutput("the diff is empty")

		coretest.AssertContains(t, "the fixer's prompt", w.ReadPrompt(job.Fixer, key, 1), "Is the third decision void?")
		w.AssertPullRequestCount(0)
	})
}
