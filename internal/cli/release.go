package cli

import (
	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/app"
	"github.com/drover/drover/internal/core"
	"github.com/drover/drover/internal/issue"
)

func (a *commandContext) newReleaseCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "release ISSUE",
		Short: "Return an issue to the board, and reset its failures and spend",
		Long: `End the issue's job, close its pull request, reset its failures and spend, and restore
the ready label. The old branch is kept, and the next job gets a new one.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withIssue(cmd.Context(), args[0], func(p *app.Repository, key issue.Key) error {
				pipeline, err := p.NewPipeline(cmd.Context(), core.Session{})
				if err != nil {
					return err
				}
				err = pipeline.Operator.ReleaseIssue(cmd.Context(), key)
				if err == nil {
					a.terminal.Infof("#%s is released, and a pass can start it again.", key)
				}
				return err
			})
		},
	}
}
