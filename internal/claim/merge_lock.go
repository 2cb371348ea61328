package claim

import (
	"context"
	"errors"
	"hash/crc32"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/retry"
)

// mergeLockKey is the pseudo issue number of the merge lock, the claim on the entire repository.
const mergeLockKey issue.Key = ""

// maxMergeLockPollInterval is the maximum delay between polls of a merge lock that another process holds.
const maxMergeLockPollInterval = 5 * time.Second

// WithMergeLock runs f while this process holds the merge lock, which serializes merges across machines. The context
// of f is canceled if the lock is lost. f must call confirm immediately before any action that requires the lock.
func (m *Manager) WithMergeLock(ctx context.Context, f func(ctx context.Context, confirm func() error) error) error {
	m.semaphoreOnce.Do(func() { m.mergeSemaphore = semaphore.NewWeighted(1) })
	if err := m.mergeSemaphore.Acquire(ctx, 1); err != nil {
		return err
	}
	defer m.mergeSemaphore.Release(1)
	l, err := m.acquireMergeLock(ctx)
	if err != nil {
		return err
	}
	detachedCtx := context.WithoutCancel(ctx)
	ctx, cancel := context.WithCancelCause(ctx)
	confirm := func() error {
		err := l.writeClaim(detachedCtx, m.newHeldClaim(nil))
		if errors.Is(err, ErrLost) {
			err = ErrMergeLockLost // distinguish the loss of the merge lock from the loss of the job's claim
			cancel(err)
		}
		return err
	}
	renewed := make(chan struct{})
	go func() {
		defer close(renewed)
		for retry.Sleep(ctx, m.LeaseDuration/3) == nil {
			_ = confirm() // a failed renewal is retried, and f calls confirm before acting
		}
	}()
	err = f(ctx, confirm)
	if errors.Is(context.Cause(ctx), ErrMergeLockLost) && err != nil {
		err = ErrMergeLockLost
	}
	cancel(nil)
	<-renewed
	for attempt := 0; attempt < 3 && errors.Is(l.writeClaim(detachedCtx, nil), git.ErrUnreachable); attempt++ { // an unreleased lock expires with its lease
		time.Sleep(time.Second)
	}
	return err
}

// RemoveStaleMergeLock removes the merge lock if its owner is inactive, provided that the lock still matches snapshot.
func (m *Manager) RemoveStaleMergeLock(ctx context.Context, snapshot Snapshot) error {
	if snapshot.mergeLock.id == "" || m.IsActive(snapshot.mergeLock) {
		return nil
	}
	if err := m.Remove(ctx, Snapshot{ByIssue: map[issue.Key]Claim{mergeLockKey: snapshot.mergeLock}}, []issue.Key{mergeLockKey}); !errors.Is(err, ErrLost) {
		return err
	}
	return nil
}

// ErrMergeLockLost means that another machine has taken over the merge lock.
var ErrMergeLockLost = errors.New("another drover process has taken over the merge lock")

func (m *Manager) acquireMergeLock(ctx context.Context) (*Lease, error) {
	var serial string
	var lastChangeAt time.Time
	for delay := 100 * time.Millisecond; ; delay = min(2*delay, maxMergeLockPollInterval) {
		snapshot, err := m.FetchSnapshot(ctx)
		if snapshot.mergeLock.Serial != serial {
			serial, lastChangeAt = snapshot.mergeLock.Serial, time.Now()
		}
		switch {
		case err != nil:
			return nil, err
		case snapshot.mergeLock.Err != nil:
			return nil, snapshot.mergeLock.Err
		// A running process can leave a stale lock. A lock owned by this process is stale, because the caller holds
		// mergeSemaphore. A lock that is not renewed for LeaseDuration has expired, regardless of the owner's clock.
		case !m.IsActive(snapshot.mergeLock) || snapshot.mergeLock.Owner == m.Self || time.Now().After(snapshot.mergeLock.ExpiresAt) || time.Since(lastChangeAt) > m.LeaseDuration:
			l, err := m.replaceClaims(context.WithoutCancel(ctx), Snapshot{ByIssue: map[issue.Key]Claim{mergeLockKey: snapshot.mergeLock}}, []issue.Key{mergeLockKey}, m.newHeldClaim(nil))
			if !errors.Is(err, ErrLost) {
				return l, err
			}
		}
		if err := retry.Sleep(ctx, delay/2+m.ComputeJitter(delay/2)); err != nil {
			return nil, err
		}
	}
}

// ComputeJitter returns a duration below limit that differs between processes, to avoid repeated collisions. The value
// depends only on the process ID and the clock, so simulations are reproducible.
func (m *Manager) ComputeJitter(limit time.Duration) time.Duration {
	source := rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(m.Self.ID))), uint64(time.Now().UnixNano()))
	return time.Duration(rand.New(source).Int64N(int64(limit)))
}
