package cli

import (
	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/engine"
	"github.com/drover/drover/internal/secret"
)

func (a *commandContext) newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run ISSUE...",
		Short: "Turn an issue, an epic or a batch into a pull request",
		Long: `Run one job: an issue, an epic with its sub-issues, or several issues that share
one pull request. ISSUE is 7, #7 or a URL. Run it again to resume a job that
has stopped, failed or been answered.

The pull request's URL goes to standard output. The exit status is 0 when done or
skipped, 1 on a failure, and 3 when the job waits for an answer.`,
		Example: "  drover run 7\n  drover run 7 8 9 --cost-limit 3",
		Args:    cobra.MinimumNArgs(1),
	}
	flags := addWorkFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := a.newSignalContext(cmd.Context(), engine.ErrStop)
		defer stop()
		return a.withSession(ctx, flags, func(s *session) error {
			issues, err := parseIssues(s.repository, args...)
			if err != nil {
				return err
			}
			if flags.dryRun {
				return s.printDryRun(ctx, issues)
			}
			go secret.Preload() // cycles do not preload, because most find no work
			pipeline, err := s.preparePipeline(ctx)
			if err != nil {
				return err
			}
			result, err := pipeline.Scheduler.Run(ctx, issues, pipeline.Policy)
			if err != nil {
				return err
			}
			return s.handleReport(ctx, result)
		})
	}
	return cmd
}
