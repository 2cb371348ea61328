package scheduler_test

import (
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

func TestHybridIssue_WaitsForConfirmationAndSeesOverlap(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Show prices", "", "Executor:Hybrid")
		w.SetBranch("taxes", "main")
		w.CommitToBranch("taxes", "cart.txt", "tax\n")
		w.AddPullRequest(fake.Writer, "taxes", "Add taxes", "")
		w.SetAgent(job.Researcher, fake.ReturnJSON(`{"status": "done", "summary": "Edit the cart.", "files": ["cart.txt"]}`))
		const overlap = "the pull request #2 also changes `cart.txt`"

		w.Pickup().AssertOutput(overlap)

		w.AssertCallCount(job.Implementer, 0)
		w.AssertQuestion(key, job.AskConfirm)
		coretest.AssertContains(t, "the comments", w.ReadComments(key), "executor:hybrid", "Edit the cart.", overlap)

		w.AddComment(fake.Writer, key, "drover: yes")
		w.Pickup().AssertExitCode(0)

		coretest.AssertContains(t, "the implementer's prompt", w.ReadPrompt(job.Implementer, key, 1), overlap)
		w.AssertState(key, job.InReview)
	})
}

func TestSubIssue_OfPartlyDoneEpicRunsAloneUnderStatusScheme(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		epic := w.AddIssue(fake.Writer, "Checkout", "")
		done, ready, blocked := w.AddIssue(fake.Writer, "Cart", ""), w.AddIssue(fake.Writer, "Receipt", "", "status:ready"), w.AddIssue(fake.Writer, "Mail", "", "status:ready")
		for _, key := range []issue.Key{done, ready, blocked} {
			w.SetParent(key, epic)
		}
		w.AddBlocker(blocked, ready)
		w.Config.Labels.Scheme = config.SchemeStatus
		w.AssertBoardReason(ready, board.ReasonSubIssue)

		w.SetIssueState(done, board.Closed)
		w.Config.Labels = config.Labels{Scheme: config.SchemePlain, Ready: "status:ready"}
		w.AssertBoardReason(ready, board.ReasonSubIssue)

		w.Config.Labels = config.Labels{Scheme: config.SchemeStatus}
		w.AddLabel(epic.Number(), "status:blocked")
		w.AssertBoardReason(ready, board.ReasonSubIssue)

		w.RemoveLabel(epic.Number(), "status:blocked")
		w.Pickup().AssertExitCode(0)

		w.AssertCalledFor(job.Implementer, ready)
		w.AssertClosesIssues(w.RequireSinglePullRequest(), ready)
	})
}

func TestIssueBranch_CountsAsStartedUntilRelease(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		keys := w.AddReadyIssues(3)
		w.SetBranch("issue-1", "main")
		w.SetBranch("issue-30", "main")
		w.SetBranch("fix/issue-2-cart", "main")
		w.CommitToBranch("fix/issue-2-cart", "cart.txt", "cart\n")
		w.ClosePullRequest(w.AddPullRequest(fake.Writer, "fix/issue-2-cart", "Cart", "Closes #2").Number())
		w.DeleteBranch("fix/issue-2-cart")

		w.AssertBoardReason(keys[0], board.ReasonStarted)
		w.AssertBoardReason(keys[1], board.ReasonStarted)
		w.Release(keys[0]).AssertExitCode(0)
		w.Pickup().AssertExitCode(0)

		w.AssertCalledFor(job.Implementer, keys[0], keys[2])
	})
}
