package scheduler_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

const planLabel = "partition-plan"

// buildPlanBody returns the body of a manually written plan, with one part per element of dependsOn. Each element is
// that part's "Depends on" cell.
func buildPlanBody(dependsOn ...string) string {
	var table, status strings.Builder
	for i, dependency := range dependsOn {
		fmt.Fprintf(&table, "| %d | slice %c | — | %s | small |\n", i+1, 'A'+i, dependency)
		fmt.Fprintf(&status, "- [ ] Part %d — slice %c (not started)\n", i+1, 'A'+i)
	}
	return "Ask sales first.\n\n## Plan (approved 2020-01-02)\n\n" +
		"| Part | Slice | Merges independently of | Depends on | What the cut buys |\n| --- | --- | --- | --- | --- |\n" +
		table.String() + "\n## Status\n\n" + status.String() + "\n## Notes\n\n- [ ] Tell *support*"
}

var twoPartPlanBody = buildPlanBody("—", "Part 1")

// buildStartedPlanBody returns twoPartPlanBody with issue as the issue of part 1.
func buildStartedPlanBody(issue int) string {
	return strings.Replace(twoPartPlanBody, "slice A (not started)", fmt.Sprintf("slice A → #%d in-progress", issue), 1)
}

func addPlanIssue(w *coretest.Fixture, body string, labels ...string) issue.Key {
	return w.AddIssue(fake.Writer, "Partition plan — Cart", body, append(labels, planLabel)...)
}

// requireOpenIssues asserts that exactly count issues are open, and returns them.
func requireOpenIssues(t *testing.T, w *coretest.Fixture, count int) []board.Issue {
	t.Helper()
	issues := slices.DeleteFunc(w.ListIssues(), func(issue board.Issue) bool { return issue.State != board.Open })
	if len(issues) != count {
		t.Fatalf("got the open issues %+v, expected %d", issues, count)
	}
	return issues
}

// findPartIssue returns the number of the only open issue for the given part of plan.
func findPartIssue(t *testing.T, w *coretest.Fixture, plan issue.Key, part int) issue.Key {
	t.Helper()
	issues := slices.DeleteFunc(w.ListIssues(), func(issue board.Issue) bool {
		return issue.State != board.Open || !strings.HasPrefix(issue.Body, fmt.Sprintf("Part %d of #%s — ", part, plan))
	})
	if len(issues) != 1 {
		t.Fatalf("got the issues %+v for part %d of #%s, expected one", issues, part, plan)
	}
	return issues[0].Key
}

func assertIssueBodyContains(t *testing.T, w *coretest.Fixture, key issue.Key, substrings ...string) {
	t.Helper()
	coretest.AssertContains(t, fmt.Sprint("the body of #", key), w.GetIssue(key).Body, substrings...)
}

func assertPlanClosed(t *testing.T, w *coretest.Fixture, plan issue.Key, summary ...string) {
	t.Helper()
	if state := w.GetIssue(plan).State; state != board.Closed {
		t.Errorf("got a plan in the state %s, expected it to be closed", state)
	}
	w.AssertLabels(plan, planLabel)
	coretest.AssertContains(t, "the plan's comments", w.ReadComments(plan), summary...)
	w.AssertFinalized()
}

