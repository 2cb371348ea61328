package cli

import (
	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/app"
	"github.com/drover/drover/internal/config"
)

func (a *commandContext) newWorkerCommand() *cobra.Command {
	var flagValues config.Config
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Run the calls and checks of a fleet",
		Long: `Run calls and checks for any number of repositories whose config names a fleet. It
needs the agents and their logins, DROVER_FLEET_SECRET, and no checkout or forge token.
On Ctrl-C or SIGTERM it returns the work in progress, and another worker resumes it.`,
		Example: "  drover worker --address temporal.example.com:7233 --parallel 8",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := config.Load(".")
			if err != nil {
				return err
			}
			for flag, apply := range map[string]func(){
				"address":    func() { c.Fleet.Address = flagValues.Fleet.Address },
				"namespace":  func() { c.Fleet.Namespace = flagValues.Fleet.Namespace },
				"task-queue": func() { c.Fleet.TaskQueue = flagValues.Fleet.TaskQueue },
				"parallel":   func() { c.Parallel = flagValues.Parallel },
			} {
				if cmd.Flags().Changed(flag) {
					apply()
				}
			}
			if err := c.Validate(); err != nil {
				return usageError{err}
			}
			if c.Fleet.Address == "" {
				return newUsageError("no Temporal server is set: use --address, or set fleet.address in your user config")
			}
			ctx, stop := a.newSignalContext(cmd.Context(), errShutdown)
			defer stop()
			return app.RunWorker(ctx, c, a.terminal.ShowEvent)
		},
	}
	cmd.Flags().StringVar(&flagValues.Fleet.Address, "address", "", formatOverrideHelp("fleet.address", "ADDRESS"))
	cmd.Flags().StringVar(&flagValues.Fleet.Namespace, "namespace", "", formatOverrideHelp("fleet.namespace", "NAME"))
	cmd.Flags().StringVar(&flagValues.Fleet.TaskQueue, "task-queue", "", formatOverrideHelp("fleet.task_queue", "NAME"))
	cmd.Flags().IntVar(&flagValues.Parallel, "parallel", 0, "run up to `N` calls and checks at once")
	return cmd
}
