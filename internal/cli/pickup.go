package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/core"
	"github.com/drover/drover/internal/report"
)

func (a *commandContext) newPickupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pickup",
		Short: "Run one pass: resume open jobs, and start Ready issues",
		Long: `Run one pass over the board: finalize or resume the existing jobs, then start
Ready issues until none is left or a limit is reached. It is safe for cron: if there
is nothing to do, or another pass is running, it prints the reason and exits 0.`,
		Args: cobra.NoArgs,
	}
	flags := addWorkFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, stop := a.newSignalContext(cmd.Context(), errShutdown)
		defer stop()
		flags.confirmsIssues = true
		return a.withSession(ctx, flags, func(s *session) error {
			return s.runExclusive(ctx, func(pipeline *core.Pipeline) error { return s.runCycle(ctx, pipeline) })
		})
	}
	return cmd
}

// runExclusive runs f under this machine's lock for the repository. It skips f in a dry run or if another process
// holds the lock.
func (s *session) runExclusive(ctx context.Context, f func(*core.Pipeline) error) error {
	if s.flags.dryRun {
		return s.printDryRun(ctx, nil)
	}
	pipeline, err := s.preparePipeline(ctx)
	if err != nil { // send a notification, because the run may be unattended
		return s.handleReport(ctx, report.Cycle{Err: err})
	}
	return s.withLock(func() error { return f(pipeline) })
}

func (s *session) withLock(f func() error) error {
	unlock, locked, err := s.repository.State.TryLockCycle()
	if err != nil {
		return err
	}
	defer unlock()
	if !locked {
		s.terminal.Infof("Skipped: another pass or watch holds the lock for this repository on this machine.")
		return nil
	}
	return f()
}

func (s *session) runCycle(ctx context.Context, pipeline *core.Pipeline) error {
	result := pipeline.Scheduler.RunCycle(ctx, pipeline.Policy)
	switch {
	case !result.IsEmpty():
		s.terminal.Infof("\n%s", strings.TrimSpace(result.String()))
	case result.Err == nil:
		s.terminal.Infof("Skipped: %s.", cmp.Or(result.StopReason, "no issue is Ready, and no job can continue"))
	}
	return s.handleReport(ctx, result)
}
