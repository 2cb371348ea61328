package scheduler_test

import (
	"maps"
	"testing"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

func TestBaseFlag_SetsStartAndTargetBranch(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.SetBranch("release", "main")
		w.CommitFiles("newer.txt", "")
		w.Config.Base = "main"
		key := w.AddReadyIssue("Backport", "")

		w.Pickup(coretest.WithBase("absent")).AssertExitCode(coretest.ExitFailure).AssertOutput("absent")
		w.AssertLabels(key, coretest.ReadyLabel)
		w.Pickup(coretest.WithBase("release")).AssertExitCode(coretest.ExitSuccess)

		pr := w.RequireSinglePullRequest()
		if pr.Base != "release" {
			t.Errorf("got the base %q, expected release", pr.Base)
		}
		w.AssertBranchFiles(pr.Head, "README.md", "issue-1.txt")
	})
}

func TestDryRunFlag_ListsOnlyNewJobsAndWritesNothing(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.AddReadyIssues(3)
		w.Run("1").AssertExitCode(coretest.ExitSuccess)
		expectedRefs := w.ReadRefs()
		w.ResetRequests()

		var issues []issue.Key
		for _, r := range w.DryRun(nil).AssertExitCode(coretest.ExitSuccess).Wait().Jobs {
			issues = append(issues, r.Issue)
		}

		coretest.AssertElements(t, "the listed jobs", issues, "2", "3")
		if writes := w.ListWrites(); len(writes) > 0 || !maps.Equal(w.ReadRefs(), expectedRefs) {
			t.Errorf("got the writes %+v and the refs %v, expected none and %v", writes, w.ReadRefs(), expectedRefs)
		}
		w.AssertCallCount(job.Implementer, 1)
	})
}
