package step_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

func TestPickup_MergesChainOfFiveInOneCycle(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(nil)
		w.AddReadyIssue("Step 1", "")
		for number := 2; number <= 5; number++ {
			if w.AddReadyIssue(fmt.Sprint("Step ", number), fmt.Sprint("Blocked by #", number-1)); number%2 == 0 {
				w.AddBlocker(issue.FromNumber(number), issue.FromNumber(number-1))
			}
		}
		w.SetAgent(job.Implementer, func(c *fake.Call) { c.Files["steps.txt"] += fmt.Sprintln(c.Issue) })

		result := w.Pickup(coretest.WithMerge).AssertExitCode(0).AssertOutput("#1 merged", "#5 merged", "5 merged").Wait()

		coretest.AssertElements(t, "the lines of steps.txt", strings.Fields(w.ReadBranchFile("main", "steps.txt")), "1", "2", "3", "4", "5")
		w.AssertFinalized("1", "2", "3", "4", "5")
		w.AssertCallCount(job.Fixer, 0)
		var urls []string
		for _, pr := range w.AssertPullRequestCount(5) {
			if urls = append(urls, pr.URL); pr.State != board.PullRequestMerged || len(pr.Labels) > 0 {
				t.Errorf("got %+v, expected a merged pull request without labels", pr)
			}
		}
		coretest.AssertElements(t, "the printed URLs", result.PullRequestURLs, urls...)
	})
}

func TestMerge_RepairsSecondOfTwoIncompatiblePullRequests(t *testing.T) {
	requireAdapter := func(c *fake.CheckRun) error {
		if c.Files.HasFile("issue-1.txt") && c.Files.HasFile("issue-2.txt") && !c.Files.HasFile("adapter.txt") {
			return errors.New("error: the changes are incompatible")
		}
		return nil
	}
	mergeInOneCycle := func(w *coretest.Fixture) { w.Pickup(coretest.WithMerge).AssertExitCode(0) }
	for name, c := range map[string]struct {
		configure func(*coretest.Fixture, fake.CheckFunc)
		merge     func(*coretest.Fixture)
	}{
		"on one machine": {(*coretest.Fixture).ConfigureMergeWithoutCI, mergeInOneCycle},
		"on two machines": {(*coretest.Fixture).ConfigureMergeWithoutCI, func(w *coretest.Fixture) {
			var first sync.WaitGroup
			defer first.Wait()
			second := w.NewMachine()
			first.Go(func() { w.Merge("1") })
			second.Merge("2").AssertExitCode(0)
		}},
		"with CI only": {(*coretest.Fixture).ConfigureCI, mergeInOneCycle},
	} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				c.configure(w, requireAdapter)
				w.AddReadyIssues(2)
				w.SetAgent(job.Fixer, fake.WriteFiles("adapter.txt", "adapter\n"))
				w.Pickup().AssertExitCode(0)

				c.merge(w)

				w.AssertFinalized("1", "2")
				w.AssertCallCount(job.Fixer, 1)
				w.AssertBranchFiles("main", "README.md", "issue-1.txt", "issue-2.txt", "adapter.txt")
				for _, commit := range w.ListCommits("main") {
					if err := requireAdapter(&fake.CheckRun{CheckInput: fake.CheckInput{Files: w.ReadFiles(commit.ID)}}); err != nil {
						t.Errorf("got the failing commit %q on main, expected none", commit.Subject())
					}
				}
			})
		})
	}
}

func TestBranchProtection_KeepsPullRequestReadyAndReportsRequirement(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureCI(nil)
		w.ProtectBranch(fake.BranchProtection{RequiredApprovals: 1})
		pr := w.RunUntilPullRequest()

		w.Pickup(coretest.WithMerge).AssertExitCode(0).AssertOutput("Not merged", "approvals")
		w.Merge("1").AssertExitCode(1).AssertOutput("approvals", "#1 is not merged")

		w.AssertLabels("1", "in-review")
		coretest.AssertContains(t, "the comment", w.AssertCommentCount(1, 1, "")[0], "approvals")
		if w.RequireSinglePullRequest().Draft {
			t.Error("got a draft, expected a ready pull request")
		}

		w.ApprovePullRequest(fake.Writer, pr.Number, "Good.")
		w.AddLabel(pr.Number, "needs-info")
		w.Merge("1").AssertExitCode(1).AssertOutput("labelled needs-info")
		w.AssertNothingMerged()

		w.RemoveLabel(pr.Number, "needs-info")
		w.Pickup(coretest.WithMerge).AssertExitCode(0)
		w.AssertFinalized("1")
	})
}

