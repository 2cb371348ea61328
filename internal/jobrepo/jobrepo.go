// Package jobrepo reads and writes job records, which are stored in two locations.
//
// The store is updated after every change; the claim is updated at each push, renewal and release. After a crash on this
// machine the store's copy is newer. Once another process has claimed the job, the claim's copy is newer.
package jobrepo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/retry"
)

// Store persists records on this machine.
type Store interface {
	// SaveJob does not overwrite a stored record with a higher Epoch.
	SaveJob(*job.Record) error
	// GetJob returns nil if the store has no record for the issue.
	GetJob(key issue.Key) (*job.Record, error)
}

// Repository reads and writes the records of one repository's jobs.
type Repository struct {
	Claims *claim.Manager
	Store  Store
}

// ErrNoJob indicates that an issue has no claim.
var ErrNoJob = errors.New("has no job")

// LoadRecord returns a copy of the newest record for c, from the store or from the claim.
func (r *Repository) LoadRecord(c claim.Claim) (*job.Record, error) {
	if c.Err != nil {
		return nil, c.Err
	}
	stored, err := r.Store.GetJob(c.Record.Issue)
	if stored != nil && stored.LeaseID == c.Record.LeaseID && stored.Revision >= c.Record.Revision {
		return stored, nil
	}
	return c.Record.Clone(), err
}

// Entry is a job's claim and newest record, with the snapshot that the claim was read from.
type Entry struct {
	Snapshot claim.Snapshot
	Claim    claim.Claim
	Record   *job.Record
}

// Fetch fetches the claim of issue and the newest record of its job. Entry.Snapshot is also set with ErrNoJob.
func (r *Repository) Fetch(ctx context.Context, key issue.Key) (entry Entry, err error) {
	if entry.Snapshot, err = r.Claims.FetchSnapshot(ctx); err != nil {
		return entry, err
	}
	var found bool
	if entry.Claim, found = entry.Snapshot.ByIssue[key]; !found {
		return entry, fmt.Errorf("#%s %w: `drover status` lists the jobs", key, ErrNoJob)
	}
	entry.Record, err = r.LoadRecord(entry.Claim)
	return entry, err
}

const (
	// ReleaseTimeout is how long a command waits for the lease holder to release a job.
	ReleaseTimeout = time.Minute
	// Each poll is a git fetch, so the interval grows from minPollInterval to maxPollInterval.
	minPollInterval, maxPollInterval = 100 * time.Millisecond, 5 * time.Second
)

// WaitForRelease repeats Fetch until the lease is released, shouldWait returns false, or ReleaseTimeout elapses.
func (r *Repository) WaitForRelease(ctx context.Context, key issue.Key, shouldWait func(Entry) bool) (Entry, error) {
	for deadline, interval := time.Now().Add(ReleaseTimeout), minPollInterval; ; interval = min(interval*5/4, maxPollInterval) {
		entry, err := r.Fetch(ctx, key)
		if err != nil || !r.Claims.IsActive(entry.Claim) || !shouldWait(entry) || time.Now().After(deadline) {
			return entry, err
		}
		if err := retry.Sleep(ctx, interval); err != nil {
			return entry, err
		}
	}
}

// Acquire takes the lease on the job in record, provided that its claims still match snapshot.
func (r *Repository) Acquire(ctx context.Context, snapshot claim.Snapshot, record *job.Record) (*claim.Lease, error) {
	if err := r.assignLeaseID(record); err != nil {
		return nil, err
	}
	// The push is not canceled with ctx, so that its outcome is always known.
	return r.Claims.Acquire(context.WithoutCancel(ctx), snapshot, record.Clone())
}

// Save writes record to the claim and the store without taking the lease, provided that the claims still match
// snapshot.
func (r *Repository) Save(ctx context.Context, snapshot claim.Snapshot, record *job.Record) error {
	if err := r.assignLeaseID(record); err != nil {
		return err
	}
	if err := r.Claims.Put(ctx, snapshot, record); err != nil {
		return err
	}
	return r.Store.SaveJob(record)
}

func (r *Repository) assignLeaseID(record *job.Record) error {
	stored, err := r.Store.GetJob(record.Issue)
	record.LeaseID = rand.Text()
	if stored != nil {
		record.Epoch = max(record.Epoch, stored.Epoch)
	}
	record.Epoch++
	return err
}

// FindMerged returns the stored record of issue if its job was merged, and otherwise nil.
func (r *Repository) FindMerged(key issue.Key) *job.Record {
	if record, _ := r.Store.GetJob(key); record != nil && record.State() == job.Merged {
		return record
	}
	return nil
}

// IsClosedUnmerged reports whether part was closed without its change being in the base. The forge cannot detect a
// manual squash merge, so the job's stored record is also consulted.
func (r *Repository) IsClosedUnmerged(part board.Issue) bool {
	return part.IsClosedWithoutMerge() && r.FindMerged(part.Key) == nil
}

// FetchBranches fetches the remote, and returns the tip of each branch.
func (r *Repository) FetchBranches(ctx context.Context) (map[string]string, error) {
	snapshot, err := r.Claims.FetchSnapshot(ctx)
	return snapshot.Branches, err
}

// ConcurrentWork holds the repository's jobs and remote branches.
type ConcurrentWork struct {
	Jobs     []*job.Record
	Branches map[string]string
}

// FetchConcurrentWork fetches the jobs of all machines, and the branches.
func (r *Repository) FetchConcurrentWork(ctx context.Context) (ConcurrentWork, error) {
	snapshot, err := r.Claims.FetchSnapshot(ctx)
	if err != nil {
		return ConcurrentWork{}, err
	}
	work := ConcurrentWork{Branches: snapshot.Branches}
	for _, c := range snapshot.Jobs() {
		record := c.Record
		if c.State == claim.StateHeld { // the record of a claim that is not held is up to date
			if record, err = r.LoadRecord(c); err != nil {
				return work, err
			}
		}
		work.Jobs = append(work.Jobs, record)
	}
	return work, nil
}