func TestManualPlan_ToleratesInvalidTextCrashAndTwoMachines(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		written := strings.ReplaceAll(buildPlanBody("—", "—", "Parts 1, 2"), "\n", "\r\n")
		plan := addPlanIssue(w, strings.Replace(written, "- [ ] Part 2", "- [?] Part two", 1))
		w.Pickup().AssertExitCode(3).AssertOutput("Part two")
		w.AssertQuestion(plan, job.AskManual)
		requireOpenIssues(t, w, 1)

		w.EditIssue(fake.Writer, plan, written)
		w.Pickup().AssertExitCode(0)
		first, second := findPartIssue(t, w, plan, 1), findPartIssue(t, w, plan, 2)

		// Simulate a crash after the part's issue was created but before its row was updated.
		row := fmt.Sprintf("slice B → #%s in-progress", second)
		assertIssueBodyContains(t, w, plan, row)
		w.EditIssue(fake.Writer, plan, strings.Replace(w.GetIssue(plan).Body, row, "slice B (not started)", 1))
		w.Pickup().AssertExitCode(0)
		assertIssueBodyContains(t, w, plan, row)
		requireOpenIssues(t, w, 3)

		w.MergePullRequest(w.FindPullRequest(first).Number)
		w.MergePullRequest(w.FindPullRequest(second).Number)
		var runs sync.WaitGroup // so that both commands start at the same virtual time
		for key, machine := range map[issue.Key]*coretest.Machine{first: w.Machine, second: w.NewMachine()} {
			runs.Go(func() {
				if result := machine.Run(key).Wait(); result.ExitCode != 0 {
					t.Errorf("run %s: got %+v, expected the exit code 0", key, result)
				}
			})
		}
		runs.Wait()

		expected := strings.NewReplacer(
			"[ ] Part 1 — slice A (not started)", fmt.Sprintf("[x] Part 1 — slice A → #%s merged", first),
			"[ ] Part 2 — slice B (not started)", fmt.Sprintf("[x] Part 2 — slice B → #%s merged", second)).Replace(written)
		if actual := w.GetIssue(plan).Body; actual != expected {
			t.Errorf("got the plan\n%q, expected\n%q", actual, expected)
		}
	})
}

func TestPlan_HoldLabelOpensNoPartAndBoardShowsNextPart(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		plan := addPlanIssue(w, twoPartPlanBody, "needs-triage")
		w.Pickup().AssertExitCode(0)
		requireOpenIssues(t, w, 1)
		w.AssertCallCount(job.Planner, 0)
		coretest.AssertContains(t, "the board", w.GetIneligibility(plan).Detail, "part 1 is next: slice A", "needs-triage")

		w.RemoveLabel(plan.Number(), "needs-triage")
		w.Pickup().AssertExitCode(0)
		coretest.AssertContains(t, "the board", w.GetIneligibility(plan).Detail, "part 2 waits", "--stack")
	})
}

// withStackAnswer makes a command interactive: the user gives answer to a stack question, and confirms everything else.
func withStackAnswer(answer string) coretest.Flag {
	return coretest.WithTerminal(func(r *job.Record) string {
		if r.Question.Kind == job.AskStack {
			return answer
		}
		return "yes"
	})
}

func TestPlan_RunStartsNextPartAndAsksAboutStacking(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		plan := addPlanIssue(w, twoPartPlanBody)
		for _, issues := range [][]issue.Key{{plan}, nil} {
			w.DryRun(issues).AssertExitCode(0).AssertOutput("part 1 is opened")
		}
		requireOpenIssues(t, w, 1)

		result := w.Run(plan).AssertExitCode(0).Wait()
		parent := w.RequireSinglePullRequest()
		coretest.AssertElements(t, "the printed URLs", result.PullRequestURLs, parent.URL)
		w.DryRun([]issue.Key{plan}).AssertSkipped("--stack")
		w.Run(plan).AssertExitCode(0).AssertOutput("--stack")
		w.Run(plan, withStackAnswer("wait")).AssertExitCode(0)
		requireOpenIssues(t, w, 2)

		w.Run(plan, withStackAnswer("stack")).AssertExitCode(0)

		first, second := findPartIssue(t, w, plan, 1), findPartIssue(t, w, plan, 2)
		assertStackedOn(t, w, second, parent.Head, fmt.Sprintf("issue-%s.txt", second))
		assertIssueBodyContains(t, w, plan, fmt.Sprintf("#%s in-progress (stacked on #%s)", second, first))
		assertIssueBodyContains(t, w, second, fmt.Sprintf("Depends on #%s (stacked — assumes it lands as-is)", first))
		w.AssertCalledFor(job.SpecWriter, first, second)

		w.MergePullRequest(parent.Number)
		w.Pickup().AssertExitCode(0)
		assertIssueBodyContains(t, w, second, fmt.Sprintf("Depends on #%s (merged)", first))
		coretest.AssertNotContains(t, "the plan", w.GetIssue(plan).Body, "stacked")
	})
}

