package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/control"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/report"
)

func (a *commandContext) newPartitionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "partition ISSUE",
		Short: "Propose splitting an issue into parts",
		Long: `Have the planner propose a partition that leaves the base working after each part.
Nothing changes until you approve. Then a plan issue is opened, and this issue becomes part 1.`,
		Args: cobra.ExactArgs(1),
	}
	auto := addAutoFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.runIssueCommand(cmd, args[0], *auto, func(ctx context.Context, operator *control.Operator, key issue.Key) (report.Cycle, error) {
			return operator.PartitionIssue(ctx, key, "")
		})
	}
	return cmd
}
