package control

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover/drover/internal/engine"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/jobrepo"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/scheduler"
	"github.com/drover/drover/internal/snapshot"
	"github.com/drover/drover/internal/tracker"
)

// Operator carries out the commands that run a job's steps.
type Operator struct {
	Service   *Service
	Scheduler *scheduler.Scheduler
	Engine    *engine.Engine
	Jobs      *jobrepo.Repository
	Loader    *snapshot.Loader
	Tracker   tracker.Tracker
	Policy    job.Policy
	Redactor  sanitize.Redactor
	Events    event.Sink
}

func (o *Operator) loadSnapshot(ctx context.Context, key issue.Key) (*snapshot.Snapshot, error) {
	return o.Loader.Load(ctx, snapshot.Query{Requested: []issue.Key{key}, AllowStacking: o.Policy.Stack})
}

// MergeJob runs the job of issue with the user's approval to merge. The job must have a pull request.
func (o *Operator) MergeJob(ctx context.Context, key issue.Key) (report.Cycle, error) {
	entry, err := o.Jobs.Fetch(ctx, key)
	if merged := o.Jobs.FindMerged(key); errors.Is(err, jobrepo.ErrNoJob) && merged != nil {
		o.Events.Info(event.JobSkipped, key, "it is merged already")
		return report.Cycle{Outcomes: []report.Outcome{{Record: merged}}}, nil
	}
	switch record := entry.Record; {
	case err != nil:
		return report.Cycle{}, err
	case record.PullRequest == nil || record.Outcome != nil && record.Outcome.State != job.Merged:
		return report.Cycle{}, fmt.Errorf("#%s is %s, and has no open pull request to merge", key, record.State())
	case record.Halt != nil && record.Halt.State != job.Paused:
		return report.Cycle{}, fmt.Errorf("#%s is %s: `drover run %s` must resume the job first", key, record.Halt.State, key)
	}
	policy := o.Policy
	policy.MergeMode = job.ExplicitMerge
	return o.Scheduler.Run(ctx, []issue.Key{key}, policy)
}
