package job

import (
	"slices"
	"testing"

	"github.com/drover/drover/internal/board"
)

const parentTip = "aa"

var closedParent = ParentObservation{Dropped: true, Onto: firstBaseTip, Problem: ParentProblem{Kind: ParentClosed}}

// newStackedDriver returns a driver for #2, a part that is stacked on #1.
func newStackedDriver(t *testing.T) *driver {
	params := newParams(newTask("2"))
	params.BaseCommit, params.PartOf = parentTip, "9"
	params.Parent = &Parent{Issue: "1", PullRequest: 40, Branch: "drover/1", RootCommit: firstBaseTip}
	return newDriverFor(t, params)
}

// resumeWithParent runs the job until it is idle, clears the history, and resumes it with parent.
func (d *driver) resumeWithParent(parent ParentObservation) *driver {
	d.t.Helper()
	d.run().takeSteps()
	return d.resume(func(o *Observation) { o.Parent = &parent })
}

func (d *driver) assertTarget(branch, baseCommit string) {
	d.t.Helper()
	d.assertState(InReview)
	if d.PullRequest.Base != branch || d.RemoteBaseCommit != baseCommit {
		d.t.Errorf("got %+v on %s, expected a pull request for %s on %s", d.PullRequest, d.RemoteBaseCommit, branch, baseCommit)
	}
}

func TestStack_TargetsParentAndTrustsRootCommit(t *testing.T) {
	d := newStackedDriver(t).run()
	d.assertTarget("drover/1", parentTip)
	if parent, behind := d.StackPosition(map[string]string{"main": firstBaseTip}); parent != "1" || behind || d.TrustedCommit() != firstBaseTip {
		t.Errorf("got the parent #%s, behind = %t and the trusted commit %s, expected #1, false and %s", parent, behind, d.TrustedCommit(), firstBaseTip)
	}
}

func TestRestack_ReviewsAgainOnlyIfDiffChanged(t *testing.T) {
	merged := ParentObservation{Onto: "bb", Merged: true}
	for name, c := range map[string]struct {
		parent        ParentObservation
		restack       Result
		isSameDiff    bool
		calls, target string
	}{
		"parent moved":  {ParentObservation{Onto: "bb"}, nil, true, "", "drover/1"},
		"parent merged": {merged, nil, true, "", "main"},
		"diff changed":  {merged, nil, false, "reviewer", "main"},
		"conflict":      {merged, MergeBaseResult{BaseCommit: "bb", Conflicts: ConflictResult{Changeset: Changeset{Tree: "7e"}, Files: []string{"a"}}}, false, "fixer reviewer", "main"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newStackedDriver(t).resumeWithParent(c.parent).script(CheckParent, CheckParentResult{&c.parent})
			d.script(Restack, c.restack).script(Scan, ScanResult{MatchesApproved: c.isSameDiff}).run()
			d.assertTarget(c.target, "bb")
			if d.Checks.PassedCommit != d.Head || (d.countSteps(UpdateDependencyLine) == 1) != c.parent.Merged {
				t.Errorf("got the steps %+v, expected a check, and a new dependency line only after a merge", d.history)
			}
			d.assertCalls(c.calls)
		})
	}
}

func TestRestack_PrecedesReviewIfParentMergesDuringImplementation(t *testing.T) {
	d := newStackedDriver(t).script(CheckParent, CheckParentResult{&ParentObservation{Onto: "bb", Merged: true}}).run()
	d.assertTarget("main", "bb")
	d.assertCalls("implementer#2 reviewer " + specialistCalls)
}

func TestStack_ReworkAdaptsBeforeReview(t *testing.T) {
	for name, c := range map[string]struct {
		parent        ParentObservation
		restack       Result
		calls, target string
	}{
		"closed":    {closedParent, nil, "fixer reviewer", "main"},
		"rewritten": {ParentObservation{Onto: "bb", Problem: ParentProblem{Kind: ParentRewritten, Subject: "bb"}, AncestorDropped: true}, nil, "fixer reviewer", "drover/1"},
		"conflict":  {closedParent, MergeBaseResult{BaseCommit: firstBaseTip, Conflicts: ConflictResult{Changeset: Changeset{Tree: "7e"}, Files: []string{"a"}}}, "fixer fixer reviewer", "main"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newStackedDriver(t).resumeWithParent(c.parent).run()
			d.assertQuestion(AskParent, "stacked on #1, and "+c.parent.Problem.describe(d.Base))
			d.answer("rework").resume(func(o *Observation) { o.Parent = &c.parent }).script(Restack, c.restack).run()
			d.assertCalls(c.calls)
			d.assertTarget(c.target, c.parent.Onto)
			assertTextContains(t, d.Amendments, "built on #1", c.parent.Problem.describe(d.Base))
			if d.HasDroppedParentCommits() != c.parent.Dropped {
				t.Errorf("got HasDroppedParentCommits = %t, expected %t", d.HasDroppedParentCommits(), c.parent.Dropped)
			}
		})
	}
}

func TestStack_WaitEndsWhenParentIsMergedWithoutItsAncestor(t *testing.T) {
	parent := ParentObservation{Onto: "bb", Problem: ParentProblem{Kind: ParentLostAncestor, Subject: "#9"}, AncestorDropped: true}
	d := newStackedDriver(t).resumeWithParent(parent).answer("wait").resumeWithParent(parent).run()
	d.assertState(InReview)
	parent.Merged = true
	d.resumeWithParent(parent).run().assertQuestion(AskParent, "#9")
	if choices := d.Question.Choices(); slices.Contains(choices, string(Wait)) {
		t.Errorf("got the choices %q, expected no wait for a merged parent", choices)
	}
}

func TestStack_WaitLastsUntilParentChangesAgain(t *testing.T) {
	d := newStackedDriver(t).resumeWithParent(closedParent).answer("wait").resumeWithParent(closedParent).run()
	d.assertTarget("drover/1", parentTip)
	d.assertCalls("")
	d.resumeWithParent(ParentObservation{Onto: "bb", Problem: ParentProblem{Kind: ParentRewritten, Subject: "bb"}}).assertQuestion(AskParent, "rewritten")
	d.resumeWithParent(ParentObservation{}).run().assertTarget("drover/1", parentTip)

	unpublished := newStackedDriver(t).script(CheckParent, CheckParentResult{&closedParent}).run().answer("wait").run()
	unpublished.assertState(Paused)
	unpublished.assertCalls("implementer#2")
}

func TestStack_PullRequestClosedWithParentBranchRaisesQuestion(t *testing.T) {
	d := newStackedDriver(t).run().resume(func(o *Observation) { o.PullRequest.State, o.PullRequest.BaseDeleted = board.PullRequestClosed, true })
	d.assertQuestion(AskManual, "branch of #1 was deleted")
}
