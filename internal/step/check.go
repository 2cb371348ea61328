package step

import (
	"context"
	"time"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/runner"
)

func (e *Executor) runCheckStep(ctx context.Context, req Request) (job.Result, error) {
	return e.runJobChecks(ctx, req, runner.CheckSpec{Name: "checks", Base: req.Record.TrustedCommit(), Commit: req.Record.Head, Commands: req.Policy.Checks})
}

func (e *Executor) runLint(ctx context.Context, req Request) (job.Result, error) {
	spec := runner.CheckSpec{Name: "lint", Base: req.Record.TrustedCommit(), Commit: req.Record.Head, Commands: []string{req.Policy.Lint}, WithoutServices: true}
	result, err := e.runJobChecks(ctx, req, spec)
	if err != nil || result.FailedCommand == "" || len(result.NeededHosts) > 0 {
		return job.LintResult{CheckResult: result}, err
	}
	spec.Name, spec.Commit, spec.Job, spec.Refs = "lint on the base", req.Record.BaseCommit, req.Record.Issue, e.Git.CloneRefs(req.Record.Base)
	passesOnBase, err := e.Checks.PassesLint(ctx, spec)
	return job.LintResult{CheckResult: result, PassesOnBase: passesOnBase}, err
}

func (e *Executor) runJobChecks(ctx context.Context, req Request, spec runner.CheckSpec) (job.CheckResult, error) {
	record := req.Record
	started := time.Now()
	spec.Job, spec.Attempt, spec.Refs = record.Issue, record.Attempt, e.Git.CloneRefs(record.Base)
	run, err := e.Checks.Run(ctx, spec, record.Checks.Timeouts)
	if err != nil {
		return job.CheckResult{}, err
	}
	result := job.CheckResult{
		FlakyCommand: e.Redactor.Redact(run.FlakyCommand), Timeouts: run.Timeouts, ServiceFailure: run.LastRun.ServiceFailure,
		RefusedHosts: e.sanitizeHosts(run.LastRun.RefusedHosts), NeededHosts: e.sanitizeHosts(run.NeededHosts),
	}
	e.reportRefusedHosts(req, result.RefusedHosts)
	if run.LastRun.CommandError != nil {
		result.FailedCommand, result.Log = e.Redactor.Redact(run.LastRun.CommandError.Command), e.Redactor.Secrets.Redact(run.LastRun.CommandError.Log)
	}
	if run.HasPassed() {
		e.Events.Verbose(event.ChecksPassed, record.Issue, "{name} passed ({duration_seconds})", spec.Name, event.Elapsed(time.Since(started)))
	} else {
		e.Events.Info(event.ChecksFailed, record.Issue, "{failure} ({duration_seconds})", run.LastRun, event.Elapsed(time.Since(started)))
	}
	return result, nil
}
