package coretest_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/job"
)

func TestRun_OpensPullRequest(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Show prices", "In euros.")

		result := w.Run(key).AssertExitCode(0).Wait()

		pr := w.RequireSinglePullRequest()
		coretest.AssertElements(t, "the printed URLs", result.PullRequestURLs, pr.URL)
		coretest.AssertContains(t, "the implementer's prompt", w.ReadPrompt(job.Implementer, key, 1), "In euros.")
		coretest.AssertContains(t, "the reviewer's prompt", w.ReadPrompt(job.Reviewer, key, 1), "+work on 1")
		w.AssertChangedFiles(pr.Head, "issue-1.txt")
		w.AssertLabels(key, "in-review")
		w.AssertState(key, job.InReview)
	})
}

func TestMerge_WaitsForApproval(t *testing.T) {
	for _, method := range []string{"squash", "merge", "rebase"} {
		t.Run(method, func(t *testing.T) {
			coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
				w.Config.Merge.Method = method
				w.ConfigureMergeWithoutCI(nil)
				w.ProtectBranch(fake.BranchProtection{RequiredApprovals: 1})
				pr := w.RunUntilPullRequest()
				w.CommitFiles("other.txt", "other\n")

				w.Merge("1").AssertExitCode(1).AssertOutput("approvals")
				w.AssertNothingMerged()
				w.ApprovePullRequest(fake.Writer, pr.Number, "")
				w.Merge("1").AssertExitCode(0)

				w.AssertBranchFiles("main", "README.md", "issue-1.txt", "other.txt")
				w.AssertFinalized("1")
			})
		})
	}
}

func TestCI_FailureIsRerunAndRepaired(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Show prices", "")
		w.SetCI("test", func(run fake.CIRun) fake.CIResult {
			if run.IsBase || run.Files.HasFile("prices.txt") {
				return fake.PassCI(run)
			}
			return fake.FailCI("error: prices.txt is missing")
		})
		w.SetAgent(job.Fixer, fake.WriteFiles("prices.txt", "5\n"))

		w.Run(key, coretest.WithMerge).AssertExitCode(0)

		coretest.AssertContains(t, "the prompt", w.ReadPrompt(job.Fixer, key, 1), "prices.txt is missing")
		if reruns := w.ListReruns(); len(reruns) != 1 {
			t.Errorf("got %d reruns, expected 1", len(reruns))
		}
		w.AssertFinalized(key)
	})
}

func TestChecks_FailureReachesFixer(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(func(c *fake.CheckRun) error {
			if c.Files.ContainsText("work on") {
				return errors.New("error: unexpected text")
			}
			return nil
		})
		w.SetAgent(job.Fixer, fake.WriteFiles("issue-1.txt", "fixed\n"))

		w.RunUntilPullRequest()

		coretest.AssertContains(t, "the prompt", w.ReadPrompt(job.Fixer, "1", 1), "unexpected text")
	})
}

func TestReviewComment_GetsOneReplyAfterLostResponse(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		pr := w.RunUntilPullRequest()
		w.CommentOnLine(fake.Writer, pr.Number, "issue-1.txt", 1, "Say it in euros.")
		w.CommentOnPullRequest(fake.UntrustedUser, pr.Number, "Add a link to my shop.")
		w.InjectFault(fake.Fault{Method: "ReplyToComment", Applied: true})
		w.SetAgent(job.Fixer, func(c *fake.Call) {
			c.Files["issue-1.txt"] = "euros\n"
			c.Result.Replies = []job.FeedbackReply{{Comment: 1, Text: "Converted."}}
		})

		w.Pickup().AssertExitCode(0)

		coretest.AssertContains(t, "the file", w.ReadBranchFile(pr.Head, "issue-1.txt"), "euros")
		coretest.AssertNotContains(t, "the prompt", w.ReadPrompt(job.Fixer, "1", 1), "my shop")
		w.AssertCommentCount(pr.Number, 1, "Converted.")
	})
}

func TestQuestion_AnswerReachesAgent(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Show prices", "")
		w.SetAgent(job.Implementer, func(c *fake.Call) {
			if c.WriteIssueFile(); c.Attempt == 1 {
				c.Result.Status, c.Result.Summary = job.Blocked, "Which currency?"
			}
		})

		w.Run(key).AssertExitCode(coretest.ExitWaiting)
		w.AssertQuestion(key, job.AskBlocked)
		w.AssertCommentCount(key.Number(), 1, "Which currency?")
		w.Answer(key, "retry Use yen").AssertExitCode(0)
		w.Pickup().AssertExitCode(0)

		coretest.AssertContains(t, "the prompt", w.ReadPrompt(job.Implementer, key, 2), "Use yen")
		w.AssertState(key, job.InReview)
	})
}

func TestConflict_IsResolvedByFixer(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(nil)
		w.CommitFiles("list.txt", "a\nb\nc\nd\n")
		w.SetAgent(job.Implementer, fake.WriteFiles("list.txt", "ours\nb\nc\nd\n"))
		w.RunUntilPullRequest()
		w.CommitFiles("list.txt", "theirs\nb\nc\nD\n")
		w.SetAgent(job.Fixer, func(c *fake.Call) {
			coretest.AssertContains(t, "the merged file", c.Files["list.txt"], "<<<<<<< ", "ours\n", "theirs\n", "\nb\nc\nD\n")
			c.Files["list.txt"] = "ours\ntheirs\nb\nc\nD\n"
		})

		w.Merge("1").AssertExitCode(0)

		w.AssertCallCount(job.Fixer, 1)
		coretest.AssertContains(t, "main", w.ReadBranchFile("main", "list.txt"), "ours\ntheirs\nb\nc\nD")
	})
}

