// Package engine runs jobs.
//
// A Job is an event loop over a record. The loop gets the ready steps from the record, records the start of each step,
// runs the step in a goroutine and applies the result, saving the record after every change. Agent calls and checks
// first acquire a slot from a semaphore that all jobs share. The loop does not poll for work: a finished step wakes
// the loop. When no step is running or ready, the lease is released and the loop exits, so a waiting job holds no
// resources.
package engine

import (
	"context"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/jobrepo"
	"github.com/drover/drover/internal/observe"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/slot"
	"github.com/drover/drover/internal/step"
)

// Executor executes the steps of one job.
type Executor interface {
	Execute(ctx context.Context, req step.Request) (job.Result, error)
}

// Observer reads what has happened to an idle job.
type Observer interface {
	ApplyBaseRename(ctx context.Context, r *job.Record, cache *observe.ReadCache) error
	Observe(ctx context.Context, r *job.Record, cache *observe.ReadCache, policy job.Policy) (job.Observation, error)
}

// Store persists records on this machine, and holds the stop requests of other processes.
type Store interface {
	SaveJob(*job.Record) error
	ConsumeStopRequest(key issue.Key) (bool, error)
}

// Prompter presents a job's question to the user.
type Prompter interface {
	// AskQuestion returns false if the user does not answer, and the job then becomes idle.
	AskQuestion(ctx context.Context, r *job.Record) (job.Answer, bool)
}

// Engine runs any number of jobs concurrently.
type Engine struct {
	// NewExecutor returns the Executor for a job. validated holds its issues if the Ready rule has just checked them.
	NewExecutor func(validated []board.Issue) Executor
	Observer    Observer
	Jobs        *jobrepo.Repository
	Store       Store
	Slots       *slot.Pool
	Prompter    Prompter // nil in a non-interactive run
	Redactor    sanitize.Redactor
	Events      event.Sink
}

// selectSemaphore returns the semaphore that limits s, or nil if s is nil.
func (e *Engine) selectSemaphore(s *job.Step) chan struct{} {
	switch {
	case s == nil:
		return nil
	case s.IsCheck():
		return e.Slots.Checks
	}
	return e.Slots.Calls
}

// ClaimJob claims a new or resumed job, provided that its claims still match snapshot. The job runs under policy.
func (e *Engine) ClaimJob(ctx context.Context, snapshot claim.Snapshot, r *job.Record, validated []board.Issue, policy job.Policy) (*Job, error) {
	lease, err := e.Jobs.Acquire(ctx, snapshot, r)
	if err != nil {
		return nil, err
	}
	return &Job{engine: e, policy: policy, record: r, lease: lease, executor: e.NewExecutor(validated), callbacks: make(chan func()), cancelByStepID: map[string]context.CancelFunc{}}, nil
}
