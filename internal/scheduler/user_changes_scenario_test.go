package scheduler_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

// addEpicWithThreeTasks creates the ready epic #1 with the sub-issues #2 to #4.
func addEpicWithThreeTasks(w *coretest.Fixture) {
	epic := w.AddReadyIssue("Checkout", "")
	for step := range 3 {
		w.SetParent(w.AddIssue(fake.Writer, fmt.Sprint("Step ", step+2), ""), epic)
	}
}

func TestEpic_TracksUserChangesToSubIssues(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(nil)
		addEpicWithThreeTasks(w)
		w.Run("1", coretest.WithPrepare).AssertExitCode(0)
		w.SetIssueState("3", board.NotPlanned)
		w.AddLabel(4, "ready-for-human")

		w.Pickup(coretest.WithMerge).AssertExitCode(0).AssertOutput("#4 of the epic is left to do")
		w.AssertCalledFor(job.Implementer, "2")

		w.SetIssueState("4", board.Closed)
		late := w.AddIssue(fake.Writer, "An afterthought", "")
		w.SetParent(late, "1")
		w.Pickup(coretest.WithMerge).AssertExitCode(0)
		if pr := w.RequireSinglePullRequest(); !pr.Draft || !strings.Contains(pr.Body, "added after the job began") {
			t.Errorf("got %+v, expected a draft that reports the added sub-issue", pr)
		}

		w.SetIssueState(late, board.NotPlanned)
		w.Pickup(coretest.WithMerge).AssertExitCode(0)
		w.AssertFinalized("1", "2")
		w.AssertBranchFiles("main", "README.md", "issue-2.txt")
		if actual := w.GetIssue("3").State; actual != board.NotPlanned {
			t.Errorf("#3: got the state %q, expected %q", actual, board.NotPlanned)
		}
	})
}

func TestEpicTask_ResumesWithoutHoldLabelAndEndsWithEpic(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		addEpicWithThreeTasks(w)
		w.AddBlocker("4", "3")
		w.Run("1", coretest.WithPrepare).AssertExitCode(0)
		w.AddLabel(3, "needs-info")
		w.Pickup().AssertExitCode(0)
		w.AssertCalledFor(job.Implementer, "2")

		w.RemoveLabel(3, "needs-info")
		w.Pickup().AssertExitCode(0).AssertOutput("3 of 3 issues done")
		w.AssertCallCount(job.SecurityAuditor, 2)

		w.SetIssueState("1", board.NotPlanned)
		w.Pickup(coretest.WithMerge).AssertExitCode(0).AssertOutput("abandoned")
		w.AssertNothingMerged()
	})
}

func TestBatch_SkipsFailingTaskAndDoesNotMergeCanceledWork(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(nil)
		issues := w.AddReadyIssues(3)
		w.AddLabel(3, "needs-triage")
		w.RunBatch(issues, coretest.WithPrepare).AssertExitCode(0)
		w.SetAgentForIssue(job.Implementer, "2", func(c *fake.Call) { c.Failure = "cannot open " + w.StateDir + "/x" })
		w.RunBatch(issues).AssertExitCode(1).AssertOutput("To continue without a task")
		coretest.AssertNotContains(t, "the pull request", w.RequireSinglePullRequest().Body, w.StateDir)

		w.SetIssueState("2", board.NotPlanned)
		w.SetIssueState("3", board.NotPlanned)
		w.Run("1", coretest.WithMerge).AssertExitCode(0).AssertOutput("it contains the work of #3")
		w.AssertNothingMerged()

		w.SetIssueState("3", board.Open)
		w.RemoveLabel(3, "needs-triage")
		w.Run("1", coretest.WithMerge).AssertExitCode(0)
		w.AssertFinalized("1", "3")
		w.Run("1").AssertExitCode(0).AssertOutput("merged")
	})
}

func TestBatch_IncludesAncestorEpicsInTaskPrompt(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		single, epic := w.AddReadyIssue("Alone", ""), w.AddReadyIssue("Checkout", "The outer aim")
		inner, task := w.AddIssue(fake.Writer, "Payment", "The inner aim"), w.AddIssue(fake.Writer, "Cards", "")
		w.SetParent(inner, epic)
		w.SetParent(task, inner)

		w.RunBatch([]issue.Key{single, epic}).AssertExitCode(0)

		coretest.AssertContains(t, "the prompt", w.ReadPrompt(job.Implementer, task, 1), "The outer aim", "The inner aim")
	})
}

func TestPreparedJob_RechecksPreconditions(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(func(c *fake.CheckRun) error {
			if c.Files["test.txt"] == "failing\n" {
				return errors.New("error: the test fails")
			}
			return nil
		})
		w.Config.Pickup.Limit = 4
		w.AddReadyIssues(4)
		w.Pickup(coretest.WithPrepare).AssertExitCode(0)
		w.AddLabel(1, "wontfix")
		w.AddBlocker("2", w.AddIssue(fake.Writer, "First", ""))
		w.AddPullRequest(fake.Writer, "", "Mine", "Closes #3")
		w.CommitFiles("test.txt", "failing\n")

		w.Pickup().AssertExitCode(coretest.ExitWaiting).AssertOutput("labelled wontfix", "waits for #5", "on the base branch")
		w.Run("2").AssertExitCode(1).AssertOutput("blocked")
		w.AssertQuestion("3", job.AskCollision)
		w.AssertCallCount(job.Implementer, 0)

		w.CommitFiles("test.txt", "passing\n")
		w.Pickup().AssertExitCode(0)
		w.AssertCalledFor(job.Implementer, "4")
	})
}

func TestPlan_UnmergedPartIsNotTreatedAsMerged(t *testing.T) {
	const body = "## Plan (approved 2020-01-02)\n\n" +
		"| Part | Slice | Merges independently of | Depends on | What the cut buys |\n| --- | --- | --- | --- | --- |\n" +
		"| 1 | slice A | — | — | small |\n| 2 | slice B | — | Part 1 | small |\n\n" +
		"## Status\n\n- [ ] Part 1 — slice A (not started)\n- [ ] Part 2 — slice B (not started)\n"
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		plan := w.AddIssue(fake.Writer, "Partition plan — Cart", body, "partition-plan")
		checkFirstPart := func() {
			w.EditIssue(fake.Writer, plan, strings.Replace(w.GetIssue(plan).Body, "[ ] Part 1", "[x] Part 1", 1))
		}
		w.Pickup().AssertExitCode(0)

		checkFirstPart()
		w.Pickup().AssertExitCode(0)
		coretest.AssertContains(t, "the plan", w.GetIssue(plan).Body, "[ ] Part 1")

		w.SetIssueState(w.ListIssues()[1].Key, board.Closed)
		w.Pickup().AssertExitCode(0)
		w.Pickup().AssertSkipped("no issue is Ready")
		w.Run(plan).AssertOutput("was not merged into the base")
		coretest.AssertContains(t, "the plan", w.GetIssue(plan).Body, "[ ] Part 1", "slice B (not started)")

		w.ClosePullRequest(w.RequireSinglePullRequest().Number)
		w.Pickup().AssertSkipped("no issue is Ready")

		checkFirstPart()
		w.Pickup().AssertExitCode(0)
		issues := w.ListIssues()
		coretest.AssertContains(t, "the newest issue", issues[len(issues)-1].Body, "Part 2 of #1 — ")
	})
}
