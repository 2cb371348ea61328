package scheduler_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

// createStackedPlan creates plan #1 with a stack of count parts in review, and returns the parts' issues.
func createStackedPlan(t *testing.T, w *coretest.Fixture, count int) (parts []issue.Key) {
	t.Helper()
	allowStackMerges(w)
	plan := addPlanIssue(w, buildPlanBody([]string{"—", "Part 1", "Part 2"}[:count]...))
	w.Pickup(coretest.WithStack).AssertExitCode(0)
	for i := range count {
		parts = append(parts, findPartIssue(t, w, plan, i+1))
	}
	return parts
}

func listReworkedFiles(key issue.Key) []string {
	return []string{fmt.Sprintf("adapted-%s.txt", key), fmt.Sprintf("issue-%s.txt", key)}
}

func TestStack_ReworkedSiblingMergeDoesNotMarkClosedParentMerged(t *testing.T) {
	for _, parentState := range []board.State{board.Open, board.Closed} {
		t.Run(string(parentState), func(t *testing.T) {
			coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
				addStackChain(w, 2)
				sibling := w.AddReadyIssue("Another way", "Blocked by #1")
				w.Pickup(coretest.WithStack).AssertExitCode(0)
				w.ClosePullRequest(w.FindPullRequest("1").Number)
				w.SetIssueState("1", parentState)
				w.Pickup().AssertExitCode(3)

				w.Answer("2", "rework").AssertExitCode(0)
				w.Pickup()
				w.MergePullRequest(w.FindPullRequest("2").Number)
				w.Pickup(coretest.WithMerge)

				w.AssertQuestion(sibling, job.AskParent)
				w.AssertBranchFiles("main", append(listReworkedFiles("2"), "README.md")...)
			})
		})
	}
}

func TestStack_ReworkedJobPreservesOpenAncestor(t *testing.T) {
	// #3 is reworked onto main after the pull request of #2 is closed. #1 stays in review.
	rework := func(w *coretest.Fixture) {
		addStackChain(w, 3)
		w.Pickup(coretest.WithStack).AssertExitCode(0)
		w.ClosePullRequest(w.FindPullRequest("2").Number)
		w.Pickup().AssertExitCode(3)
		w.Answer("3", "rework").AssertExitCode(0)
		w.Run("3").AssertExitCode(0)
	}
	t.Run("merged by drover", func(t *testing.T) {
		coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
			w.Config.Merge.Method = "merge"
			rework(w)
			coretest.AssertContains(t, "the pull request", w.FindPullRequest("3").Body, "Squash this")

			w.Merge("3").AssertExitCode(0)
			w.Merge("1").AssertExitCode(0)

			w.AssertBranchFiles("main", append(listReworkedFiles("3"), "README.md", "issue-1.txt")...)
		})
	})
	t.Run("merged by a user", func(t *testing.T) {
		coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
			rework(w)
			w.CommitToBranch(w.FindPullRequest("1").Head, "note.txt", "a small fix\n")
			w.MergePullRequest(w.FindPullRequest("3").Number)

			w.Pickup(coretest.WithMerge).AssertExitCode(0)

			w.AssertBranchFiles("main", append(listReworkedFiles("3"), "README.md", "issue-1.txt", "note.txt")...)
		})
	})
}

func TestStack_ParentReworkRaisesQuestionAndReviewsGrandchildAgain(t *testing.T) {
	for name, endFirstPart := range map[string]func(*coretest.Fixture, issue.Key){
		"dropped": func(w *coretest.Fixture, _ issue.Key) { w.Drop("1", 1, "Bought instead").AssertExitCode(0) },
		"closed":  func(w *coretest.Fixture, key issue.Key) { w.ClosePullRequest(w.FindPullRequest(key).Number) },
	} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				parts := createStackedPlan(t, w, 3)
				middle, top := parts[1], parts[2]
				endFirstPart(w, parts[0])
				w.Pickup().AssertExitCode(3)

				w.Answer(middle, "rework").AssertExitCode(0)
				w.Pickup().AssertExitCode(3).AssertOutput("has been reworked")
				w.AssertQuestion(top, job.AskParent)
				topBranch := w.FindPullRequest(top).Head
				coretest.AssertContains(t, "the grandchild", w.ReadBranchFile(topBranch, "issue-2.txt"), "work on 2")

				w.Answer(top, "rework").AssertExitCode(0)
				w.Pickup().AssertExitCode(0)
				middleBranch := assertStackedOn(t, w, middle, "main", listReworkedFiles(middle)...).Head
				assertStackedOn(t, w, top, middleBranch, listReworkedFiles(top)...)
				w.AssertCalledFor(job.Reviewer, parts[0], middle, middle, top, top)

				w.CommitToBranch(middleBranch, "note.txt", "a small fix\n")
				w.Pickup().AssertExitCode(0)
				w.AssertChangedFiles(topBranch, slices.Concat(listReworkedFiles(middle), listReworkedFiles(top), []string{"note.txt"})...)
			})
		})
	}
}

func TestStack_GrandchildRaisesQuestionAfterReworkedParentMerges(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		parts := createStackedPlan(t, w, 3)
		middle, top := parts[1], parts[2]
		w.Drop("1", 1, "Bought instead").AssertExitCode(0)
		w.Pickup().AssertExitCode(3)

		w.Answer(middle, "rework").AssertExitCode(0)
		w.Run(middle).AssertExitCode(0)
		w.Merge(middle).AssertExitCode(0)
		w.Pickup(coretest.WithMerge)

		w.AssertBranchFiles("main", append(listReworkedFiles(middle), "README.md")...)
		w.AssertQuestion(top, job.AskParent)
	})
}

func TestDrop_StackedPartMergesOnlyAfterRework(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		parts := createStackedPlan(t, w, 2)
		dropped, child := w.FindPullRequest(parts[0]), parts[1]

		w.Drop("1", 1, "Bought instead").AssertExitCode(0).AssertOutput(fmt.Sprint("#", child), "depends on the dropped part", "is kept")
		assertStackedOn(t, w, child, dropped.Head, fmt.Sprintf("issue-%s.txt", child))
		w.Pickup(coretest.WithMerge).AssertExitCode(3)
		w.AssertQuestion(child, job.AskParent)
		w.AssertNothingMerged()

		w.Answer(child, "rework").AssertExitCode(0)
		w.Pickup().AssertExitCode(0)
		assertStackedOn(t, w, child, "main", listReworkedFiles(child)...)
		coretest.AssertNotContains(t, "the plan", w.GetIssue("1").Body, "stacked")
		coretest.AssertNotContains(t, "the part", w.GetIssue(child).Body, "Depends on")
		w.Merge(child).AssertExitCode(0)
		w.Pickup().AssertExitCode(0)
		assertPlanClosed(t, w, "1", "Bought instead", fmt.Sprintf("#%s merged", child))
	})
}
