package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

// printDryRun prints the jobs that would run for issues, and a cost estimate.
func (s *session) printDryRun(ctx context.Context, issues []issue.Key) error {
	pipeline, err := s.newPipeline(ctx)
	if err != nil {
		return err
	}
	jobs, note, err := pipeline.Scheduler.PreviewJobs(ctx, issues, pipeline.Policy)
	if err != nil {
		return err
	}
	perIssue, pastIssueCount, err := s.repository.Store.GetCostPerIssue()
	if err != nil {
		return err
	}
	taskCount, budgetUSD := 0, 0.0
	for _, r := range jobs {
		lines := r.DryRun(pipeline.Policy)
		taskCount += len(r.TasksInState(job.TaskPending))
		budgetUSD += max(r.RemainingUSD(pipeline.Policy), 0)
		if r.Kind != job.PlanJob {
			lines = append([]string{fmt.Sprintf("branch %s, into %s", r.Branch, r.TargetBranch())}, lines...)
		} else if r.Plan.CanCreateParts {
			taskCount++
		}
		s.terminal.Printf("#%s %s\n  %s", r.Issue, r.Title, strings.Join(lines, "\n  "))
	}
	if len(jobs) > 0 {
		s.terminal.Printf("For these jobs, %s.", s.repository.DescribeAgents())
	}
	switch {
	case len(jobs) == 0:
		s.terminal.Infof("Nothing would be done.")
	case pastIssueCount == 0:
		s.terminal.Printf("No estimate yet: no job has run on this machine. The budget allows $%.2f.", budgetUSD)
	default:
		s.terminal.Printf("Estimate: $%.2f, at an average of $%.2f per issue (%d so far). The budget allows $%.2f.",
			float64(taskCount)*perIssue, perIssue, pastIssueCount, budgetUSD)
	}
	if note != "" {
		s.terminal.Infof("%s", note)
	}
	return nil
}
