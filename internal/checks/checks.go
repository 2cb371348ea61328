// Package checks runs the project's checks: it reruns a failure to detect flaky checks, and caches the results for the
// base branch.
package checks

import (
	"context"
	"time"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/runner"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/slot"
	"github.com/drover/drover/internal/store"
)

// Executor runs checks once, locally or on a worker.
type Executor interface {
	RunChecks(ctx context.Context, spec runner.CheckSpec, progress runner.Progress) (runner.CheckResult, error)
}

// Git is the part of git.Mirror that a Runner uses.
type Git interface {
	ResolveTree(ctx context.Context, commit string) (string, error)
	CloneRefs(base string) git.CloneRefs
}

// Store stores the results of this machine's checks on the base branch.
type Store interface {
	GetBaseCheck(key string) (result store.BaseCheck, found bool, err error)
	SaveBaseCheck(key string, result store.BaseCheck) error
}

// Runner runs a repository's checks.
type Runner struct {
	Executor Executor
	Git      Git
	Store    Store
	Slots    *slot.Pool
	Redactor sanitize.Redactor
	Events   event.Sink

	Setup, Lint, Format string
	Commands            []string
	// Environment identifies the other settings on which a result depends.
	Environment string
	// FailureTTL is how long a failure of the base is reused. StartedAt is when this process began.
	FailureTTL time.Duration
	StartedAt  time.Time
}

// Result is the combined result of a check run and its optional rerun.
type Result struct {
	LastRun      runner.CheckResult
	FlakyCommand string // the command that failed first, if the rerun passed
	Timeouts     int
	NeededHosts  []string // see job.CheckResult.NeededHosts
}

// HasPassed reports whether the last run succeeded.
func (r Result) HasPassed() bool {
	return r.LastRun.CommandError == nil && r.LastRun.ServiceFailure == ""
}

// Run runs spec, and reruns them once after a failure unless the timeouts, including previousTimeouts, have
// reached job.MaxCheckTimeouts. The rerun repeats setup, so that cached setup output cannot cause a commit to fail.
func (c *Runner) Run(ctx context.Context, spec runner.CheckSpec, previousTimeouts int) (run Result, err error) {
	runOnce := func() {
		if run.LastRun, err = c.Executor.RunChecks(ctx, spec, runner.Progress{}); run.LastRun.CommandError != nil && run.LastRun.CommandError.TimedOut {
			run.Timeouts++
		}
	}
	runOnce()
	if first := run.LastRun; err == nil && !run.HasPassed() && previousTimeouts+run.Timeouts < job.MaxCheckTimeouts {
		c.Events.Verbose(event.ChecksRerun, spec.Job, "{failure}: rerunning the checks", first)
		spec.FreshSetup = true
		if runOnce(); err == nil && run.HasPassed() && first.CommandError != nil {
			run.FlakyCommand = first.CommandError.Command
			c.Events.Warn(event.ChecksFlaky, spec.Job, "a check is flaky: {failure} on {commit:.10s}, and then passed", first, spec.Commit)
		}
	}
	if err == nil {
		run.NeededHosts, err = c.findNeededHosts(run.LastRun.RefusedHosts, run.HasPassed())
	}
	return run, err
}
