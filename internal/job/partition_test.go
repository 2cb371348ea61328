package job

import (
	"testing"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/partition"
)

var oversizeResult = AgentResult{Status: Blocked, Oversize: true, BlockingQuestion: "Three features in one?"}

func newProposal(parts ...partition.Part) AgentResult {
	return AgentResult{Status: Done, Summary: "Two slices.", Parts: parts}
}

var twoPartProposal = newProposal(partition.Part{Scope: "cart API"}, partition.Part{Scope: "cart page", DependsOn: []int{1}})

// requestPartition makes the job one that `drover partition` has created.
func (d *driver) requestPartition() *driver {
	d.Kind, d.Partition = PartitionJob, &Partition{}
	return d
}

func TestPartition_ProposalCanBeAmendedThenRejected(t *testing.T) {
	d := newDriver(t).requestPartition().script(Planner, twoPartProposal, twoPartProposal).run()
	d.assertQuestion(AskPartition, "| cart page |")
	d.answer("amend Page first.").run()
	assertTextContains(t, d.Partition.Amendments, "Page first.")
	d.answer("reject").run().assertState(Completed)
	d.assertCalls("planner planner")
	d.assertLabels("1", StatusReady, "")
}

func TestPartition_InvalidProposalIsReturnedOnceToPlanner(t *testing.T) {
	first := partition.Part{Scope: "a (#1)"}
	for expected, result := range map[string]AgentResult{
		"cycle":          newProposal(first, partition.Part{Scope: "b", DependsOn: []int{3}}, partition.Part{Scope: "c", DependsOn: []int{2}}),
		"does not exist": newProposal(first, partition.Part{Scope: "b", DependsOn: []int{7}}),
		"#1":             newProposal(first, partition.Part{Scope: "b (#1, #2)"}),
		"out of ideas":   failedResult,
	} {
		d := newEpicDriver(t, newTask("1"), newTask("2")).requestPartition().script(Planner, result, result).run()
		d.assertState(Failed)
		d.assertCalls("planner planner")
		assertTextContains(t, d.Cause(), "no usable answer", expected)
	}
}

func TestPartition_DeclinedByPlannerContinuesAsOneChange(t *testing.T) {
	d := newDriver(t).script(Implement, oversizeResult, oversizeResult).run()
	d.assertCalls("implementer#1 planner implementer#1")
	d.assertQuestion(AskBlocked, "Three features") // the planner is called at most once
	assertTextContains(t, d.Task("1").Answers, "one change")
}

func TestPartition_DuringJobNarrowsScopeAndSpec(t *testing.T) {
	for choice, instruction := range map[string]string{"keep": "stays there", "revert": "Take out of the branch"} {
		d, result := newDriver(t, newTierTask(2)), oversizeResult
		result.Changeset = d.newChangeset()
		d.script(Implement, result).script(Planner, twoPartProposal).script(ApplyPartition, ApplyPartitionResult{PlanIssue: "9"}).run()
		d.answer("approve").run().assertQuestion(AskPartition, "later parts")
		d.answer(choice).run().assertCalls("researcher#1 spec-writer#1 implementer#1 planner spec-writer#1 implementer#1 reviewer " + specialistCalls)
		assertTextContains(t, d.Task("1").Answers, "part 1 alone: cart API", instruction)
		if d.PartOf != "9" {
			t.Errorf("got PartOf = %s, expected 9", d.PartOf)
		}
	}
}

func TestPartition_SplitsBugIntoIssues(t *testing.T) {
	bug := newTask("1")
	bug.Type = Bug
	d := newDriver(t, bug).script(Implement, oversizeResult).script(Planner, twoPartProposal).script(ApplyPartition, ApplyPartitionResult{Issues: []issue.Key{"2", "3"}}).run()
	d.assertQuestion(AskPartition, "issues of their own")
	d.answer("approve").run().assertState(InReview)
	assertTextContains(t, d.Partition.Outcome, "#2, #3")
}

func TestPartition_ConvertsLargeEpicToPlan(t *testing.T) {
	var tasks []Task
	for number := 1; number <= largeEpicTaskCount+1; number++ {
		tasks = append(tasks, newTask(issue.FromNumber(number)))
	}
	d := newEpicDriver(t, tasks...)
	d.Epic.SubIssues = []issue.Key{"1", "2"}
	d.script(Planner, newProposal(partition.Part{Scope: "API (#1)"}, partition.Part{Scope: "page (#2)"})).run().answer("approve").run()
	d.assertState(Completed)
	d.assertCalls("planner")
	d.assertLabels(issue.FromNumber(testEpicIssue), StatusNone, "")
}
