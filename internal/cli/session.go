package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/app"
	"github.com/drover/drover/internal/control"
	"github.com/drover/drover/internal/core"
	"github.com/drover/drover/internal/engine"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/notify"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/runner"
	"github.com/drover/drover/internal/term"
)

// session is a repository opened by a command that runs jobs.
type session struct {
	terminal   *term.Terminal
	repository *app.Repository
	flags      *workFlags
	notifier   *notify.Notifier
}

// withSession loads the settings, applies flags, opens the project and calls f. The cheapest validations run first.
func (a *commandContext) withSession(ctx context.Context, flags *workFlags, f func(*session) error) error {
	settings, err := loadSettings(ctx)
	if err != nil {
		return err
	}
	if err := flags.apply(&settings); err != nil {
		return err
	}
	return a.withSessionSettings(ctx, settings, flags, f)
}

func (a *commandContext) withSessionSettings(ctx context.Context, settings app.Settings, flags *workFlags, f func(*session) error) error {
	notifier, err := settings.NewNotifier()
	if err != nil {
		return err
	}
	return a.withOpenedRepository(ctx, settings, func(p *app.Repository) error {
		a.terminal.StartLiveView(func() []report.Job { return a.liveJobs.ListJobs(p.Store) })
		defer a.terminal.Restore()
		return f(&session{terminal: a.terminal, repository: p, flags: flags, notifier: notifier})
	})
}

// newPipeline constructs the components that run jobs.
func (s *session) newPipeline(ctx context.Context) (*core.Pipeline, error) {
	options := core.Session{PrepareOnly: s.flags.prepare, LimitUSD: s.flags.overrides.Budget.PerIssue}
	if !s.flags.auto && s.terminal.IsInteractive() {
		options.Prompter = s
		if s.flags.confirmsIssues && !s.flags.dryRun {
			options.Confirmer = s
		}
	}
	return s.repository.NewPipeline(ctx, options)
}

// preparePipeline is newPipeline, after verifying that calls can run.
func (s *session) preparePipeline(ctx context.Context) (*core.Pipeline, error) {
	if err := s.repository.Prepare(ctx); err != nil && (!s.flags.waitForFleet || !errors.Is(err, runner.ErrNoRunner)) {
		return nil, err
	}
	return s.newPipeline(ctx)
}

// runIssueCommand runs f on the issue that arg names, with the configured settings, and converts its report into an
// exit status.
func (a *commandContext) runIssueCommand(cmd *cobra.Command, arg string, auto bool, f func(context.Context, *control.Operator, issue.Key) (report.Cycle, error)) error {
	return a.runAgentCommand(cmd, auto, func(ctx context.Context, s *session, pipeline *core.Pipeline) error {
		issues, err := parseIssues(s.repository, arg)
		if err != nil {
			return err
		}
		result, err := f(ctx, pipeline.Operator, issues[0])
		if err != nil {
			return err
		}
		return s.handleReport(ctx, result)
	})
}

// runAgentCommand runs a command that calls agents and has no flags that override the settings.
func (a *commandContext) runAgentCommand(cmd *cobra.Command, auto bool, f func(context.Context, *session, *core.Pipeline) error) error {
	ctx, stop := a.newSignalContext(cmd.Context(), engine.ErrStop)
	defer stop()
	settings, err := loadSettings(ctx)
	if err != nil {
		return err
	}
	return a.withSessionSettings(ctx, settings, &workFlags{auto: auto}, func(s *session) error {
		pipeline, err := s.preparePipeline(ctx)
		if err != nil {
			return err
		}
		return f(ctx, s, pipeline)
	})
}
