package claim

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

// ErrLost means that another process changed the claim first.
var ErrLost = errors.New("another drover process holds the claim")

// Lease is this process's ownership of a job's claim. It is safe for concurrent use.
type Lease struct {
	manager      *Manager
	primaryIssue issue.Key    // the job's primary issue
	expiresAt    atomic.Int64 // Unix nanoseconds; not under mu, which is held for a whole push

	// mu is not a sync.Mutex because the clock of testing/synctest does not advance while a goroutine blocks on a mutex.
	mu           *semaphore.Weighted
	original     map[issue.Key]Claim // the claims before acquisition; a zero Claim if none existed
	current      map[issue.Key]Claim
	latestRecord *job.Record // highest revision written; concurrent steps may write out of order
	pushedCommit string
}

// Acquire claims all of r's issues, provided that their claims still match snapshot.
func (m *Manager) Acquire(ctx context.Context, snapshot Snapshot, r *job.Record) (*Lease, error) {
	return m.replaceClaims(ctx, snapshot, r.Issues(), m.newHeldClaim(r))
}

// Put replaces a job's claim with an idle or ended claim, provided that the claim still matches snapshot.
func (m *Manager) Put(ctx context.Context, snapshot Snapshot, r *job.Record) error {
	_, err := m.replaceClaims(ctx, snapshot, r.Issues(), newReleasedClaim(r))
	return err
}

// Remove deletes the claims of issues, provided that they still match snapshot.
func (m *Manager) Remove(ctx context.Context, snapshot Snapshot, issues []issue.Key) error {
	_, err := m.replaceClaims(ctx, snapshot, issues, nil)
	return err
}

func (m *Manager) newHeldClaim(r *job.Record) *Claim {
	return &Claim{State: StateHeld, ExpiresAt: time.Now().Add(m.LeaseDuration).UTC(), Record: r}
}

// newReleasedClaim returns the idle or ended claim for r, or nil if the claim should be deleted.
func newReleasedClaim(r *job.Record) *Claim {
	switch {
	case !r.HasEnded():
		return &Claim{State: StateIdle, Record: r}
	case r.Outcome.IssuesClosed:
		return nil
	}
	return &Claim{State: StateEnded, Record: r}
}

func (m *Manager) replaceClaims(ctx context.Context, snapshot Snapshot, issues []issue.Key, next *Claim) (*Lease, error) {
	l := &Lease{manager: m, primaryIssue: issues[0], mu: semaphore.NewWeighted(1), original: map[issue.Key]Claim{}}
	for _, key := range issues {
		l.original[key] = snapshot.ByIssue[key]
		if next != nil && key != l.primaryIssue && snapshot.ByIssue[l.primaryIssue].coversIssue(l.primaryIssue, key) && snapshot.ByIssue[key].conflictsWith(l.primaryIssue) {
			// Another job acquired the issue while this job's claims were being written sequentially.
			if next.State == StateHeld {
				return nil, ErrLost
			}
			delete(l.original, key)
		}
	}
	l.current = maps.Clone(l.original)
	usedBranches := m.strategy.load().usesBranches
	err := l.writeClaim(ctx, next)
	if errors.Is(err, git.ErrRejected) {
		if !usedBranches && m.rejectsCustomRefs(ctx) {
			m.UseBranches()
		}
		// Retry: either claims now use branches, or a competing push has released its lock on the ref.
		err = l.writeClaim(ctx, next)
	}
	if err != nil {
		if m.strategy.load().isSequential && next != nil && next.State == StateHeld {
			_ = l.Undo(ctx) // any remaining claim is taken over like the claim of a dead owner
		}
		return nil, err
	}
	return l, nil
}

func (l *Lease) lock() (unlock func()) {
	_ = l.mu.Acquire(context.Background(), 1) // fails only if the context is done
	return func() { l.mu.Release(1) }
}

// Renew extends the lease and stores the record.
func (l *Lease) Renew(ctx context.Context, r *job.Record) error {
	return l.writeClaim(ctx, l.manager.newHeldClaim(r))
}

// Push renews the lease and fast-forwards the job's remote branch to commit.
func (l *Lease) Push(ctx context.Context, r *job.Record, commit string) error {
	branchUpdate := git.RefUpdate{Ref: "refs/heads/" + r.Branch, New: commit}
	if !l.manager.strategy.load().isSequential {
		if err := l.writeClaim(ctx, l.manager.newHeldClaim(r), branchUpdate); !errors.Is(err, git.ErrNotAtomic) {
			return err
		}
	}
	return l.pushSequentially(ctx, r, branchUpdate)
}

// Release stores r and releases the lease.
func (l *Lease) Release(ctx context.Context, r *job.Record) error {
	return l.writeClaim(ctx, newReleasedClaim(r))
}

// Undo restores the claims that existed before the lease was acquired.
func (l *Lease) Undo(ctx context.Context) error {
	defer l.lock()()
	return l.compareAndSwap(ctx, l.original)
}

