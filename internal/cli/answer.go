package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/app"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

func (a *commandContext) newAnswerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "answer ISSUE CHOICE [TEXT]",
		Short: "Answer a job's open question",
		Long: `Record an answer. A running pass or watch applies it immediately; otherwise the
next pass or run does. "drover status" shows each question and its choices.`,
		Example: "  drover answer 7 retry \"Use the v2 endpoint\"\n  drover answer 7 abandon",
		Args:    cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withIssue(cmd.Context(), args[0], func(p *app.Repository, key issue.Key) error {
				record, err := p.Services.Control.AnswerQuestion(cmd.Context(), key, "", job.ParseAnswer(strings.Join(args[1:], " ")))
				if err == nil && record.Halt != nil {
					a.terminal.Infof("Recorded. %s", record.DescribeHalt())
				} else if err == nil {
					a.terminal.Infof("Recorded. The next pass applies it, or run `drover run %s` now.", record.Issue)
				}
				return err
			})
		},
	}
	cmd.Flags().SetInterspersed(false) // the text may name a flag
	return cmd
}
