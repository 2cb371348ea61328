package cli

import (
	"context"
	"errors"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/core"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/web"
)

func (a *commandContext) newWatchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Run passes continuously, unattended",
		Long: `Run a pass whenever work finishes or the board changes. On Ctrl-C or SIGTERM it saves
the work in progress, and the next pass on any machine resumes it.`,
		Args: cobra.NoArgs,
	}
	flags := addWorkFlags(cmd)
	address := cmd.Flags().String("web", "", "also serve the dashboard, metrics and a health check at this port or loopback `address`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		var port *web.Port
		if cmd.Flags().Changed("web") {
			if port, err = listen(*address); err != nil {
				return err
			}
			defer port.Close()
		}
		ctx, stop := a.newSignalContext(cmd.Context(), errShutdown)
		defer stop()
		flags.auto, flags.waitForFleet = true, true
		return a.withSession(ctx, flags, func(s *session) error {
			return s.runExclusive(ctx, func(pipeline *core.Pipeline) error { return s.runWatch(ctx, pipeline, port) })
		})
	}
	return cmd
}

// runWatch runs cycles until ctx is done, and serves the dashboard if port is non-nil.
func (s *session) runWatch(ctx context.Context, pipeline *core.Pipeline, port *web.Port) (err error) {
	if port != nil {
		if err := port.LoadAddress(s.repository.State.DashboardDir(), false); err != nil {
			return err
		}
		stop := s.startDashboard(ctx, port)
		defer func() { err = errors.Join(err, stop()) }()
	}
	// The process runs for days and is mostly idle, so trade GC time for lower memory use.
	debug.SetGCPercent(40)
	s.repository.Events.Info(event.SchedulerStarted, "", "watching the board, every {interval}", s.repository.Settings.Config.Pickup.PollInterval)
	return pipeline.Scheduler.Watch(ctx, pipeline.Policy, func(result report.Cycle) {
		s.terminal.Infof("\n%s\n", strings.TrimSpace(result.String()))
		if port != nil && result.HasWaitingJobs() { // repeat the URL, which has probably scrolled off the screen
			s.terminal.Infof("Answer on the dashboard: %sinbox\n", port.URL())
		}
		if err := s.sendNotification(ctx, result); err != nil {
			s.repository.Events.Warn(event.NotificationError, "", "{error}", err)
		}
	})
}
