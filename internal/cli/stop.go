package cli

import (
	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/app"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

func (a *commandContext) newStopCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "stop ISSUE",
		Short: "Stop a job, and keep its work",
		Long: `Stop a job and keep its work. No pass resumes or merges it until you run "drover run".
A job on another machine stops at its next push or lease renewal.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withIssue(cmd.Context(), args[0], func(p *app.Repository, key issue.Key) error {
				record, err := p.Services.Control.StopJob(cmd.Context(), key)
				switch {
				case err != nil:
				case record.Halt != nil && record.Halt.State == job.Stopped:
					a.terminal.Infof("#%s is stopped: %s.", record.Issue, record.DescribeResume())
				default:
					a.terminal.Infof("#%s is %s, so there is nothing to stop.", record.Issue, record.State())
				}
				return err
			})
		},
	}
}
