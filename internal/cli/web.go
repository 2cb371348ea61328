package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/app"
	"github.com/drover/drover/internal/metrics"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/web"
)

func (a *commandContext) newWebCommand() *cobra.Command {
	var rotateToken bool
	cmd := &cobra.Command{
		Use:   "web [ADDR]",
		Short: "Serve the dashboard without running jobs",
		Long: `Serve the dashboard until Ctrl-C, and print its URL, which contains a token. ADDR is
a port or a loopback address; without it, the last port is used if it is free. The token
stays the same across restarts. The dashboard shows the work of any drover on this
machine, and the jobs and questions of all machines.`,
		Example: "  drover web\n  drover web 8080",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			port, err := listen(append(args, web.AnyPort)[0])
			if err != nil {
				return err
			}
			defer port.Close()
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			return a.withRepository(ctx, func(p *app.Repository) error {
				if err := port.LoadAddress(p.State.DashboardDir(), rotateToken); err != nil {
					return err
				}
				a.terminal.Printf("%s", port.URL())
				a.terminal.Infof("The dashboard is at the URL above. Press Ctrl-C to stop it.")
				return port.Serve(ctx, newDashboardOptions(p))
			})
		},
	}
	cmd.Flags().BoolVar(&rotateToken, "rotate-token", false, "replace the token, which revokes the old URL on running dashboards too")
	return cmd
}

// listen binds the dashboard's port. Commands call it first, so that an invalid address fails before any work.
func listen(text string) (*web.Port, error) {
	address, err := web.ParseAddress(text)
	if err != nil {
		return nil, usageError{err}
	}
	return web.Listen(address)
}

func newDashboardOptions(p *app.Repository) web.Options {
	return web.Options{
		Store: p.Store, Mirror: p.Mirror, Answerer: p.Services.Control, Budget: p.Budget, Heartbeat: p.Services.Heartbeat, Secrets: p.Redactor.Secrets, Events: p.Events,
		Board: &report.BoardWatcher{Reader: p.Reader, NewLoader: p.NewLoader, Limits: p.Settings.Config.Pickup, AllowStacking: p.Services.Policy.Stack},
		Name:  p.Settings.Name(), Slots: p.Settings.Config.Parallel, Limits: p.Settings.Config.Pickup, Policy: p.Services.Policy,
	}
}

// startDashboard serves the dashboard, the metrics and the health check in the background for `drover watch`.
func (s *session) startDashboard(ctx context.Context, port *web.Port) (stop func() error) {
	options := newDashboardOptions(s.repository)
	options.HasScheduler = true
	sources := metrics.Sources{Store: options.Store, Budget: options.Budget, Heartbeat: options.Heartbeat, PollInterval: options.Limits.PollInterval.Duration}
	options.Monitor = metrics.NewHandler(sources, metrics.Health{StartedAt: time.Now(), CheckTimeout: s.repository.Settings.Config.Agent.Timeout.Duration})
	// Detach from ctx, so that the dashboard stays available while jobs shut down.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	served := make(chan error)
	go func() { served <- port.Serve(ctx, options) }()
	s.terminal.Infof("Dashboard: %s", port.URL())
	return func() error {
		cancel()
		return <-served
	}
}
