package step_test

import (
	"testing"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/job"
)

func TestUserCommit_DuringMergeIsKeptAndReviewed(t *testing.T) {
	for name, pushesDuringChecks := range map[string]bool{"during the gate's checks": true, "during the merge request": false} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				pr := w.CreatePullRequestWithBlockingGate()
				pushCommit := func() { w.CommitToBranch(pr.Head, "manual.txt", "by hand\n") }
				w.SetAgent(job.Reviewer, func(*fake.Call) { w.AssertNothingMerged() })
				pickup := w.Background().Pickup(coretest.WithMerge)
				w.WaitForCheckpoint(coretest.GateReached)

				if pushesDuringChecks {
					pushCommit()
				} else {
					w.BeforeNext("MergePullRequest", pushCommit)
				}
				w.SignalCheckpoint(coretest.GateReleased)

				pickup.AssertExitCode(0)
				coretest.AssertContains(t, "the second review's prompt", w.ReadPrompt(job.Reviewer, "1", 2), "+by hand")
				w.AssertBranchFiles("main", "README.md", "issue-1.txt", "manual.txt", "moved.txt")
				w.AssertFinalized("1")
			})
		})
	}
}

// TestScan_MatchesApprovedChangeOnlyIfDiffIsIdentical compares the diffs on real git.
func TestApproval_RemainsValidOnlyWhileDiffIsUnchanged(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(nil)
		pr := w.RunUntilPullRequest()
		head := w.ResolveBranch(pr.Head)
		assertReviewCount := func(expected int) {
			t.Helper()
			w.Pickup().AssertExitCode(0)
			w.AssertCallCount(job.Reviewer, expected)
		}

		base := w.CommitFiles("first.txt", "first\n")
		assertReviewCount(1)
		if actual := w.ResolveBranch(pr.Head); actual != head {
			t.Errorf("got the head %s after a commit on the base, expected %s", actual, head)
		}
		rebased, _ := w.Objects.RebaseCommits(head, base, base)
		w.SetBranch(pr.Head, rebased)
		assertReviewCount(1)
		w.MergeIntoBranch(pr.Head, w.CommitFiles("second.txt", "second\n"))
		assertReviewCount(1)
		w.CommitToBranch(pr.Head, "issue-1.txt", "edited\n")
		assertReviewCount(2)

		w.CommitFiles("third.txt", "third\n")
		w.Pickup(coretest.WithMerge).AssertExitCode(0).AssertOutput("main has moved")
		w.AssertCallCount(job.Reviewer, 2)
		w.AssertFinalized("1")
	})
}

func TestBaseConflict_IsResolvedOnAnotherMachineAndReviewedAgain(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.CommitFiles("price.txt", "5\n", "tax.txt", "old\n")
		w.SetAgent(job.Implementer, fake.WriteFiles("price.txt", "6\n"))
		pr := w.RunUntilPullRequest()
		head, base := w.ResolveBranch(pr.Head), w.CommitFiles("price.txt", "7\n", "tax.txt", "only on the base\n")
		w.SetAgent(job.Fixer, func(c *fake.Call) {
			if coretest.AssertContains(t, "price.txt", c.Files["price.txt"], "<<<<<<<"); c.Attempt == 1 {
				c.Result.Status, c.Result.Summary = job.Blocked, "Which price?"
			} else {
				c.Files["price.txt"] = "8\n"
			}
		})
		w.Pickup().AssertExitCode(coretest.ExitWaiting).AssertOutput("conflicts with main in price.txt", "Which price?")

		other := w.NewMachine()
		other.Answer("1", "retry Make it 8.").AssertExitCode(0)
		other.Pickup().AssertExitCode(0)

		coretest.AssertContains(t, "the first fixer's prompt", w.ReadPrompt(job.Fixer, "1", 1), "price.txt", "the result of merging the base branch into this branch")
		coretest.AssertNotContains(t, "the first fixer's prompt", w.ReadPrompt(job.Fixer, "1", 1), "An earlier call")
		coretest.AssertContains(t, "the second fixer's prompt", w.ReadPrompt(job.Fixer, "1", 2), "Make it 8.")
		review := w.ReadPrompt(job.Reviewer, "1", 2)
		coretest.AssertContains(t, "the second review's prompt", review, "-7", "+8")
		coretest.AssertNotContains(t, "the second review's prompt", review, "only on the base")
		w.AssertChangedFiles(pr.Head, "price.txt")
		coretest.AssertContains(t, "tax.txt", w.ReadBranchFile(pr.Head, "tax.txt"), "only on the base")
		coretest.AssertElements(t, "the parents of the head", w.Objects.GetCommit(w.ResolveBranch(pr.Head)).Parents, head, base)
		w.AssertLabels("1", "in-review")
	})
}

