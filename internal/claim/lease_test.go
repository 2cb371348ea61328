package claim

import (
	"errors"
	"fmt"
	"maps"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

func TestAcquire_ClaimsAllIssuesInOnePush(t *testing.T) {
	remote := newFakeRemote()
	m := remote.newManager("a")

	acquireLease(t, m, "2", "1")

	remote.assertPushes(t, refPrefix+"1 "+refPrefix+"2")
	if jobs := fetchSnapshot(t, m).Jobs(); len(jobs) != 1 || jobs[0].Record.Issue != "2" || jobs[0].State != StateHeld || jobs[0].Owner != m.Self {
		t.Errorf("got %+v, expected one job for #2 that %v holds", jobs, m.Self)
	}
}

func TestAcquire_ClaimsNothingFromOutdatedSnapshot(t *testing.T) {
	remote := newFakeRemote()
	loser := remote.newManager("b")
	outdated := fetchSnapshot(t, loser)
	acquireLease(t, remote.newManager("a"), "2")

	_, err := loser.Acquire(t.Context(), outdated, newRecord("1", "2"))

	requireError(t, err, ErrLost)
	remote.assertRefs(t, refPrefix+"2")
}

func TestRelease_WritesClaimStateOfRecord(t *testing.T) {
	for expected, record := range map[State]*job.Record{
		StateIdle:  newRecord("1"),
		StateEnded: newEndedRecord(job.Outcome{State: job.Abandoned}, "1"),
		"":         newEndedRecord(job.Outcome{State: job.Merged, IssuesClosed: true}, "1"), // the claim is deleted
	} {
		m := newFakeRemote().newManager("a")
		requireError(t, acquireLease(t, m, "1").Release(t.Context(), record), nil)
		if actual := fetchSnapshot(t, m).ByIssue["1"].State; actual != expected {
			t.Errorf("got the state %q, expected %q", actual, expected)
		}
	}
}

func TestUndo_RestoresPreviousClaims(t *testing.T) {
	remote := newFakeRemote()
	m := remote.newManager("a")
	requireError(t, m.Put(t.Context(), Snapshot{}, newEndedRecord(job.Outcome{State: job.Failed}, "1")), nil)
	expected := maps.Clone(remote.refs)

	requireError(t, acquireLease(t, m, "1", "2").Undo(t.Context()), nil)

	if !maps.Equal(remote.refs, expected) {
		t.Errorf("got the refs %v, expected %v", remote.refs, expected)
	}
}

func TestRemove_DeletesOnlyUnchangedClaims(t *testing.T) {
	remote := newFakeRemote()
	m := remote.newManager("a")
	acquireLease(t, m, "1")
	outdated := fetchSnapshot(t, m)
	acquireLease(t, remote.newManager("b"), "1")

	requireError(t, m.Remove(t.Context(), outdated, []issue.Key{"1"}), ErrLost)
	remote.assertRefs(t, refPrefix+"1")
	requireError(t, m.Remove(t.Context(), fetchSnapshot(t, m), []issue.Key{"1"}), nil)
	remote.assertRefs(t)
}

func TestRenew_KeepsHighestRevision(t *testing.T) {
	m := newFakeRemote().newManager("a")
	lease := acquireLease(t, m, "1")
	for _, revision := range []int{5, 4} {
		record := newRecord("1")
		record.Revision = revision
		requireError(t, lease.Renew(t.Context(), record), nil)
	}
	if actual := fetchSnapshot(t, m).ByIssue["1"].Record.Revision; actual != 5 {
		t.Errorf("got the revision %d, expected 5", actual)
	}
}

func TestRenew_RedactsPrivateDirectories(t *testing.T) {
	m, record := newFakeRemote().newManager("a"), newRecord("1")
	m.PrivateDirs = m.PrivateDirs.WithAlias("/var/state", "$STATE")
	record.Halt = &job.Halt{State: job.Paused, Cause: "cannot read /var/state/notes"}

	requireError(t, acquireLease(t, m, "1").Renew(t.Context(), record), nil)

	if actual, expected := fetchSnapshot(t, m).ByIssue["1"].Record.Halt.Cause, "cannot read $STATE/notes"; actual != expected {
		t.Errorf("got the cause %q, expected %q", actual, expected)
	}
}

func TestIsRenewalDue_AfterOneThirdOfLeaseOrBackwardClockJump(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lease := acquireLease(t, newFakeRemote().newManager("a"), "1")
		assertDue := func(description string, expected bool) {
			t.Helper()
			if actual := lease.IsRenewalDue(); actual != expected {
				t.Errorf("%s: got %t, expected %t", description, actual, expected)
			}
		}
		time.Sleep(testLeaseDuration / 3)
		assertDue("at one third", false)
		time.Sleep(time.Second)
		assertDue("after one third", true)
		requireError(t, lease.Renew(t.Context(), newRecord("1")), nil)
		assertDue("after a renewal", false)
		lease.expiresAt.Add(int64(time.Hour))
		assertDue("after the clock was set back", true)
	})
}