func TestPlan_StackQuestionClearsWhenDependencyMerges(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		plan := addPlanIssue(w, twoPartPlanBody)
		w.Pickup().AssertExitCode(0)
		w.Run(plan, withStackAnswer("")).AssertExitCode(3)
		w.AssertQuestion(plan, job.AskStack)

		w.MergePullRequest(w.RequireSinglePullRequest().Number)
		w.Pickup().AssertExitCode(0)

		second := findPartIssue(t, w, plan, 2)
		assertStackedOn(t, w, second, "main", fmt.Sprintf("issue-%s.txt", second))
		w.AssertLabels(plan, planLabel)
	})
}

func TestDrop_ClosesPartAndRechecksDependents(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		plan := addPlanIssue(w, twoPartPlanBody)
		w.Pickup().AssertExitCode(0)
		first := findPartIssue(t, w, plan, 1)
		w.Drop(plan, 3, "No").AssertExitCode(1).AssertOutput("no part 3")
		w.Drop(first, 1, "No").AssertExitCode(1).AssertOutput("is not a plan")

		w.Drop(plan, 1, "Bought instead").AssertExitCode(0)

		if pr, issue := w.RequireSinglePullRequest(), w.GetIssue(first); pr.State == board.PullRequestOpen || w.ResolveBranch(pr.Head) != "" || issue.State != board.NotPlanned {
			t.Errorf("got %+v, %+v and the refs %q, expected both closed and no branch", pr, issue, w.ListRefs(""))
		}
		w.AssertLabels(first, "partition-part")
		assertIssueBodyContains(t, w, plan, "- [x] Part 1 — slice A", "dropped 20", "(Bought instead)")
		coretest.AssertContains(t, "the planner's prompt", w.ReadPrompt(job.Planner, plan, 2), "Part 1 has been dropped (Bought instead)")

		w.Pickup().AssertExitCode(0)
		coretest.AssertNotContains(t, "part 2", w.GetIssue(findPartIssue(t, w, plan, 2)).Body, "Depends on", "slice A")
		w.Drop(plan, 2, "Nor this").AssertExitCode(0)
		w.Pickup().AssertExitCode(0) // this cycle deletes the ended claim
		assertPlanClosed(t, w, plan, "Bought instead", "Nor this")
	})
}

func TestPlan_CompletedPartIsCheckedOffDespiteHoldLabelAndCannotBeDropped(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		part := w.AddIssue(fake.Writer, "By hand", "")
		plan := addPlanIssue(w, buildStartedPlanBody(part.Number()), "needs-triage")
		w.SetIssueState(part, board.Closed)
		w.Drop(plan, 1, "Too late").AssertExitCode(1).AssertOutput("has been merged")

		w.Pickup().AssertExitCode(0)

		w.Drop(plan, 1, "Too late").AssertExitCode(1).AssertOutput("has been merged")
		assertIssueBodyContains(t, w, plan, "- [x] Part 1 — slice A → #1 merged\n- [ ] Part 2 — slice B (not started)")
		requireOpenIssues(t, w, 1)
		if state := w.GetIssue(part).State; state != board.Closed {
			t.Errorf("got a part in the state %s, expected it to stay closed as completed", state)
		}
	})
}

func TestDrop_RejectsPartWithJustMergedPullRequest(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureForge(func(o *fake.ForgeOptions) { o.KeepsIssuesOpen = true })
		plan := addPlanIssue(w, twoPartPlanBody)
		w.Pickup().AssertExitCode(0)
		w.MergePullRequest(w.RequireSinglePullRequest().Number)

		w.Drop(plan, 1, "Too late").AssertExitCode(1)

		w.Pickup().AssertExitCode(0)
		assertIssueBodyContains(t, w, plan, "- [x] Part 1 — slice A → #2 merged")
	})
}

