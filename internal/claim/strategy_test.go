package claim

import (
	"fmt"
	"slices"
	"testing"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

func TestSelectRef_KeepsRefOfExistingClaim(t *testing.T) {
	for _, tc := range []struct {
		strategy writeStrategy
		current  Claim
		expected string
	}{
		{writeStrategy{}, Claim{}, refPrefix + "7"},
		{writeStrategy{usesBranches: true}, Claim{}, branchPrefix + "7"},
		{writeStrategy{usesBranches: true}, Claim{id: "a", ref: refPrefix + "7"}, refPrefix + "7"},
		{writeStrategy{usesBranches: true}, Claim{ref: refPrefix + "7"}, branchPrefix + "7"},
	} {
		if actual := tc.strategy.selectRef("7", tc.current); actual != tc.expected {
			t.Errorf("%+v with %+v: got %s, expected %s", tc.strategy, tc.current, actual, tc.expected)
		}
	}
}

func TestPlanPushes_AcquiresPrimaryIssueFirstAndEndsItLast(t *testing.T) {
	buildClaims := func(c Claim) map[issue.Key]Claim { return map[issue.Key]Claim{"1": c, "2": c, "3": c} }
	absent := buildClaims(Claim{})
	held := buildClaims(Claim{id: "a", State: StateHeld, Record: newRecord("2", "1", "3")})
	ended := buildClaims(Claim{id: "b", State: StateEnded, Record: newRecord("2", "1", "3")})
	for name, tc := range map[string]struct {
		isSequential  bool
		current, next map[issue.Key]Claim
		expected      string
	}{
		"atomic":  {false, absent, held, "[[1 2 3]]"},
		"acquire": {true, absent, held, "[[2] [1] [3]]"},
		"retry":   {true, ended, held, "[[2] [1] [3]]"},
		"renew":   {true, held, held, "[[2]]"},
		"end":     {true, held, ended, "[[1] [3] [2]]"},
		"delete":  {true, held, nil, "[[1] [3] [2]]"},
	} {
		if actual := fmt.Sprint(writeStrategy{isSequential: tc.isSequential}.planPushes("2", tc.current, tc.next)); actual != tc.expected {
			t.Errorf("%s: got %s, expected %s", name, actual, tc.expected)
		}
	}
}

func TestStrategy_FallsBackOnlyAsFarAsRemoteRequires(t *testing.T) {
	for _, expected := range []writeStrategy{{}, {usesBranches: true}, {isSequential: true}, {usesBranches: true, isSequential: true}} {
		remote := newFakeRemote()
		remote.rejectsCustomRefs, remote.rejectsAtomicPushes = expected.usesBranches, expected.isSequential
		m := remote.newManager("a")

		requireError(t, acquireLease(t, m, "1", "2").Push(t.Context(), newRecord("1", "2"), "abc"), nil)

		if actual := m.strategy.load(); actual != expected {
			t.Errorf("got %+v, expected %+v", actual, expected)
		}
		remote.assertRefs(t, expected.selectRef("1", Claim{}), expected.selectRef("2", Claim{}), "refs/heads/work")
	}
}

func TestStrategy_KeepsCustomRefsAfterTransientRejection(t *testing.T) {
	remote := newFakeRemote()
	remote.failNextPush(git.ErrRejected, false) // a competing push has locked the ref

	acquireLease(t, remote.newManager("a"), "1")

	remote.assertRefs(t, refPrefix+"1") // the probe ref is deleted
}

func TestClaimBranches_AreFastForwardedAndAdoptedByOtherProcesses(t *testing.T) {
	remote := newFakeRemote()
	first, second := remote.newManager("a"), remote.newManager("b")
	first.UseBranches()
	lease := acquireLease(t, first, "1")
	previous := remote.refs[branchPrefix+"1"]

	requireError(t, lease.Renew(t.Context(), newRecord("1")), nil)
	acquireLease(t, second, "2")

	if actual := remote.parents[remote.refs[branchPrefix+"1"]]; !slices.Equal(actual, []string{previous}) {
		t.Errorf("got the parents %q, expected %s", actual, previous)
	}
	remote.assertRefs(t, branchPrefix+"1", branchPrefix+"2")
	if actual := fetchSnapshot(t, second).Branches; len(actual) > 0 {
		t.Errorf("got the branches %v, expected none", actual)
	}
}

func TestSequentialPush_RenewsPrimaryClaimBeforeBranchUpdate(t *testing.T) {
	remote := newFakeRemote()
	remote.rejectsAtomicPushes = true
	lease := acquireLease(t, remote.newManager("a"), "2", "1")
	remote.assertPushes(t, refPrefix+"2", refPrefix+"1")

	requireError(t, lease.Push(t.Context(), newRecord("2", "1"), "abc"), nil)

	remote.assertPushes(t, refPrefix+"2", "refs/heads/work")
}

func TestSequentialAcquire_UndoesPartialClaim(t *testing.T) {
	remote := newFakeRemote()
	remote.rejectsAtomicPushes = true
	acquireLease(t, remote.newManager("a"), "2")

	_, err := remote.newManager("b").Acquire(t.Context(), Snapshot{}, newRecord("1", "2"))

	requireError(t, err, ErrLost)
	remote.assertRefs(t, refPrefix+"2")
}

func TestPartialClaim_CoversUnwrittenIssuesUnlessAnotherJobHasThem(t *testing.T) {
	remote := newFakeRemote()
	m := remote.newManager("a")
	acquireLease(t, m, "1", "2", "3")
	// The owner died after its first sequential push, and another job has acquired #3.
	delete(remote.refs, refPrefix+"2")
	delete(remote.refs, refPrefix+"3")
	_, err := remote.newManager("b").Acquire(t.Context(), Snapshot{}, newRecord("3"))
	requireError(t, err, nil)

	snapshot := fetchSnapshot(t, m)
	if second, third := snapshot.ByIssue["2"].Record.Issue, snapshot.ByIssue["3"].Record.Issue; second != "1" || third != "3" {
		t.Errorf("got the jobs %s and %s for #2 and #3, expected 1 and 3", second, third)
	}
	_, err = m.Acquire(t.Context(), snapshot, newRecord("1", "2", "3"))
	requireError(t, err, ErrLost)
	requireError(t, m.Put(t.Context(), snapshot, newEndedRecord(job.Outcome{State: job.Abandoned}, "1", "2", "3")), nil)
	if actual := fetchSnapshot(t, m).ByIssue["3"]; actual.State != StateHeld || actual.Record.Issue != "3" {
		t.Errorf("got %+v, expected the other job's claim", actual)
	}
}