func TestPush_UpdatesBranchAndClaimAtomically(t *testing.T) {
	remote, record := newFakeRemote(), newRecord("1")
	m := remote.newManager("a")
	lease := acquireLease(t, m, "1")
	record.Running = []job.Step{{Kind: job.Push, Commit: "abc"}}

	requireError(t, lease.Push(t.Context(), record, "abc"), nil)
	// A concurrent step renews with a copy from before the push.
	requireError(t, lease.Renew(t.Context(), record), nil)

	remote.assertPushes(t, refPrefix+"1", "refs/heads/work "+refPrefix+"1", refPrefix+"1")
	if snapshot := fetchSnapshot(t, m); snapshot.Branches["work"] != "abc" || snapshot.ByIssue["1"].Record.RemoteHead != "abc" {
		t.Errorf("got the branches %v and the recorded tip %q, expected abc in both", snapshot.Branches, snapshot.ByIssue["1"].Record.RemoteHead)
	}
}

func TestPush_FailsForSupersededOwner(t *testing.T) {
	for _, isSequential := range []bool{false, true} {
		remote := newFakeRemote()
		remote.rejectsAtomicPushes = isSequential
		lease := acquireLease(t, remote.newManager("a"), "1")
		acquireLease(t, remote.newManager("b"), "1")

		requireError(t, lease.Push(t.Context(), newRecord("1"), "abc"), ErrLost)

		remote.assertRefs(t, refPrefix+"1")
	}
}

func TestRenew_ClassifiesFailedPush(t *testing.T) {
	for name, tc := range map[string]struct {
		pushErr   error
		isApplied bool
		expected  error
	}{
		"lost response":      {git.ErrUnreachable, true, nil},
		"lost request":       {git.ErrUnreachable, false, git.ErrUnreachable},
		"incorrect ref list": {fmt.Errorf("%w: [rejected] (stale info)", git.ErrRejected), false, git.ErrUnreachable},
		"declined by a hook": {fmt.Errorf("%w: [remote rejected] (hook declined)", git.ErrRejected), false, git.ErrRejected},
	} {
		t.Run(name, func(t *testing.T) {
			remote := newFakeRemote()
			lease := acquireLease(t, remote.newManager("a"), "1")
			remote.failNextPush(tc.pushErr, tc.isApplied)

			err := lease.Renew(t.Context(), newRecord("1"))

			requireError(t, err, tc.expected)
			if errors.Is(err, git.ErrRejected) && errors.Is(err, git.ErrUnreachable) {
				t.Errorf("got %v, expected only %v", err, tc.expected)
			}
			requireError(t, lease.Renew(t.Context(), newRecord("1")), nil)
		})
	}
}

func TestRenew_AdoptsOwnUnconfirmedPush(t *testing.T) {
	remote := newFakeRemote()
	lease := acquireLease(t, remote.newManager("a"), "1")
	remote.failNextPush(git.ErrUnreachable, true)
	remote.fetchErr = git.ErrUnreachable
	requireError(t, lease.Renew(t.Context(), newRecord("1")), git.ErrUnreachable)
	remote.fetchErr = nil

	requireError(t, lease.Renew(t.Context(), newRecord("1")), git.ErrUnreachable) // transient, and not ErrLost
	requireError(t, lease.Renew(t.Context(), newRecord("1")), nil)
}

// The test deadlocks if a goroutine that waits for the lease's lock is not durably blocked.
func TestRenew_SerializesConcurrentPushes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		remote := newFakeRemote()
		lease, start := acquireLease(t, remote.newManager("a"), "1"), time.Now()
		remote.interceptPush = func(_ []git.RefUpdate, apply func() error) error {
			time.Sleep(time.Second)
			return apply()
		}
		var group errgroup.Group
		for range 3 {
			group.Go(func() error { return lease.Renew(t.Context(), newRecord("1")) })
		}
		requireError(t, group.Wait(), nil)
		if actual := time.Since(start); actual != 3*time.Second {
			t.Errorf("got a duration of %s, expected 3s", actual)
		}
	})
}