func TestPlan_UntrustedEditIsApprovedOnlyByPlanLabel(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		unlabeled := w.AddIssue(fake.UntrustedUser, "Partition plan — Mine", twoPartPlanBody)
		plan := w.AddIssue(fake.UntrustedUser, "Partition plan — Cart", twoPartPlanBody, planLabel)
		time.Sleep(time.Hour)
		w.EditIssue(fake.UntrustedUser, plan, strings.ReplaceAll(twoPartPlanBody, "slice A", "something else"))

		w.Pickup().AssertExitCode(0)
		coretest.AssertContains(t, "the board", w.GetIneligibility(plan).Detail, string(fake.UntrustedUser))
		w.Run(plan).AssertExitCode(3).AssertOutput(string(fake.UntrustedUser))
		w.AddLabel(plan.Number(), "priority")
		w.Pickup()
		w.Run(plan).AssertExitCode(3).AssertOutput(string(fake.UntrustedUser))
		requireOpenIssues(t, w, 2)
		w.AssertLabels(unlabeled)
		coretest.AssertElements(t, "the number of calls", []int{len(w.ListCalls())}, 0)

		w.RemoveLabel(plan.Number(), planLabel)
		w.AddLabel(plan.Number(), planLabel)
		w.Pickup().AssertExitCode(0)
		w.Pickup().AssertExitCode(0)
		assertIssueBodyContains(t, w, findPartIssue(t, w, plan, 1), "something else")
	})
}

func TestPlan_AnswerToAmendmentOpensNoPart(t *testing.T) {
	for name, answer := range map[string]func(*coretest.Fixture){
		"approved, then a hold label": func(w *coretest.Fixture) {
			w.Answer("1", "approve").AssertExitCode(0)
			w.AddLabel(1, "needs-triage")
		},
		"abandoned": func(w *coretest.Fixture) {
			w.Answer("1", "abandon").AssertExitCode(0)
			w.Pickup().AssertExitCode(0)
		},
	} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				proposeOnce(w, addPlanIssue(w, twoPartPlanBody), threePartProposal)
				w.Pickup().AssertExitCode(3)
				answer(w)

				w.Pickup().AssertExitCode(0)

				w.AssertCallCount(job.Planner, 1)
				requireOpenIssues(t, w, 1)
			})
		})
	}
}

func TestPlan_ApprovalKeepsPartAddedAfterQuestion(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		plan := addPlanIssue(w, twoPartPlanBody)
		proposeOnce(w, plan, threePartProposal)
		w.Pickup().AssertExitCode(3)
		w.EditIssue(fake.Writer, plan, buildPlanBody("—", "Part 1", "Part 1", "Part 1"))
		w.Answer(plan, "approve").AssertExitCode(0)

		w.Pickup()

		assertIssueBodyContains(t, w, plan, "- [ ] Part 4 — slice D (not started)")
	})
}

func TestPlan_RowWithMissingIssueIsReportedAndDroppable(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		plan := addPlanIssue(w, buildStartedPlanBody(99))
		coretest.AssertContains(t, "the board", w.GetIneligibility(plan).Detail, "#99", "not found")

		w.Drop(plan, 1, "A slip").AssertExitCode(0)

		assertIssueBodyContains(t, w, plan, "- [x] Part 1")
	})
}

func TestPlan_OpensNextPartWhenPlannerRestatesIt(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		plan := addPlanIssue(w, twoPartPlanBody)
		w.SetAgent(job.Planner, fake.ReturnJSON(`{"status": "done", "parts": [{"slice": "slice A"}, {"slice": "slice B", "depends_on": [1]}]}`))

		w.Pickup().AssertExitCode(0)

		w.AssertCallCount(job.Planner, 1)
		w.AssertState(findPartIssue(t, w, plan, 1), job.InReview)
		coretest.AssertNotContains(t, "the plan", w.GetIssue(plan).Body, "Amended")
	})
}

func TestPlan_DoesNotImplementIssueOnlyMentionedInScope(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		other := w.AddIssue(fake.Writer, "Unrelated", "")
		plan := addPlanIssue(w, strings.ReplaceAll(twoPartPlanBody, "slice A", "slice A (see #1)"))

		w.Pickup().AssertExitCode(0)

		part := findPartIssue(t, w, plan, 1)
		w.AssertCalledFor(job.Implementer, part)
		w.AssertClosesIssues(w.RequireSinglePullRequest(), part)
		w.AssertLabels(other)
	})
}