func TestHoldLabel_StopsMergeAtGate(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.CreatePullRequestWithBlockingGate()
		pickup := w.Background().Pickup(coretest.WithMerge)
		w.WaitForCheckpoint(coretest.GateReached)

		w.AddLabel(1, "Needs-Human")
		w.SignalCheckpoint(coretest.GateReleased)

		coretest.AssertContains(t, "the output", strings.ToLower(pickup.AssertExitCode(0).Output()), "labelled needs-human")
		w.Merge("1").AssertExitCode(1)
		w.AssertNothingMerged()
		w.AssertLabels("1", "in-review", "Needs-Human")
	})
}

func TestHoldLabel_PersistsAfterQuestionIsAnswered(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(nil)
		pr := w.RunUntilPullRequest()
		w.AddLabel(1, "needs-human")
		w.CommentOnPullRequest(fake.Writer, pr.Number, "Drop the readme.")
		w.SetAgent(job.Fixer, func(c *fake.Call) { delete(c.Files, "README.md") })
		w.Run("1").AssertExitCode(coretest.ExitWaiting) // `run` overrides the hold label for agent calls

		w.Answer("1", "approve").AssertExitCode(0)
		w.Pickup(coretest.WithMerge).AssertExitCode(0).AssertOutput("labelled needs-human")

		w.AssertLabels("1", "in-review", "needs-human")
		w.AssertNothingMerged()
	})
}

func TestMergeGate_IsReleasedAfterCrash(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.CreatePullRequestWithBlockingGate()
		run := w.Background().Run("1", coretest.WithMerge)
		w.WaitForCheckpoint(coretest.GateReached)
		run.Crash()
		w.SignalCheckpoint(coretest.GateReleased)
		crashedAt := time.Now()

		w.Merge("1").AssertExitCode(0)

		w.AssertFinalized("1")
		if elapsed := time.Since(crashedAt); elapsed > 10*time.Second {
			t.Errorf("got a merge after %s of virtual time, expected no wait for the lock's expiry", elapsed)
		}
	})
}

func TestMerge_RetriesTransientForgeErrors(t *testing.T) {
	const waiting, requestsPerAttempt = "Waiting to merge: the forge has failed", 4
	for name, scenario := range map[string]func(w *coretest.Fixture){
		"label update fails permanently": func(w *coretest.Fixture) {
			w.InjectFault(fake.Fault{Method: "UpdateIssueLabels", Nth: 2, Times: -1})
			w.Run(w.AddReadyIssue("Do the work", ""), coretest.WithMerge).AssertExitCode(0).AssertOutput("the next pass retries")
			w.AssertBranchFiles("main", "README.md", "issue-1.txt")
		},
		"reply fails for one attempt": func(w *coretest.Fixture) {
			w.CommentOnPullRequest(fake.Writer, w.RunUntilPullRequest().Number, "Why so?")
			w.InjectFault(fake.Fault{Method: "ReplyToComment", Times: requestsPerAttempt})
			w.Run("1", coretest.WithMerge).AssertExitCode(0).AssertOutput(waiting)
			w.AssertFinalized("1")
		},
		"merge fails for one attempt in a cycle": func(w *coretest.Fixture) {
			w.RunUntilPullRequest()
			w.InjectFault(fake.Fault{Method: "MergePullRequest", Times: requestsPerAttempt})
			w.Pickup(coretest.WithMerge).AssertExitCode(0).AssertOutput(waiting)
			w.AssertFinalized("1")
		},
		"merge fails for four attempts": func(w *coretest.Fixture) {
			w.RunUntilPullRequest()
			w.InjectFault(fake.Fault{Method: "MergePullRequest", Times: 4 * requestsPerAttempt})
			w.Run("1", coretest.WithMerge).AssertExitCode(1).AssertOutput("Not merged: the forge has failed")
			w.AssertNothingMerged()
			w.Merge("1").AssertExitCode(0).AssertOutput(waiting)
			w.AssertFinalized("1")
		},
	} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
				w.ConfigureMergeWithoutCI(nil)
				scenario(w)
			})
		})
	}
}