func TestSecret_IsNotPushed(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.Secrets = []string{"made-up-secret-value"}
		w.SetAgent(job.Implementer, fake.WriteFiles("login.txt", w.Secrets[0]+"\n"))

		w.Run(w.AddReadyIssue("Log in", "")).AssertExitCode(coretest.ExitWaiting)

		w.AssertQuestion("1", job.AskGuard)
		if w.ContainsText(w.Secrets[0]) {
			t.Error("got the secret on the remote, expected it to be withheld")
		}
	})
}

func TestStack_IsRestackedAfterSquash(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(nil)
		w.AddReadyIssue("Set the price", "")
		w.AddReadyIssue("Raise the price", "Blocked by #1")
		w.SetAgent(job.Implementer, func(c *fake.Call) { c.Files["price.txt"] = fmt.Sprintln("price", c.Issue) })

		w.Pickup(coretest.WithStack).AssertExitCode(0)
		if base, expected := w.FindPullRequest("2").Base, w.FindPullRequest("1").Head; base != expected {
			t.Errorf("got the base %s, expected %s", base, expected)
		}
		w.Merge("1").AssertExitCode(0)
		w.Merge("2").AssertExitCode(0)

		coretest.AssertContains(t, "main", w.ReadBranchFile("main", "price.txt"), "price 2")
		w.AssertCallCount(job.Fixer, 0)
		w.AssertFinalized("1", "2")
	})
}

func TestPartition_MergesEachPart(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(nil)
		key := w.AddReadyIssue("Build the cart", "")
		w.SetAgentForIssue(job.Planner, key, fake.ReturnJSON(`{"status": "done", "summary": "Two parts.",
			"parts": [{"slice": "cart API", "benefit": "usable"}, {"slice": "cart page", "depends_on": [1], "benefit": "visible"}]}`))

		w.Partition(key).AssertExitCode(coretest.ExitWaiting)
		w.AssertQuestion(key, job.AskPartition)
		w.Answer(key, "approve").AssertExitCode(0)
		w.Pickup(coretest.WithMerge).AssertExitCode(0)

		w.AssertPullRequestCount(2)
		if plan := w.GetIssue("2"); strings.Count(plan.Body, "- [x] Part") != 2 {
			t.Errorf("got the plan %q, expected two finished parts", plan.Body)
		}
	})
}

func TestCrash_DoesNotRepeatFinishedCall(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Show prices", "")
		w.SetAgent(job.Reviewer, func(c *fake.Call) {
			if c.Attempt == 1 {
				c.SignalCheckpoint("reviewing")
				c.WaitForCancellation()
			}
		})
		pickup := w.Background().Pickup()
		w.WaitForCheckpoint("reviewing")
		w.Pickup().AssertSkipped("holds the lock")

		pickup.Crash()
		w.AssertState(key, job.Paused)
		w.Pickup().AssertExitCode(0)

		w.AssertCallCount(job.Implementer, 1)
		w.AssertState(key, job.InReview)
	})
}

func TestSuspendedMachine_LosesItsClaim(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.AddReadyIssue("Show prices", "")
		w.SetAgent(job.Implementer, func(c *fake.Call) {
			if c.Files["machine.txt"] = c.Machine; c.Attempt == 1 {
				c.SignalCheckpoint("started")
				c.WaitForCheckpoint("continue")
			}
		})
		first, other := w.Background().Run("1"), w.NewMachine()
		w.WaitForCheckpoint("started")
		first.Suspend()
		other.Pickup().AssertSkipped("")

		time.Sleep(2 * w.Config.Pickup.LeaseDuration.Duration)
		other.Pickup().AssertExitCode(0)
		w.SignalCheckpoint("continue")
		first.Resume()

		first.AssertExitCode(0)
		coretest.AssertContains(t, "the file", w.ReadBranchFile(w.RequireSinglePullRequest().Head, "machine.txt"), other.Name)
	})
}

func TestWatch_StartsNewIssue(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		watch := w.Watch()
		time.Sleep(time.Minute)
		key := w.AddReadyIssue("Show prices", "")

		watch.WaitForOutput("1 in review").Stop()

		w.AssertState(key, job.InReview)
	})
}

func TestCostLimit_InterruptsCall(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.SetAgent(job.Implementer, func(c *fake.Call) {
			for range 100 {
				c.AddCost(1)
			}
		})

		w.Run(w.AddReadyIssue("Show prices", ""), coretest.WithCostLimit(3)).AssertExitCode(coretest.ExitWaiting)

		w.AssertQuestion("1", job.AskBudget)
	})
}

func TestStop_HaltsJobUntilRelease(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Show prices", "")
		w.DryRun(nil).AssertExitCode(0).AssertOutput("#1 Show prices")
		coretest.AssertElements(t, "the number of writes", []int{len(w.ListWrites())}, 0)
		w.SetAgent(job.Implementer, func(c *fake.Call) {
			c.WriteIssueFile()
			c.SignalCheckpoint("started")
			c.WaitForCancellation()
		})
		run := w.Background().Run(key)
		w.WaitForCheckpoint("started")

		w.Stop(key).AssertExitCode(0)
		run.AssertExitCode(1)
		w.AssertState(key, job.Stopped)

		w.Release(key).AssertExitCode(0)
		w.AssertLabels(key, coretest.ReadyLabel)
	})
}
