// Package report is the read model: the status of jobs, the board, totals and summaries. It never writes, and needs no
// engine.
package report

import (
	"context"
	"maps"
	"slices"

	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/jobrepo"
	"github.com/drover/drover/internal/store"
)

// Status is a job's record and whether the job is idle.
type Status struct {
	Record *job.Record
	// Idle is set if the job is runnable but no process is running it.
	Idle bool
}

// Reader reads the jobs of one repository.
type Reader struct {
	Jobs   *jobrepo.Repository
	Store  *store.Store
	Events event.Sink
}

// ListStatuses lists the jobs of all machines, and the ended jobs of this machine. If the remote is unreachable, it
// logs a warning and lists the locally stored records.
func (r *Reader) ListStatuses(ctx context.Context) ([]Status, error) {
	v, err := r.Jobs.Claims.FetchSnapshot(ctx)
	if err != nil {
		r.Events.Warn(event.ClaimError, "", "showing only the jobs stored on this machine: {error}", err)
	}
	stored, err := r.Store.ListJobs()
	if err != nil {
		return nil, err
	}
	all := map[issue.Key]Status{}
	for _, record := range stored {
		all[record.Issue] = Status{Record: record}
	}
	for _, c := range v.ByIssue {
		if c.Err != nil {
			r.Events.Warn(event.ClaimError, "", "{error}", c.Err)
		}
	}
	for _, c := range v.Jobs() {
		if all[c.Record.Issue], err = r.getStatus(c); err != nil {
			return nil, err
		}
	}
	var statuses []Status
	for _, key := range slices.SortedFunc(maps.Keys(all), issue.Compare) {
		statuses = append(statuses, all[key])
	}
	return statuses, nil
}

func (r *Reader) getStatus(c claim.Claim) (Status, error) {
	record, err := r.Jobs.LoadRecord(c)
	return Status{record, err == nil && record.State() == job.Running && !r.Jobs.Claims.IsActive(c)}, err
}

// State returns job.Paused if s.Idle is set, and otherwise the record's state.
func (s Status) State() job.State {
	if s.Idle {
		return job.Paused
	}
	return s.Record.State()
}