func TestMerge_ReportsReasonForNotMerging(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(nil)
		w.SetBranch("release", "main")
		w.EditPullRequest(w.RunUntilPullRequest().Number, func(pr *forge.PullRequest) { pr.Base = "release" })

		w.Merge("1").AssertExitCode(1).AssertOutput("targets release, not main")
		w.Merge("99").AssertExitCode(1).AssertOutput("#99")
		w.Merge(w.AddReadyIssue("Not begun", "")).AssertExitCode(1).AssertOutput("no job")

		w.AssertNothingMerged()
		w.AssertCallCount(job.Implementer, 1)
	})
}

func TestMerge_UsesConfiguredMethodUnlessFlagsPreventIt(t *testing.T) {
	for method, parentCount := range map[string]int{"squash": 1, "merge": 2} {
		t.Run(method, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				w.ConfigureMergeWithoutCI(nil)
				w.Config.Merge.Auto, w.Config.Merge.Method = true, method
				w.AddReadyIssue("Show prices", "")

				w.Pickup(coretest.WithoutMerge).AssertExitCode(0)
				w.Pickup(coretest.WithPrepare).AssertExitCode(0)
				w.AssertNothingMerged()
				w.Pickup().AssertExitCode(0).AssertOutput("1 merged")

				if tip := w.Objects.GetCommit(w.ResolveBranch("main")); tip.Subject() != "Show prices (#2)" || len(tip.Parents) != parentCount {
					t.Errorf("got the commit %+v, expected the subject \"Show prices (#2)\" and %d parents", tip, parentCount)
				}
				w.AssertBranchFiles("main", "README.md", "issue-1.txt")
				w.AssertFinalized("1")
			})
		})
	}
}

func TestMergeQueue_IsAwaitedUntilEjectionHoldLabelOrMerge(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.ConfigureCI(nil)
		w.ConfigureForge(func(o *fake.ForgeOptions) { o.HasMergeQueue = true })
		pr := w.RunUntilPullRequest()
		enqueue := func() *coretest.Process { return w.Background().Merge("1").WaitForOutput("in the merge queue") }

		merge := enqueue()
		w.EjectFromQueue(pr.Number)
		merge.AssertExitCode(coretest.ExitWaiting).AssertOutput("the merge queue has dropped")
		w.Pickup(coretest.WithMerge)
		w.AssertQuestion("1", job.AskCI)
		w.Answer("1", "retry").AssertExitCode(0)

		merge = enqueue()
		w.AddLabel(1, "needs-info")
		merge.AssertExitCode(1).AssertOutput("labelled needs-info")
		w.DrainQueue()
		w.AssertNothingMerged()
		w.RemoveLabel(1, "needs-info")

		merge = enqueue()
		w.DrainQueue()
		merge.AssertExitCode(0)
		w.AssertFinalized("1")
	})
}

func TestMerge_RequiresChecksAddedAfterApproval(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.RunUntilPullRequest()
		w.ConfigureMergeWithoutCI(coretest.RequirePricesFile)
		w.SetAgent(job.Fixer, fake.WriteFiles("prices.txt", "5\n"))

		w.Pickup(coretest.WithMerge).AssertExitCode(0)

		w.AssertBranchFiles("main", "README.md", "issue-1.txt", "prices.txt")
	})
}

func TestMerge_IsManualWithoutCIOrChecks(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Show prices", "")

		w.Pickup(coretest.WithMerge).AssertExitCode(0).AssertOutput("no CI and no workspace.checks", "drover merge 1")
		w.AssertNothingMerged()

		w.Merge(key).AssertExitCode(0)
		w.AssertFinalized(key)
	})
}
