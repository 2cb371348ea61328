package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/logexcerpt"
	"github.com/drover/drover/internal/sandbox"
	"github.com/drover/drover/internal/workspace"
)

// session is the use of a workspace by one call or check. It implements agent.Host.
type session struct {
	progress    Progress
	log         io.Writer
	usage       job.Usage // the latest total that the agent reported
	localRunner *LocalRunner
	workspace   *workspace.Workspace
	home        string
	watchdog    *watchdog
	// baseCommit is the trusted commit whose package registries the session may reach.
	baseCommit string
	// hasShell is set for an agent that can run programs, and so gets the services.
	hasShell bool
	// serviceError is set if a service prevented the agent from starting, or crashed before the agent failed.
	serviceError    *sandbox.ServiceError
	serviceLog      logexcerpt.Log
	network         atomic.Pointer[sandbox.Network] // the network of the latest command
	deniedHosts     deniedHostSet
	transcriptBytes atomic.Int64 // the size of the details in the log
}

// openSession acquires a workspace, which the caller must release.
func (l *LocalRunner) openSession(purpose workspace.Purpose, owner, baseCommit string, progress Progress) (*session, error) {
	ws, err := l.Pools.Acquire(purpose, owner)
	if err != nil {
		return nil, err
	}
	return &session{progress: progress, log: progress.getOutput(), localRunner: l, workspace: ws, baseCommit: baseCommit}, nil
}

// runCommand runs c in the workspace, with additional network access to hosts and ports.
func (s *session) runCommand(ctx context.Context, c sandbox.Command, hosts []string, ports []int) error {
	c.Home = s.home
	s.workspace.ConfigureCommand(&c)
	c.ReadPaths = append(c.ReadPaths, s.localRunner.Mirror.ObjectsDir())
	closeProxy, err := s.configureNetwork(ctx, &c, hosts, ports)
	if err != nil {
		return err
	}
	defer closeProxy()
	return s.localRunner.Sandbox.Run(ctx, c)
}

// Dir implements agent.Host.
func (s *session) Dir() string { return s.workspace.Dir() }

// WorkingDir implements agent.Host.
func (s *session) WorkingDir() string { return s.workspace.VisibleDir() }

// Home implements agent.Host.
func (s *session) Home() string { return s.home }

// LogLine implements agent.Host.
func (s *session) LogLine(line string) { fmt.Fprintln(s.log, line) }

// ReportUsage implements agent.Host.
func (s *session) ReportUsage(u agent.Usage) {
	if u != (agent.Usage{}) {
		s.usage = job.Usage{USD: u.CostUSD, InputTokens: u.InputTokens, OutputTokens: u.OutputTokens}
		s.progress.reportUsage(s.usage)
	}
}

// Exec implements agent.Host.
func (s *session) Exec(ctx context.Context, p agent.Program) error {
	if p.Stdout == nil {
		p.Stdout = s.log
	}
	stderr := newTailBuffer(32 << 10)
	command := sandbox.Command{
		Argv: p.Argv, Env: p.Env, ReadPaths: p.ReadPaths, Stdin: p.Stdin,
		Stdout: s.watchdog.wrapWriter(p.Stdout), Stderr: s.watchdog.wrapWriter(io.MultiWriter(s.log, stderr)),
	}
	if s.hasShell {
		command = s.withServices(command)
	}
	err := s.runCommand(ctx, command, p.Hosts, p.Ports)
	errors.As(err, &s.serviceError)
	if exit := (*sandbox.ExitError)(nil); errors.As(err, &exit) {
		if message := strings.TrimSpace(s.localRunner.Redact.formatTail(stderr.String(), 2<<10)); message != "" {
			return fmt.Errorf("the agent failed (%w): %s", err, message)
		}
		return fmt.Errorf("the agent failed (%w)", err)
	}
	return err
}
