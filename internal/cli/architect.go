package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/core"
	"github.com/drover/drover/internal/issue"
)

func (a *commandContext) newArchitectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "architect [FOCUS]",
		Short: "Have an agent review the codebase and open one improvement issue",
		Long: `Open one issue, labeled needs-triage, and print its URL. It is safe for cron: it does
nothing while its previous issue is open, or while a pass holds this machine's lock.`,
	}
	auto, dispatch := addAutoFlag(cmd), cmd.Flags().Bool("dispatch", false, "label the issue ready, and run it immediately")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.runAgentCommand(cmd, *auto, func(ctx context.Context, s *session, pipeline *core.Pipeline) error {
			return s.withLock(func() error {
				item, skipReason, err := pipeline.Planner.RunArchitect(ctx, strings.Join(args, " "), *dispatch)
				switch {
				case err != nil:
					return err
				case skipReason != "":
					a.terminal.Infof("Skipped: %s.", skipReason)
					return nil
				case !*dispatch:
					a.terminal.Printf("%s", item.URL)
					return nil
				}
				a.terminal.Infof("Opened %s", item.URL)
				result, err := pipeline.Scheduler.Run(ctx, []issue.Key{item.Key}, pipeline.Policy)
				if err != nil {
					return err
				}
				return s.handleReport(ctx, result)
			})
		})
	}
	return cmd
}
