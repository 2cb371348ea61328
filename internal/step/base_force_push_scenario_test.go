package step_test

import (
	"fmt"
	"testing"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/job"
)

func TestBaseForcePush_MergeDoesNotRestoreRemovedCommits(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(nil)
		initial := w.ResolveBranch("main")
		removed := w.CommitFiles("mistake.txt", "not for the public\n")
		pr := w.RunUntilPullRequest()
		w.SetBranch("main", initial)

		w.Pickup(coretest.WithMerge).AssertExitCode(coretest.ExitWaiting)

		w.AssertNothingMerged()
		coretest.AssertContains(t, "the question", w.AssertQuestion("1", job.AskManual).Text,
			"main has been force-pushed", fmt.Sprintf("git rebase --onto main %.12s %s", removed, pr.Head), "drover release 1")

		rebased, _ := w.Objects.RebaseCommits(w.ResolveBranch(pr.Head), removed, initial)
		w.SetBranch(pr.Head, rebased)
		w.Pickup(coretest.WithMerge).AssertExitCode(0)

		w.AssertBranchFiles("main", "README.md", "issue-1.txt")
		w.AssertCallCount(job.Implementer, 1)
	})
}
