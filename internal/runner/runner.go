// Package runner runs agents and checks.
//
// The input of a call is a role, a prompt and a commit; its output is a result, a tree and a cost. No other state is
// shared between a job and the machine that runs the call.
//
// LocalRunner and RemoteRunner only execute. New wraps either in the layers that all runs share, from the outside in:
// the result cache, the daily budget, the choice of the agent, and the recording.
package runner

import (
	"cmp"
	"context"
	"errors"
	"io"
	"syscall"

	"github.com/drover/drover/internal/budget"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/store"
	"github.com/drover/drover/internal/workspace"
)

// Runner runs agents and checks. An error means that the run was not possible, and not that the agent or a check failed.
type Runner interface {
	RunAgent(ctx context.Context, spec Spec, progress Progress) (Outcome, error)
	// RunChecks runs setup and then the checks in a clean workspace, up to the first that fails.
	RunChecks(ctx context.Context, spec CheckSpec, progress Progress) (CheckResult, error)
}

// Progress receives the intermediate results of a run. The zero value discards them.
type Progress struct {
	Output  io.Writer
	OnUsage func(job.Usage) // receives the running total

	// onResult stores the outcome of an agent that has finished. isComplete is false until its files are stored too.
	onResult func(outcome Outcome, isComplete bool) error
	// onPrompt stores the prompt, if it differs from Spec.Prompt.
	onPrompt func(text string) error
}

func (p Progress) getOutput() io.Writer { return cmp.Or(p.Output, io.Discard) }

func (p Progress) reportUsage(total job.Usage) {
	if p.OnUsage != nil {
		p.OnUsage(total)
	}
}

func (p Progress) saveResult(outcome Outcome, isComplete bool) error {
	if p.onResult == nil {
		return nil
	}
	return p.onResult(outcome, isComplete)
}

func (p Progress) savePrompt(text string) error {
	if p.onPrompt == nil {
		return nil
	}
	return p.onPrompt(text)
}

// ObjectStore is the subset of git.Mirror with which the result cache verifies a cached tree.
type ObjectStore interface {
	ListMissingObjects(ctx context.Context, objects []string) ([]string, error)
}

// Options holds the dependencies of the layers that New adds.
type Options struct {
	Store   *store.Store
	Objects ObjectStore
	Agents  Agents
	// Limiter is nil on a worker, because each engine enforces its own daily budget.
	Limiter *budget.Limiter
	// CircuitBreaker is nil for a RemoteRunner, because each worker tracks the outages of its own agents.
	CircuitBreaker *CircuitBreaker
	Redact         RedactFunc
	Events         event.Sink
}

// New returns a Runner that adds caching, the daily budget, failover and recording to executor.
func New(executor Runner, o Options) Runner {
	var next Runner = recorder{next: executor, store: o.Store, redact: o.Redact}
	next = failover{next: next, agents: o.Agents, breaker: o.CircuitBreaker, events: o.Events}
	if o.Limiter != nil {
		next = budgetEnforcer{next: next, limiter: o.Limiter}
	}
	return resultCache{next: next, store: o.Store, objects: o.Objects}
}

// IsMachineFault reports whether err is caused by this machine's disk or directories, and so must not count against
// an issue.
func IsMachineFault(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, workspace.ErrDeleted) || errors.Is(err, git.ErrMirrorUnusable)
}
