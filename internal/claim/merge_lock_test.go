package claim

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/git"
)

func confirmLock(_ context.Context, confirm func() error) error { return confirm() }

// setMergeLock stores a merge lock of machine that nothing renews.
func (r *fakeRemote) setMergeLock(t *testing.T, machine string, remaining time.Duration) {
	r.setClaimText(t, mergeLockKey.Number(), fmt.Sprintf(`{"state": "held", "by": {"machine": %q, "id": "x"}, "expires": %q, "serial": "x"}`, machine, time.Now().Add(remaining).Format(time.RFC3339)))
}

func TestWithMergeLock_ExcludesJobsAndMachinesBeyondLeaseDuration(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		remote := newFakeRemote()
		first, second := remote.newManager("a"), remote.newManager("b")
		var holderCount atomic.Int32
		var group errgroup.Group
		for _, m := range []*Manager{first, first, second} {
			group.Go(func() error {
				return m.WithMergeLock(t.Context(), func(_ context.Context, confirm func() error) error {
					if actual := holderCount.Add(1); actual != 1 {
						t.Errorf("got %d holders, expected 1", actual)
					}
					defer holderCount.Add(-1)
					time.Sleep(2 * testLeaseDuration)
					return confirm()
				})
			})
		}
		requireError(t, group.Wait(), nil)
		remote.assertRefs(t)
	})
}

func TestWithMergeLock_TakesOverLockThatIsNotRenewed(t *testing.T) {
	for name, tc := range map[string]struct {
		machine                 string
		remaining, expectedWait time.Duration
	}{
		"dead local process":       {"a", time.Minute, 0},
		"other machine":            {"b", time.Minute, time.Minute},
		"expiry a year in advance": {"b", 365 * 24 * time.Hour, testLeaseDuration},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				remote, start := newFakeRemote(), time.Now()
				remote.setMergeLock(t, tc.machine, tc.remaining)

				requireError(t, remote.newManager("a").WithMergeLock(t.Context(), confirmLock), nil)

				if actual := time.Since(start); actual < tc.expectedWait || actual > tc.expectedWait+maxMergeLockPollInterval {
					t.Errorf("got a wait of %s, expected %s plus at most one poll interval", actual, tc.expectedWait)
				}
			})
		})
	}
}

func TestWithMergeLock_CancelsContextWhenLockIsLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		remote := newFakeRemote()
		m := remote.newManager("a")

		err := m.WithMergeLock(t.Context(), func(ctx context.Context, _ func() error) error {
			remote.setMergeLock(t, "b", time.Hour)
			<-ctx.Done()
			return ctx.Err()
		})

		requireError(t, err, ErrMergeLockLost)
		if actual := fetchSnapshot(t, m).mergeLock.Owner.Machine; actual != "b" {
			t.Errorf("got the owner %q, expected b", actual)
		}
	})
}

func TestWithMergeLock_StopsWaitingWhenContextIsDone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		remote := newFakeRemote()
		holder := remote.newManager("a")
		requireError(t, holder.WithMergeLock(t.Context(), func(ctx context.Context, _ func() error) error {
			for _, m := range []*Manager{holder, remote.newManager("b")} {
				ctx, cancel := context.WithTimeout(ctx, time.Minute)
				requireError(t, m.WithMergeLock(ctx, confirmLock), context.DeadlineExceeded)
				cancel()
			}
			return nil
		}), nil)
	})
}

func TestWithMergeLock_RetriesRelease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		remote := newFakeRemote()
		requireError(t, remote.newManager("a").WithMergeLock(t.Context(), func(context.Context, func() error) error {
			remote.failNextPush(git.ErrUnreachable, false)
			return nil
		}), nil)
		remote.assertRefs(t)
	})
}

func TestWithMergeLock_FailsIfLockIsUnreadable(t *testing.T) {
	remote := newFakeRemote()
	m := remote.newManager("a")
	remote.setClaimText(t, mergeLockKey.Number(), "not JSON")
	requireError(t, m.WithMergeLock(t.Context(), confirmLock), fetchSnapshot(t, m).mergeLock.Err)
	remote.assertPushes(t)

	remote.fetchErr = git.ErrUnreachable
	requireError(t, m.WithMergeLock(t.Context(), confirmLock), git.ErrUnreachable)
}

func TestRemoveStaleMergeLock_KeepsActiveOrChangedLock(t *testing.T) {
	remote := newFakeRemote()
	m := remote.newManager("a")
	remote.setMergeLock(t, "b", -time.Hour)
	outdated := fetchSnapshot(t, m)
	remote.setMergeLock(t, "b", time.Hour)

	requireError(t, m.RemoveStaleMergeLock(t.Context(), outdated), nil)
	requireError(t, m.RemoveStaleMergeLock(t.Context(), fetchSnapshot(t, m)), nil)
	remote.assertRefs(t, refPrefix+"0")

	remote.setMergeLock(t, "b", -time.Hour)
	requireError(t, m.RemoveStaleMergeLock(t.Context(), fetchSnapshot(t, m)), nil)
	remote.assertRefs(t)
}
