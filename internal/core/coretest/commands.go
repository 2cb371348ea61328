package coretest

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/drover/drover/internal/engine"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

// errShutdown is the cancellation cause of an interrupted pickup or watch.
var errShutdown = errors.New("shut down")

// command is the body of a command.
type command func(ctx context.Context, p *Process, s components) error

func (c command) run(ctx context.Context, p *Process) error {
	s, err := p.openComponents()
	if err != nil {
		return err
	}
	return c(ctx, p, s)
}

// withLock returns a command that runs c unless another process holds the machine's lock.
func (c command) withLock() command {
	return func(ctx context.Context, p *Process, s components) error {
		if !p.machine.tryLock(p) {
			p.recordSkip("another pass or watch holds the lock for this repository on this machine")
			return nil
		}
		return c(ctx, p, s)
	}
}

func (m *Machine) runCommand(name string, flags []Flag, c command) *Process {
	m.fixture.t.Helper()
	return m.runProcess(name, flags, engine.ErrStop, c.run)
}

func (p *Process) recordReport(report Report) {
	p.update(func(r *Result) { r.Report, r.Reports = report, append(r.Reports, report) })
}

// handleReport records report and converts it into the exit code.
func (p *Process) handleReport(report Report, err error) error {
	p.recordReport(report)
	p.update(func(r *Result) {
		if report.HasFailures() {
			r.ExitCode = ExitFailure
		} else if report.HasWaitingJobs() {
			r.ExitCode = ExitWaiting
		}
	})
	return cmp.Or(err, report.Err)
}

// Run is `drover run ISSUE`.
func (m *Machine) Run(key issue.Key, flags ...Flag) *Process {
	m.fixture.t.Helper()
	return m.RunBatch([]issue.Key{key}, flags...)
}

// RunBatch is `drover run ISSUE...`.
func (m *Machine) RunBatch(issues []issue.Key, flags ...Flag) *Process {
	m.fixture.t.Helper()
	return m.runCommand(fmt.Sprint("run ", issues), flags, func(ctx context.Context, p *Process, s components) error {
		return p.handleReport(s.pipeline.Scheduler.Run(ctx, issues, s.pipeline.Policy))
	})
}

// Pickup is `drover pickup`.
func (m *Machine) Pickup(flags ...Flag) *Process {
	m.fixture.t.Helper()
	return m.runProcess("pickup", flags, errShutdown, command(runCycle).withLock().run)
}

func runCycle(ctx context.Context, p *Process, s components) error {
	report := s.pipeline.Scheduler.RunCycle(ctx, s.pipeline.Policy)
	if !report.IsEmpty() {
		p.printf("%s", report)
	} else if report.Err == nil {
		p.recordSkip(cmp.Or(report.StopReason, "no issue is Ready, and no job can continue"))
	}
	return p.handleReport(report, nil)
}

// Watch starts `drover watch` in the background. Process.Stop ends it.
func (m *Machine) Watch(flags ...Flag) *Process {
	m.fixture.t.Helper()
	return m.Background().runProcess("watch", flags, errShutdown, command(func(ctx context.Context, p *Process, s components) error {
		return s.pipeline.Scheduler.Watch(ctx, s.pipeline.Policy, func(report Report) {
			p.recordReport(report)
			p.printf("%s", report)
		})
	}).withLock().run)
}

// DryRun is `drover run --dry-run ISSUE...`, or `drover pickup --dry-run` if issues is empty. Its output has the planned
// steps of each job, without the estimate.
func (m *Machine) DryRun(issues []issue.Key, flags ...Flag) *Process {
	m.fixture.t.Helper()
	return m.runCommand("dry run", flags, func(ctx context.Context, p *Process, s components) error {
		jobs, note, err := s.pipeline.Scheduler.PreviewJobs(ctx, issues, s.pipeline.Policy)
		p.update(func(r *Result) { r.Jobs, r.SkipReason = jobs, note })
		for _, record := range jobs {
			p.printf("#%s %s", record.Issue, record.Title)
			for _, line := range record.DryRun(s.pipeline.Policy) {
				p.printf("  %s", line)
			}
		}
		p.printf("%s", note)
		return err
	})
}

