package job

import (
	"testing"

	"github.com/drover/drover/internal/partition"
)

// newPlanDriver returns a driver for the job of a plan whose first SyncPlan step reports status.
func newPlanDriver(t *testing.T, status partition.PlanStatus) *driver {
	d := newDriverFor(t, CreateParams{ClaimedIssues: []ClaimedIssue{{Issue: "1"}}, Plan: &Plan{NeedsSync: true, CanCreateParts: true}, Base: "main", BaseCommit: firstBaseTip})
	return d.script(SyncPlan, SyncPlanResult{status}).script(CreatePart, CreatePartResult{Issue: "2"})
}

func (d *driver) assertCreatedParts(expected int) {
	d.t.Helper()
	if actual := d.Plan.CreatedIssues; len(actual) != expected {
		d.t.Errorf("got the part issues %v, expected %d", actual, expected)
	}
}

func TestPlanJob_StatusDeterminesCallsAndParts(t *testing.T) {
	for name, c := range map[string]struct {
		status partition.PlanStatus
		stack  bool
		calls  string
		parts  int
	}{
		"no next part":      {partition.PlanStatus{}, false, "", 0},
		"next part":         {partition.PlanStatus{NextPart: 2}, false, "planner", 1},
		"approved today":    {partition.PlanStatus{NextPart: 1, RecentlyApproved: true}, false, "", 1},
		"requires stacking": {partition.PlanStatus{NextPart: 2, RequiresStacking: true}, false, "", 0},
		"--stack":           {partition.PlanStatus{NextPart: 2, RequiresStacking: true}, true, "planner", 1},
	} {
		t.Run(name, func(t *testing.T) {
			d := newPlanDriver(t, c.status)
			d.policy.Stack = c.stack
			d.run().assertState(Completed)
			d.assertCalls(c.calls)
			d.assertCreatedParts(c.parts)
		})
	}
}

func TestPlanJob_StackQuestionIsAnsweredOrCleared(t *testing.T) {
	stacked := partition.PlanStatus{NextPart: 2, RequiresStacking: true}
	for answer, parts := range map[string]int{"stack": 1, "wait": 0, "": 1} {
		d := newPlanDriver(t, stacked)
		d.policy.Interactive = true
		d.run().assertQuestion(AskStack, "part 2 depends on")
		if answer == "" { // the dependency was merged
			d.Plan.NeedsSync = true
			d.script(SyncPlan, SyncPlanResult{partition.PlanStatus{NextPart: 2}})
		} else {
			d.answer(answer).script(SyncPlan, SyncPlanResult{stacked})
		}
		d.run().assertCreatedParts(parts)
		d.assertLabels("1", StatusNone, "")
	}
}

func TestPlanJob_UnreadableTextRaisesQuestionUntilFixed(t *testing.T) {
	d := newPlanDriver(t, partition.PlanStatus{Problem: "line 9 is no row"}).run()
	d.assertQuestion(AskManual, "line 9")
	d.answer("retry").script(SyncPlan, SyncPlanResult{partition.PlanStatus{NextPart: 1}}).run().assertCreatedParts(1)
}

func TestPlanJob_AmendmentWaitsForAnswer(t *testing.T) {
	start := func(t *testing.T) *driver {
		next := partition.PlanStatus{NextPart: 1}
		d := newPlanDriver(t, next).script(SyncPlan, SyncPlanResult{next}).script(Planner, twoPartProposal).run()
		d.assertQuestion(AskPartition, "change the plan")
		d.assertCreatedParts(0)
		return d
	}
	t.Run("approve", func(t *testing.T) {
		d := start(t).answer("approve").run()
		d.assertCalls("planner")
		d.assertCreatedParts(1)
	})
	t.Run("plan edited meanwhile", func(t *testing.T) {
		start(t).answer("approve").script(ApplyPartition, ApplyPartitionResult{Stale: true}).run().assertCalls("planner planner")
	})
	t.Run("hold label", func(t *testing.T) {
		start(t).answer("approve").resume(func(o *Observation) { o.PlanHasHoldLabel = true }).run().assertCreatedParts(0)
	})
	t.Run("abandon", func(t *testing.T) { start(t).answer("abandon").run().assertLabels("1", StatusNone, ReadyForHuman) })
}

func TestPlanJob_DroppedPartWithDependentsCallsPlanner(t *testing.T) {
	d := newPlanDriver(t, partition.PlanStatus{HasOrphanedParts: true})
	d.Plan.DroppedPart = &partition.DroppedPart{Part: 1, Reason: "Bought instead"}
	d.run().assertCalls("planner")
	assertTextContains(t, d.Partition.Reason, "Part 1 has been dropped (Bought instead)")
}
