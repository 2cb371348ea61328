package step_test

import (
	"context"
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/job"
)

func TestPickup_FinalizesMergedAndDoesNotRetryClosedPullRequest(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureForge(func(o *fake.ForgeOptions) { o.KeepsIssuesOpen = true })
		w.AddReadyIssues(2)
		w.Pickup().AssertExitCode(0)
		merged, closed := w.FindPullRequest("1"), w.FindPullRequest("2")
		w.MergePullRequest(merged.Number)
		w.ClosePullRequest(closed.Number)

		w.NewMachine().Pickup().AssertExitCode(0).AssertOutput("1 merged", "1 abandoned")

		w.AssertLabels("1")
		w.AssertLabels("2")
		coretest.AssertElements(t, "the issue states", []board.State{w.GetIssue("1").State, w.GetIssue("2").State}, board.Closed, board.Open)
		coretest.AssertElements(t, "the job branches", w.ListRefs("refs/heads/drover/"), "refs/heads/"+closed.Head)
		coretest.AssertElements(t, "the claims of #1", w.ListRefs("refs/drover/claims/1"))

		w.AddLabel(2, coretest.ReadyLabel)
		w.Pickup().AssertExitCode(0).AssertOutput("release")
		w.AssertCallCount(job.Implementer, 2)
		w.AssertState("1", job.Merged)
		w.AssertState("2", job.Abandoned)
	})
}

func TestPickup_FinalizesGitMergeAndUnblocksInSameCycle(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		pr := w.RunUntilPullRequest()
		next := w.AddReadyIssue("Build on it", "Blocked by #1")
		w.SetAgent(job.Implementer, func(c *fake.Call) { c.Files["copy.txt"] = c.Files["issue-1.txt"] })
		w.ConfigureForge(func(o *fake.ForgeOptions) { o.KeepsPullRequestsOpen = true })
		w.SetBranch("main", pr.Head)

		w.Pickup().AssertExitCode(0).AssertOutput("1 merged", "1 in review")

		w.AssertLabels("1")
		w.AssertChangedFiles(w.FindPullRequest(next).Head, "copy.txt")
		coretest.AssertContains(t, "copy.txt", w.ReadBranchFile(w.FindPullRequest(next).Head, "copy.txt"), "work on 1")
		if actual := w.GetPullRequest(pr.Number); actual.State == board.PullRequestOpen || w.GetIssue("1").State == board.Open {
			t.Errorf("got %+v and the issue state %q, expected both closed", actual, w.GetIssue("1").State)
		}
	})
}

func TestRelease_RejectsMergedJob(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.ConfigureForge(func(o *fake.ForgeOptions) { o.KeepsPullRequestsOpen = true })
		w.SetBranch("main", w.RunUntilPullRequest().Head)

		w.Release("1").AssertExitCode(1).AssertOutput("has been merged")

		w.Pickup().AssertExitCode(0).AssertOutput("1 merged")
		w.AssertFinalized("1")
	})
}

func TestFinalize_KeepsBranchWithPostMergeCommits(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		pr := w.RunUntilPullRequest()
		w.MergePullRequest(pr.Number)
		later := w.CommitToBranch(pr.Head, "later.txt", "later\n")

		w.Pickup().AssertExitCode(0).AssertOutput(pr.Head + " is kept")

		w.AssertState("1", job.Merged)
		if actual := w.ResolveBranch(pr.Head); actual != later {
			t.Errorf("got the branch at %q, expected %s", actual, later)
		}
	})
}

func TestMergeIntoWrongBase_RaisesQuestion(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(nil)
		pr := w.RunUntilPullRequest()
		w.AddReadyIssue("Build on it", "Blocked by #1")
		w.SetBranch("release", "main")
		w.EditPullRequest(pr.Number, func(pr *forge.PullRequest) { pr.Base = "release" })
		w.MergePullRequest(pr.Number)

		w.Pickup().AssertExitCode(coretest.ExitWaiting).AssertOutput("merged into release")

		w.AssertQuestion("1", job.AskManual)
		w.AssertCallCount(job.Implementer, 1)

		w.Answer("1", "retry").AssertExitCode(0)
		w.Run("1", coretest.WithMerge).AssertExitCode(0)
		w.AssertBranchFiles("main", "README.md", "issue-1.txt")
		w.AssertFinalized("1")
	})
}

func TestEmptiedBranch_IsNotTreatedAsMerged(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureForge(func(o *fake.ForgeOptions) { o.KeepsPullRequestsOpen = true })
		w.SetBranch(w.RunUntilPullRequest().Head, "main")

		w.Pickup()

		w.AssertState("1", job.Abandoned)
		if actual := w.GetIssue("1").State; actual != board.Open {
			t.Errorf("got the issue state %q, expected open", actual)
		}
	})
}

func TestFinalize_RetargetsUserPullRequestBeforeDeletingBranch(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		pr := w.RunUntilPullRequest()
		w.SetBranch("mine", pr.Head)
		w.CommitToBranch("mine", "mine.txt", "mine\n")
		stacked := w.AddPullRequest(fake.Writer, "mine", "Mine", "")
		w.EditPullRequest(stacked.Number(), func(stacked *forge.PullRequest) { stacked.Base = pr.Head })
		w.MergePullRequest(pr.Number)

		w.Pickup().AssertExitCode(0).AssertOutput("1 merged")

		w.AssertFinalized("1")
		if actual := w.GetPullRequest(stacked.Number()); actual.State != board.PullRequestOpen || actual.Base != "main" {
			t.Errorf("got %+v, expected an open pull request into main", actual)
		}
	})
}

// Gitea moves the branch to the rebased commits when it merges by rebase.
func TestFinalize_DeletesBranchThatForgeMovedDuringRebaseMerge(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.Config.Merge.Method = "rebase"
		w.ConfigureMergeWithoutCI(nil)
		pr := w.RunUntilPullRequest()
		w.CommitFiles("other.txt", "other\n")
		w.Intercept(func(_ context.Context, request fake.Request, apply func() error) error {
			err := apply()
			if request.Method == "MergePullRequest" {
				w.SetBranch(pr.Head, "main")
			}
			return err
		})

		w.Merge("1").AssertExitCode(0)

		w.AssertFinalized("1")
	})
}
