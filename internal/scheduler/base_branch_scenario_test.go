package scheduler_test

import (
	"testing"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/job"
)

func TestWatch_FollowsRenamedDefaultBranch(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(nil)
		w.RunUntilPullRequest()
		w.AddLabel(1, "needs-info")
		w.SetAgentForIssue(job.Implementer, w.AddReadyIssue("Has no pull request yet", ""), func(c *fake.Call) {
			w.RenameBranch("main", "trunk")
			w.RemoveLabel(1, "needs-info")
			c.WriteIssueFile()
		})

		w.Watch(coretest.WithMerge).WaitForOutput("#1 merged").WaitForOutput("#3 merged").Stop()

		w.AssertBranchFiles("trunk", "README.md", "issue-1.txt", "issue-3.txt")
		coretest.AssertElements(t, "the refs of main", w.ListRefs("refs/heads/main"))
	})
}

func TestPickup_MovesStackToRenamedDefaultBranch(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(nil)
		parent := w.RunUntilPullRequest()
		w.Run(w.AddReadyIssue("Stacked", "Blocked by #1"), coretest.WithStack).AssertExitCode(0)
		w.MergePullRequest(parent.Number)
		w.RunUntilPullRequest()
		renameMainWithoutRetargeting(w)

		w.Pickup(coretest.WithMerge).AssertExitCode(0).AssertOutput("3 merged")

		w.AssertBranchFiles("trunk", "README.md", "issue-1.txt", "issue-3.txt", "issue-5.txt")
		coretest.AssertElements(t, "the refs of main", w.ListRefs("refs/heads/main"))
	})
}

// renameMainWithoutRetargeting renames main to trunk with git, behind a forge that leaves its pull requests unchanged.
func renameMainWithoutRetargeting(w *coretest.Fixture) {
	w.ConfigureForge(func(o *fake.ForgeOptions) { o.KeepsPullRequestsOpen = true })
	w.SetBranch("trunk", "main")
	w.SetDefaultBranch("trunk")
	w.DeleteBranch("main")
}

func TestPickup_RaisesQuestionWhenExplicitBaseIsDeleted(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(nil)
		w.Config.Base = "main"
		w.RunUntilPullRequest()
		renameMainWithoutRetargeting(w)
		w.Config.Base = "trunk"

		w.Pickup(coretest.WithMerge).AssertExitCode(coretest.ExitWaiting).AssertOutput("its base branch main is no longer on the remote")

		w.Answer("1", "retry").AssertExitCode(0)
		w.Pickup(coretest.WithMerge).AssertExitCode(0)
		w.AssertBranchFiles("trunk", "README.md", "issue-1.txt")
		coretest.AssertElements(t, "the refs of main", w.ListRefs("refs/heads/main"))
	})
}

func TestPickup_BlocksDependentUntilBlockerIsInBase(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(nil)
		blocker, dependent := w.AddReadyIssue("Blocker", ""), w.AddReadyIssue("Dependent", "Blocked by #1")
		w.SetBranch("develop", "main")
		w.Run(blocker, coretest.WithMerge, coretest.WithBase("develop")).AssertExitCode(0)
		w.CommitToBranch("develop", "unreleased.txt", "not for main\n")

		w.Pickup().AssertExitCode(0).AssertOutput("#1 was merged into develop", "merge develop into main")
		w.AssertCalledFor(job.Implementer, blocker)

		w.CommitFiles("issue-1.txt", "work on 1\n", "other.txt", "squashed with the blocker's change\n")
		w.Pickup().AssertExitCode(0)
		w.AssertCalledFor(job.Implementer, blocker, dependent)
	})
}