func (l *Lease) writeClaim(ctx context.Context, c *Claim, branchUpdates ...git.RefUpdate) error {
	defer l.lock()()
	next, pushed := map[issue.Key]Claim{}, l.pushedCommit
	for _, u := range branchUpdates {
		pushed = u.New
	}
	if c != nil {
		c.Owner, c.Serial = l.manager.Self, rand.Text()
		if c.Record != nil {
			if l.latestRecord == nil || c.Record.Revision >= l.latestRecord.Revision {
				l.latestRecord = c.Record
			}
			c.Record = l.latestRecord.WithPushApplied(pushed).Redact(l.manager.PrivateDirs)
		}
		text, err := c.encode()
		if err != nil {
			return err
		}
		if c.id, err = l.manager.Remote.WriteRecordCommit(ctx, text, l.listParentCommits()); err != nil {
			return err
		}
		for key := range l.current {
			next[key] = *c
		}
	}
	if err := l.compareAndSwap(ctx, next, branchUpdates...); err != nil {
		return err
	}
	l.pushedCommit = pushed
	if c != nil {
		l.expiresAt.Store(c.ExpiresAt.UnixNano())
	}
	return nil
}

// IsRenewalDue reports whether a third of the lease duration has elapsed. It uses the wall clock, which unlike a timer
// advances during system suspend. More than LeaseDuration remains only if the clock was set back, which also requires
// a renewal.
func (l *Lease) IsRenewalDue() bool {
	remaining := time.Until(time.Unix(0, l.expiresAt.Load()))
	return remaining < l.manager.LeaseDuration*2/3 || remaining > l.manager.LeaseDuration
}

// listParentCommits returns the current commits of branch-based claims, so that each update is a fast-forward. Forges
// may reject force-pushes to branches.
func (l *Lease) listParentCommits() []string {
	var ids []string
	for _, c := range l.current {
		if c.id != "" && isClaimBranch(c.ref) && !slices.Contains(ids, c.id) {
			ids = append(ids, c.id)
		}
	}
	return ids
}

// compareAndSwap replaces the current claims with next. It returns git.ErrNotAtomic if the remote cannot apply
// branchUpdates in the same push. After a failure, l.current reflects the pushes that succeeded.
func (l *Lease) compareAndSwap(ctx context.Context, next map[issue.Key]Claim, branchUpdates ...git.RefUpdate) error {
	strategy := l.manager.strategy.load()
	if strategy.isSequential && len(branchUpdates) > 0 {
		return git.ErrNotAtomic
	}
	for _, issues := range strategy.planPushes(l.primaryIssue, l.current, next) {
		err := l.swapAtomically(ctx, issues, next, branchUpdates...)
		if errors.Is(err, git.ErrNotAtomic) && !strategy.isSequential {
			l.manager.strategy.enable(writeStrategy{isSequential: true})
			return l.compareAndSwap(ctx, next, branchUpdates...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// swapAtomically updates the claims of issues and applies updates in one push.
func (l *Lease) swapAtomically(ctx context.Context, issues []issue.Key, next map[issue.Key]Claim, updates ...git.RefUpdate) error {
	after := map[issue.Key]Claim{}
	for _, key := range issues {
		c := next[key]
		c.ref = l.manager.strategy.load().selectRef(key, l.current[key])
		after[key] = c
		if old := l.current[key].id; old != c.id {
			updates = append(updates, git.RefUpdate{Ref: c.ref, New: c.id, CompareAndSwap: true, Old: old})
		}
	}
	if len(updates) == 0 {
		return nil
	}
	err := l.manager.Remote.Push(ctx, updates)
	if err != nil && !errors.Is(err, git.ErrNotAtomic) {
		err = l.reconcileFailedPush(ctx, after, err)
	}
	if err == nil {
		maps.Copy(l.current, after)
	}
	return err
}

// reconcileFailedPush fetches the remote to determine the actual outcome of a push that returned pushErr.
func (l *Lease) reconcileFailedPush(ctx context.Context, after map[issue.Key]Claim, pushErr error) error {
	snapshot, err := l.manager.FetchSnapshot(ctx)
	if err != nil {
		return fmt.Errorf("%w (%s)", git.ErrUnreachable, pushErr.Error())
	}
	applied, stale := true, false
	for key := range after {
		local, remote := l.current[key], snapshot.ByIssue[key]
		if key == mergeLockKey {
			remote = snapshot.mergeLock
		}
		applied = applied && remote.id == after[key].id
		if remote.id == local.id || remote.id == after[key].id {
			continue
		}
		if remote.Owner != l.manager.Self {
			return ErrLost
		}
		l.current[key], stale = remote, true
	}
	switch {
	case applied: // the push succeeded and only the response was lost
		return nil
	case stale:
		return fmt.Errorf("%w: an earlier push was applied, but its response was lost", git.ErrUnreachable)
	case strings.Contains(pushErr.Error(), "(stale info)"):
		// The claims are unchanged, so the push received an incorrect ref list, such as from a proxy's login page.
		return fmt.Errorf("%w (%s)", git.ErrUnreachable, pushErr.Error())
	}
	return pushErr
}
