package runner

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sandbox"
	"github.com/drover/drover/internal/textutil"
	"github.com/drover/drover/internal/workspace"
)

// CheckSpec is the input of one run of the project's checks.
type CheckSpec struct {
	Name     string // in the logs; "checks" if empty
	Job      issue.Key
	Base     string // as in Spec
	Commit   string
	Refs     git.CloneRefs
	Commands []string
	// FreshSetup runs workspace.setup even if its output could be reused.
	FreshSetup bool
	// WithoutServices is set for the linter.
	WithoutServices bool
	// IgnoresSetupFailure runs Commands even if setup fails, to discover the hosts that they connect to.
	IgnoresSetupFailure bool

	Attempt int `json:"-"` // as in Spec
}

func (c CheckSpec) getName() string { return cmp.Or(c.Name, "checks") }

// CommandError describes a setup or check command that failed.
type CommandError struct {
	Command  string
	Log      string // the relevant excerpt of its output
	TimedOut bool
}

func (f *CommandError) Error() string {
	if f.TimedOut {
		return textutil.FormatCodeSpan(f.Command) + " timed out"
	}
	return textutil.FormatCodeSpan(f.Command) + " failed"
}

// CheckResult is the result of a run of the checks.
type CheckResult struct {
	CommandError *CommandError `json:"Failed"` // nil if the checks passed
	// ServiceFailure names the service that did not become ready or crashed. If it is set, the checks have no result.
	ServiceFailure string
	ServiceLog     string
	RefusedHosts   []string
}

func (r CheckResult) String() string {
	switch {
	case r.ServiceFailure != "":
		return r.ServiceFailure
	case r.CommandError != nil:
		return r.CommandError.Error()
	}
	return "passed"
}

// RunChecks implements Runner.
func (l *LocalRunner) RunChecks(ctx context.Context, c CheckSpec, progress Progress) (result CheckResult, err error) {
	unlock, err := l.lockSharedNetwork(ctx)
	if err != nil {
		return result, err
	}
	defer unlock()
	s, err := l.openSession(workspace.Check, "", c.Base, progress)
	if err != nil {
		return result, err
	}
	defer s.workspace.Release()
	content := workspace.Content{Commit: c.Commit, TrustedCommit: c.Base, Refs: c.Refs, Job: c.Job, FreshSetup: c.FreshSetup}
	if result.CommandError, err = splitCommandError(s.workspace.Prepare(ctx, content, s)); err == nil && (result.CommandError == nil || c.IgnoresSetupFailure) {
		result.CommandError, err = splitCommandError(s.runChecks(ctx, c))
	}
	if service, failed := errors.AsType[*sandbox.ServiceError](err); failed {
		s.LogLine("[" + service.Error() + "]")
		result.ServiceFailure, result.ServiceLog, err = service.Error(), s.serviceLog.String(), nil
	} else if result.CommandError == nil && err == nil && !c.IgnoresSetupFailure {
		if err := s.workspace.SaveBaseCache(content); err != nil { // the result is still valid; later runs are only slower
			l.Events.Warn(event.StateWarning, c.Job, "cannot save the tool caches of the base: {error}", err)
		}
	}
	result.RefusedHosts = s.deniedHosts.list()
	return result, err
}

// runChecks runs each command in its own sandbox, unless they share services: one command may populate the database
// that the next one tests.
func (s *session) runChecks(ctx context.Context, c CheckSpec) error {
	if len(s.localRunner.Services.List) > 0 && len(c.Commands) > 0 && !c.WithoutServices {
		return s.runSequence(ctx, s.withServices(sandbox.Command{}), c.Commands...)
	}
	for _, command := range c.Commands {
		if err := s.runSequence(ctx, sandbox.Command{}, command); err != nil {
			return err
		}
	}
	return nil
}

// lockSharedNetwork serializes, across processes, the check runs that share this machine's loopback, so that they
// cannot connect to each other's servers.
func (l *LocalRunner) lockSharedNetwork(ctx context.Context) (unlock func(), err error) {
	if !l.SerializesSharedChecks || l.Sandbox.HasPrivateNetwork() {
		return func() {}, nil
	}
	lock := flock.New(filepath.Join(l.Pools.Dir, "network.lock"))
	if err := os.MkdirAll(l.Pools.Dir, 0o700); err != nil {
		return nil, err
	}
	_, err = lock.TryLockContext(ctx, 10*time.Millisecond)
	return func() { _ = lock.Close() }, err
}

// splitCommandError returns err as a *CommandError if a command failed, or as an error if it could not be run.
func splitCommandError(err error) (*CommandError, error) {
	if failed := (*CommandError)(nil); errors.As(err, &failed) {
		return failed, nil
	}
	return nil, err
}
