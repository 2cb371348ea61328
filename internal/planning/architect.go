package planning

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/prompt"
)

const architectLabel = "architect"

// RunArchitect runs the architect agent on the codebase and creates one improvement issue. It creates no issue and
// returns skipReason if the previous architect issue is open, the daily budget is exhausted, or the agent finds
// nothing to improve.
func (p *Planner) RunArchitect(ctx context.Context, focus string, dispatch bool) (created board.Issue, skipReason string, err error) {
	open, err := p.Tracker.ListOpenIssues(ctx)
	if err != nil {
		return created, "", err
	}
	if i := slices.IndexFunc(open, func(i board.Issue) bool { return i.HasLabel(architectLabel) }); i >= 0 {
		return created, fmt.Sprintf("its last issue, #%s, is still open", open[i].Key), nil
	}
	if reason := p.Budget.DescribeExhaustion(); reason != "" {
		return created, reason, nil
	}
	closed, err := p.Tracker.ListClosedIssues(ctx, []string{architectLabel})
	if err != nil {
		return created, "", err
	}
	var previousIssues strings.Builder
	for _, issue := range closed {
		fmt.Fprintf(&previousIssues, "%s (%s)\n", issue.Title, issue.State)
	}
	_, tip, err := p.BaseResolver.FetchTip(ctx)
	if err != nil {
		return created, "", err
	}
	result, _, err := p.Roles.RunRole(ctx, job.Architect, tip, p.BudgetUSD,
		prompt.Section{Title: "Where to look", Text: prompt.FormatCodeBlock("text", focus)},
		prompt.Section{Title: "What was proposed before", Text: prompt.FormatCodeBlock("text", previousIssues.String())})
	switch err = cmp.Or(err, p.Results.DeleteJobResults("")); {
	case err != nil:
		return created, "", err
	case result.Status == job.NoChange:
		return created, "the architect found no worthwhile improvement", nil
	case result.Status != job.Done || result.Summary == "":
		return created, "", fmt.Errorf("the architect returned no proposal (%s): %s", result.Status, result.Summary)
	}
	label := board.TriageLabel
	if dispatch {
		label = p.ReadyLabel
	}
	firstLine, _, _ := strings.Cut(result.Summary, "\n")
	created, err = p.CreateIssue(ctx, IssueDraft{cmp.Or(result.Title, strings.Trim(firstLine, "# ")), result.Summary}, architectLabel, "type:refactor", label)
	return created, "", err
}