func TestBaseConflict_ResolutionWithMarkersFailsJob(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(nil)
		w.RunUntilPullRequest()
		w.CommitFiles("issue-1.txt", "rival\n")

		w.Pickup(coretest.WithMerge).AssertExitCode(1).AssertOutput("conflict markers in `issue-1.txt`")

		w.AssertNothingMerged()
	})
}

func TestMerge_UpdatesBranchWhenForgeRequiresIt(t *testing.T) {
	for method, expectedOutput := range map[string]string{"squash": "merging main into the branch", "rebase": "rebased the branch on main"} {
		t.Run(method, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				w.Config.Merge.Method = method
				w.ConfigureMergeWithoutCI(nil)
				w.ConfigureCI(nil)
				w.ProtectBranch(fake.BranchProtection{RequireUpToDate: true, RequiredChecks: []string{coretest.CICheckName}})
				w.RunUntilPullRequest()
				base := w.CommitFiles("other.txt", "other\n")

				merge := w.Merge("1").AssertExitCode(0).AssertOutput(expectedOutput)

				if method == "rebase" {
					coretest.AssertNotContains(t, "the output", merge.Output(), "merging main into the branch")
					assertGeneratedCommits(t, w.ListCommits("main", base), "Do the work (#1)")
				}
				w.AssertCallCount(job.Reviewer, 1)
				w.AssertFinalized("1")
			})
		})
	}
}

func assertGeneratedCommits(t *testing.T, commits []fake.Commit, expectedSubjects ...string) {
	t.Helper()
	var subjects []string
	for _, commit := range commits {
		if subjects = append(subjects, commit.Subject()); !commit.IsGenerated() {
			t.Errorf("got the message %q, expected drover's trailer", commit.Message)
		}
	}
	coretest.AssertElements(t, "the subjects", subjects, expectedSubjects...)
}

func TestRebase_ExcludesCommitsOfClosedParent(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.Config.Merge.Method = "rebase"
		w.ConfigureMergeWithoutCI(nil)
		w.AddReadyIssue("Add a cart", "")
		w.AddReadyIssue("Set the price", "Blocked by #1")
		w.Pickup(coretest.WithStack).AssertExitCode(0)
		w.ClosePullRequest(w.FindPullRequest("1").Number)
		w.Pickup().AssertExitCode(coretest.ExitWaiting)
		w.Answer("2", "rework").AssertExitCode(0)
		base := w.ResolveBranch("main")

		w.Run("2", coretest.WithMerge).AssertExitCode(0)

		assertGeneratedCommits(t, w.ListCommits("main", base), "Set the price (#2)")
		w.AssertBranchFiles("main", "README.md", "issue-2.txt")
	})
}

// TestLinearize_ProducesExpectedTreeOrFails in package git has the other histories that cannot be rebased.
func TestRebase_AsksBeforeRewritingUserCommit(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.Config.Merge.Method = "rebase"
		w.ConfigureMergeWithoutCI(nil)
		pr := w.RunUntilPullRequest()
		w.CommitToBranch(pr.Head, "tax.txt", "manual\n")
		w.CommitFiles("tax.txt", "rival\n")
		w.SetAgent(job.Fixer, fake.WriteFiles("tax.txt", "both\n"))
		w.Pickup().AssertExitCode(0)
		tip := w.ResolveBranch(pr.Head)

		w.Merge("1").AssertExitCode(coretest.ExitWaiting).AssertOutput("conflicts in tax.txt", "drover checkout 1")

		w.AssertQuestion("1", job.AskManual)
		w.AssertNothingMerged()
		if actual := w.ResolveBranch(pr.Head); actual != tip {
			t.Errorf("got the branch at %s, expected it unchanged at %s", actual, tip)
		}
	})
}

func TestPushConflictingWithFixerEdits_IsSentToFixer(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		pr := w.RunUntilPullRequest()
		w.CommentOnPullRequest(fake.Writer, pr.Number, "Say it in euros.")
		var userCommit string
		w.SetAgent(job.Fixer, func(c *fake.Call) {
			if c.Attempt == 1 {
				userCommit, c.Files["issue-1.txt"] = w.CommitToBranch(pr.Head, "issue-1.txt", "pounds\n"), "euros\n"
				return
			}
			coretest.AssertContains(t, "issue-1.txt", c.Files["issue-1.txt"], "<<<<<<<")
			c.Files["issue-1.txt"] = "both\n"
		})

		w.Pickup().AssertExitCode(0).AssertOutput("1 in review")

		coretest.AssertContains(t, "issue-1.txt", w.ReadBranchFile(pr.Head, "issue-1.txt"), "both")
		if !w.Objects.ContainsCommit(w.ResolveBranch(pr.Head), userCommit) {
			t.Errorf("got a branch without the user's commit %s, expected it in the history", userCommit)
		}
	})
}
