package scheduler_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

// addStackChain creates count ready issues, each blocked by the previous issue.
func addStackChain(w *coretest.Fixture, count int) (issues []issue.Key) {
	allowStackMerges(w)
	body := ""
	for range count {
		key := w.AddReadyIssue("Set the price", body)
		issues, body = append(issues, key), fmt.Sprintf("Blocked by #%s", key)
	}
	return issues
}

// allowStackMerges lets one cycle process the entire board and merge without CI. The fixer adds a file.
func allowStackMerges(w *coretest.Fixture) {
	w.Config.Pickup.Limit, w.Config.Pickup.MaxOpen, w.Config.Pickup.MaxIssues = 30, 30, 30
	w.ConfigureMergeWithoutCI(nil)
	w.SetAgent(job.Fixer, func(c *fake.Call) { c.Files[fmt.Sprintf("adapted-%s.txt", c.Issue)] = "adapted\n" })
}

// overwritePrice adds the issue's file, and overwrites the line that the parent wrote in price.txt.
func overwritePrice(c *fake.Call) {
	c.WriteIssueFile()
	c.Files["price.txt"] = fmt.Sprintln("price", c.Issue)
}

// createStackedPair brings #1 and #2 into review with #2 stacked on #1, and returns their pull requests.
func createStackedPair(w *coretest.Fixture) (parent, child forge.PullRequest) {
	addStackChain(w, 2)
	w.SetAgent(job.Implementer, overwritePrice)
	w.Pickup(coretest.WithStack).AssertExitCode(0)
	return w.FindPullRequest("1"), w.FindPullRequest("2")
}

// assertStackedOn asserts that issue has a ready pull request that targets base and changes exactly files.
func assertStackedOn(t *testing.T, w *coretest.Fixture, key issue.Key, base string, files ...string) forge.PullRequest {
	t.Helper()
	pr := w.FindPullRequest(key)
	if pr.State != board.PullRequestOpen || pr.Draft || pr.Base != base || strings.Contains(pr.Body, "Stacked on") != (base != "main") {
		t.Fatalf("#%s: got %+v, expected a ready pull request for %s", key, pr, base)
	}
	coretest.AssertElements(t, fmt.Sprint("the changed files of #", key), w.ListChangedFiles(base, pr.Head), files...)
	return pr
}

func TestStack_OpensChainOfFiveInOneCycleAndSquashesEach(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.Config.Guards.Allow = []string{"issue-2.txt"}
		chain := addStackChain(w, 5)
		w.SetAgent(job.Implementer, func(c *fake.Call) {
			if overwritePrice(c); c.Issue == "3" {
				delete(c.Files, "issue-2.txt")
			}
		})
		deleted, tips := map[issue.Key][]string{"3": {"issue-2.txt"}}, map[issue.Key]string{}
		assertStackFrom := func(bottom int) {
			t.Helper()
			base := "main"
			for _, key := range chain[bottom-1:] {
				base = assertStackedOn(t, w, key, base, append(deleted[key], fmt.Sprintf("issue-%s.txt", key), "price.txt")...).Head
				if tips[key] != "" && len(w.ListCommits(tips[key], base)) > 0 {
					t.Errorf("got a force-push to %s, expected only new commits", base)
				}
				tips[key] = w.ResolveBranch(base)
			}
		}

		w.Pickup(coretest.WithStack).AssertExitCode(0).AssertOutput("5 in review")
		assertStackFrom(1)
		first := w.FindPullRequest("1").Number
		coretest.AssertContains(t, "the second pull request", w.FindPullRequest("2").Body, fmt.Sprint("Stacked on #", first), "Do not merge this by hand")
		w.Merge("2").AssertExitCode(1).AssertOutput("stacked on #1", fmt.Sprint("waits for the pull request #", first))

		w.SetAgent(job.Fixer, fake.WriteFiles("issue-1.txt", "euros\n"))
		w.CommentOnPullRequest(fake.Writer, first, "Say it in euros.")
		w.Pickup().AssertExitCode(0)
		coretest.AssertContains(t, "the child's copy of the fix", w.ReadBranchFile(w.FindPullRequest("2").Head, "issue-1.txt"), "euros")
		assertStackFrom(1)

		w.Merge("1").AssertExitCode(0)
		w.Pickup().AssertExitCode(0)
		assertStackFrom(2)
		w.MergeWithMethod(w.FindPullRequest("2").Number, forge.MethodSquash)
		w.NewMachine().Pickup().AssertExitCode(0).AssertOutput("1 merged")
		assertStackFrom(3)
		for _, key := range chain[2:] {
			w.Merge(key).AssertExitCode(0)
		}

		w.AssertBranchFiles("main", "README.md", "issue-1.txt", "issue-3.txt", "issue-4.txt", "issue-5.txt", "price.txt")
		coretest.AssertContains(t, "main", w.ReadBranchFile("main", "issue-1.txt")+w.ReadBranchFile("main", "price.txt"), "euros", "price 5")
		if commits := w.ListCommits("main"); len(commits) != 6 {
			t.Errorf("got %d commits on main, expected the first and five squashes", len(commits))
		}
		w.AssertFinalized(chain...)
		w.AssertCalledFor(job.Fixer, "1")
		w.AssertCalledFor(job.Reviewer, "1", "1", "2", "3", "4", "5")
	})
}

