package cli

import (
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/control"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/report"
)

func (a *commandContext) newDropCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "drop PLAN PART WHY",
		Short: "Drop a part of a plan",
		Long: `Mark a part as dropped, close its issue and its pull request, and delete its
branch. If other parts depend on it, the planner revalidates the partition.`,
		Example: `  drover drop 12 3 "Export moved to next quarter"`,
		Args:    cobra.MinimumNArgs(3),
	}
	auto := addAutoFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		part, err := strconv.Atoi(args[1])
		if err != nil {
			return newUsageError("%q is not a part: specify its number in the plan", args[1])
		}
		return a.runIssueCommand(cmd, args[0], *auto, func(ctx context.Context, operator *control.Operator, plan issue.Key) (report.Cycle, error) {
			return operator.DropPart(ctx, plan, part, strings.Join(args[2:], " "))
		})
	}
	return cmd
}