// Merge is `drover merge ISSUE`.
func (m *Machine) Merge(key issue.Key, flags ...Flag) *Process {
	m.fixture.t.Helper()
	return m.runCommand(fmt.Sprint("merge ", key), flags, func(ctx context.Context, p *Process, s components) error {
		report, err := s.pipeline.Operator.MergeJob(ctx, key)
		if err = p.handleReport(report, err); err == nil && !report.HasFailures() && !report.HasWaitingJobs() && report.CountJobs(job.Merged) == 0 {
			return fmt.Errorf("#%s is not merged", key)
		}
		return err
	})
}

// Answer is `drover answer ISSUE CHOICE [TEXT]`. answer is the choice, followed by any text.
func (m *Machine) Answer(key issue.Key, answer string) *Process {
	m.fixture.t.Helper()
	return m.runCommand(fmt.Sprint("answer ", key), nil, func(ctx context.Context, p *Process, s components) error {
		record, err := s.services.Control.AnswerQuestion(ctx, key, "", job.ParseAnswer(answer))
		p.update(func(r *Result) { r.Record = record })
		return err
	})
}

// Stop is `drover stop ISSUE`.
func (m *Machine) Stop(key issue.Key) *Process {
	m.fixture.t.Helper()
	return m.runCommand(fmt.Sprint("stop ", key), nil, func(ctx context.Context, p *Process, s components) error {
		record, err := s.services.Control.StopJob(ctx, key)
		p.update(func(r *Result) { r.Record = record })
		return err
	})
}

// Release is `drover release ISSUE`.
func (m *Machine) Release(key issue.Key) *Process {
	m.fixture.t.Helper()
	return m.runCommand(fmt.Sprint("release ", key), nil, func(ctx context.Context, _ *Process, s components) error {
		return s.pipeline.Operator.ReleaseIssue(ctx, key)
	})
}

// Drop is `drover drop PLAN PART WHY`.
func (m *Machine) Drop(plan issue.Key, part int, reason string, flags ...Flag) *Process {
	m.fixture.t.Helper()
	return m.runCommand(fmt.Sprint("drop ", plan, part), flags, func(ctx context.Context, p *Process, s components) error {
		return p.handleReport(s.pipeline.Operator.DropPart(ctx, plan, part, reason))
	})
}

// Partition is `drover partition ISSUE`.
func (m *Machine) Partition(key issue.Key, flags ...Flag) *Process {
	m.fixture.t.Helper()
	return m.runCommand(fmt.Sprint("partition ", key), flags, func(ctx context.Context, p *Process, s components) error {
		return p.handleReport(s.pipeline.Operator.PartitionIssue(ctx, key, ""))
	})
}

// Architect is `drover architect [--dispatch] FOCUS`.
func (m *Machine) Architect(focus string, dispatch bool, flags ...Flag) *Process {
	m.fixture.t.Helper()
	return m.runCommand("architect", flags, command(func(ctx context.Context, p *Process, s components) error {
		item, skipReason, err := s.pipeline.Planner.RunArchitect(ctx, focus, dispatch)
		p.update(func(r *Result) { r.Issue = item })
		if skipReason != "" {
			p.recordSkip(skipReason)
		}
		if err != nil || skipReason != "" || !dispatch {
			return err
		}
		return p.handleReport(s.pipeline.Scheduler.Run(ctx, []issue.Key{item.Key}, s.pipeline.Policy))
	}).withLock())
}

// Status is `drover status`. It always waits for the result, and its Fetch is in the request log.
func (m *Machine) Status() []JobStatus {
	m.fixture.t.Helper()
	return m.startProcess("status", nil, engine.ErrStop, command(func(ctx context.Context, p *Process, s components) error {
		statuses, err := s.reader.ListStatuses(ctx)
		p.update(func(r *Result) {
			for _, status := range statuses {
				r.statuses = append(r.statuses, JobStatus{State: status.State(), Record: status.Record})
			}
		})
		return err
	}).run).AssertExitCode(ExitSuccess).Wait().statuses
}