func TestStack_ChildOfClosedParentWaitsOrIsReworked(t *testing.T) {
	closeParent := func(w *coretest.Fixture) (child forge.PullRequest) {
		parent, child := createStackedPair(w)
		w.ClosePullRequest(parent.Number)
		w.Pickup().AssertExitCode(3).AssertOutput("stacked on #1", "closed unmerged")
		w.AssertQuestion("2", job.AskParent)
		return child
	}
	t.Run("wait", func(t *testing.T) {
		coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
			child := closeParent(w)
			tip := w.ResolveBranch(child.Head)

			w.Answer("2", "wait").AssertExitCode(0)
			w.Pickup(coretest.WithMerge).AssertExitCode(0)
			w.Merge("2").AssertExitCode(1).AssertOutput("stacked on #1")

			w.AssertNothingMerged()
			w.AssertCallCount(job.Fixer, 0)
			if actual := w.ResolveBranch(child.Head); actual != tip {
				t.Errorf("got the tip %s, expected %s", actual, tip)
			}
		})
	})
	t.Run("rework", func(t *testing.T) {
		coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
			closeParent(w)
			w.SetAgent(job.Fixer, func(c *fake.Call) { c.Files["price.txt"] = fmt.Sprintln("price 2, call", c.Attempt) })

			w.Answer("2", "rework").AssertExitCode(0)
			w.Pickup().AssertExitCode(0)

			assertStackedOn(t, w, "2", "main", "issue-2.txt", "price.txt")
			coretest.AssertContains(t, "the prompt after the conflict", w.ReadPrompt(job.Fixer, "2", 2), "built on #1", "closed unmerged")
			w.AssertCalledFor(job.Reviewer, "1", "2", "2")
			w.Merge("2").AssertExitCode(0)
			w.AssertBranchFiles("main", "README.md", "issue-2.txt", "price.txt")
		})
	})
}

func TestStack_RewrittenParentRaisesQuestion(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		parent, child := createStackedPair(w)
		w.CommitToBranch(parent.Head, "issue-1.txt", strings.Repeat("anew\n", 80))

		w.Pickup().AssertExitCode(3).AssertOutput("largely rewritten")
		w.AssertQuestion("2", job.AskParent)
		coretest.AssertNotContains(t, "the child", w.ReadBranchFile(child.Head, "issue-1.txt"), "anew")
		w.Answer("2", "rework").AssertExitCode(0)
		w.Pickup().AssertExitCode(0)

		assertStackedOn(t, w, "2", parent.Head, "adapted-2.txt", "issue-2.txt", "price.txt")
		coretest.AssertContains(t, "the child", w.ReadBranchFile(child.Head, "issue-1.txt"), "anew")
		w.AssertCalledFor(job.Fixer, "2")
	})
}

func TestStack_ChildTargetsBaseIfParentMergesDuringImplementation(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		addStackChain(w, 2)
		w.SetAgent(job.Implementer, func(c *fake.Call) {
			if overwritePrice(c); c.Issue == "2" {
				parent := w.FindPullRequest("1")
				w.MergeWithMethod(parent.Number, forge.MethodSquash)
				w.DeleteBranch(parent.Head)
			}
		})

		w.Pickup(coretest.WithStack).AssertExitCode(0)

		assertStackedOn(t, w, "2", "main", "issue-2.txt", "price.txt")
		w.AssertCallCount(job.Fixer, 0)
		w.AssertCalledFor(job.Reviewer, "1", "2")
	})
}

func TestStack_BoardSuggestsStackThatRunStarts(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		addStackChain(w, 2)
		w.Config.Merge.Stack = true
		w.Pickup(coretest.WithoutStack).AssertExitCode(0)
		w.AssertPullRequestCount(1)
		coretest.AssertElements(t, "the reason with merge.stack", []board.IneligibleReason{w.GetIneligibility("2").Reason}, "")

		w.Config.Merge.Stack = false
		coretest.AssertContains(t, "the board", w.GetIneligibility("2").Detail, "--stack would start on #1")
		w.Run("2", coretest.WithStack).AssertExitCode(0)
		assertStackedOn(t, w, "2", w.FindPullRequest("1").Head, "issue-2.txt")
	})
}

