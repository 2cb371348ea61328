package cli

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/control"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/report"
)

func (a *commandContext) newMergeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "merge ISSUE",
		Short: "Merge a job's pull request once it passes the merge gate",
		Long: `Request the merge of a job's pull request. drover waits for CI, repairs it if necessary,
and merges once the gate is open. It bypasses no rule of the gate or of the forge.

The exit status is 0 once it is merged, 3 if it waits for an answer, and otherwise 1.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			merged := false
			err := a.runIssueCommand(cmd, args[0], false, func(ctx context.Context, operator *control.Operator, key issue.Key) (report.Cycle, error) {
				result, err := operator.MergeJob(ctx, key)
				merged = result.CountJobs(job.Merged) > 0
				return result, err
			})
			if err == nil && !merged {
				return fmt.Errorf("#%s is not merged", path.Base(strings.TrimPrefix(args[0], "#")))
			}
			return err
		},
	}
}