func TestStack_RequiresAllBlockersOnOneStack(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		addStackChain(w, 2)
		independent := w.AddReadyIssue("Stand apart", "")
		onOne := w.AddReadyIssue("Need one stack", "Blocked by #1\nBlocked by #2")
		onTwo := w.AddReadyIssue("Need two stacks", "Blocked by #2\nBlocked by #3")

		w.Pickup(coretest.WithStack).AssertExitCode(0)

		w.AssertCalledFor(job.Implementer, "1", "2", independent, onOne)
		assertStackedOn(t, w, onOne, w.FindPullRequest("2").Head, "issue-4.txt")
		coretest.AssertNotContains(t, "the board", w.GetIneligibility(onTwo).Detail, "--stack")

		w.Merge(independent).AssertExitCode(0)
		w.Pickup(coretest.WithStack).AssertExitCode(0)
		for _, call := range w.ListCalls(job.Implementer) {
			if call.Issue == onTwo && (!call.Files.HasFile("issue-2.txt") || !call.Files.HasFile("issue-3.txt")) {
				t.Errorf("got the workspace %q, expected the files of both blockers", call.Files.ListPaths())
			}
		}
	})
}

func TestStack_MergeFlagMergesEntireChain(t *testing.T) {
	for _, method := range []string{"squash", "merge"} {
		t.Run(method, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				w.Config.Merge.Method = method
				createStackedPair(w)
				third := w.AddReadyIssue("Set the price again", "Blocked by #2")

				w.Pickup(coretest.WithStack, coretest.WithMerge).AssertExitCode(0).AssertOutput("3 merged")

				w.AssertBranchFiles("main", "README.md", "issue-1.txt", "issue-2.txt", fmt.Sprintf("issue-%s.txt", third), "price.txt")
				coretest.AssertContains(t, "the price", w.ReadBranchFile("main", "price.txt"), fmt.Sprint("price ", third))
				w.AssertFinalized("1", "2", third)
				w.AssertCallCount(job.Fixer, 0)
				w.AssertCalledFor(job.Reviewer, "1", "2", third)
			})
		})
	}
}

func TestStack_ChildMergedIntoParentRaisesQuestion(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		parent, child := createStackedPair(w)
		w.MergePullRequest(child.Number)

		w.Pickup().AssertExitCode(3).AssertOutput("merged into " + parent.Head)

		w.AssertQuestion("2", job.AskManual)
		w.AssertBranchFiles("main", "README.md")
		if state := w.GetIssue("2").State; state != board.Open {
			t.Errorf("got the state %s, expected an open issue", state)
		}
	})
}

func TestRestack_ConflictIsResolvedByFixerAndReviewedAgain(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		parent, _ := createStackedPair(w)
		w.MergePullRequest(parent.Number)
		w.CommitFiles("price.txt", "price 9\n")
		w.SetAgent(job.Fixer, fake.WriteFiles("price.txt", "price 11\n"))

		w.Pickup().AssertExitCode(0)

		assertStackedOn(t, w, "2", "main", "issue-2.txt", "price.txt")
		w.AssertCalledFor(job.Fixer, "2")
		w.AssertCalledFor(job.Reviewer, "1", "2", "2")
		w.Merge("2").AssertExitCode(0)
		coretest.AssertContains(t, "the price", w.ReadBranchFile("main", "price.txt"), "price 11")
	})
}

func TestRestack_FollowsParentThatUserMerged(t *testing.T) {
	for name, c := range map[string]struct {
		merge func(w *coretest.Fixture, parent, child forge.PullRequest)
		files []string
	}{
		"user's commit on the child": {func(w *coretest.Fixture, parent, child forge.PullRequest) {
			w.CommitToBranch(child.Head, "mine.txt", "mine\n")
			w.MergeWithMethod(parent.Number, forge.MethodSquash)
		}, []string{"issue-2.txt", "mine.txt", "price.txt"}},
		"parent's fix merged into the child": {func(w *coretest.Fixture, parent, child forge.PullRequest) {
			w.CommitToBranch(parent.Head, "issue-1.txt", "euros\n")
			w.MergeIntoBranch(child.Head, parent.Head)
			w.CommitToBranch(parent.Head, "issue-1.txt", "pounds\n")
			w.MergeWithMethod(parent.Number, forge.MethodSquash)
		}, []string{"issue-2.txt", "price.txt"}},
		"git push to the base": {func(w *coretest.Fixture, parent, _ forge.PullRequest) { w.SetBranch("main", parent.Head) }, []string{"issue-2.txt", "price.txt"}},
	} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				parent, child := createStackedPair(w)
				c.merge(w, parent, child)

				w.Pickup().AssertExitCode(0).AssertOutput("1 merged")

				assertStackedOn(t, w, "2", "main", c.files...)
				w.AssertCallCount(job.Fixer, 0)
			})
		})
	}
}

func TestStack_ChildClosedByParentBranchDeletionIsNotAbandoned(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		parent, _ := createStackedPair(w)
		w.MergeWithMethod(parent.Number, forge.MethodSquash)
		w.DeleteBranch(parent.Head)

		w.Pickup().AssertExitCode(3).AssertOutput("the branch of #1 was deleted")
		w.Answer("2", "retry").AssertExitCode(0)
		w.Pickup().AssertExitCode(0)

		assertStackedOn(t, w, "2", "main", "issue-2.txt", "price.txt")
	})
}
