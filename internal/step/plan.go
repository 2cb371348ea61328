package step

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/partition"
	"github.com/drover/drover/internal/render"
	"github.com/drover/drover/internal/sanitize"
)

// classifyPlanError returns an errIssueText error as a problem description for the user, and any other error
// unchanged.
func (e *Executor) classifyPlanError(err error) (string, error) {
	if errors.Is(err, errIssueText) {
		return e.Redactor.Redact(err.Error()), nil
	}
	return "", err
}

func (e *Executor) setRows(ctx context.Context, plan issue.Key, rows ...partition.Row) error {
	return e.editIssue(ctx, plan, func(body string) (_ string, err error) {
		for _, row := range rows {
			if body, err = partition.SetRow(body, row); err != nil {
				return "", err
			}
		}
		return body, nil
	})
}

// syncPlan updates the plan's rows, and closes the plan once every row is checked.
func (e *Executor) syncPlan(ctx context.Context, req Request) (job.Result, error) {
	plan, r, err := e.loadReconciledPlan(ctx, req)
	if err == nil && len(r.StaleRows) > 0 {
		err = e.setRows(ctx, req.Record.Issue, r.StaleRows...)
	}
	if err == nil && r.IsComplete() && plan.State == board.Open {
		err = e.closePlan(ctx, req.Record.Issue, r.Plan)
	}
	r.Status.Problem, err = e.classifyPlanError(err)
	return job.SyncPlanResult{Status: r.Status}, err
}

func (e *Executor) closePlan(ctx context.Context, key issue.Key, plan partition.Plan) error {
	summary := "Every part of this plan is done.\n"
	for _, row := range plan.Rows {
		status := fmt.Sprintf("#%s merged", row.Issue)
		if row.Dropped {
			status = "dropped " + row.Note
		} else if row.Issue == "" {
			status = "checked off manually"
		}
		summary += fmt.Sprintf("\n- Part %d, %s: %s", row.Number, row.Scope, status)
	}
	if err := e.ensureComment(ctx, key, sanitize.NewMarker(fmt.Sprint(key, "-done")), summary); err != nil {
		return err
	}
	err := e.Tracker.CloseIssue(ctx, key)
	if err == nil {
		e.Events.Info(event.PlanChanged, key, "closed the plan")
	}
	return err
}

// createPart creates the issue for the next part, unless the issue exists, and records the issue number in the part's
// row.
func (e *Executor) createPart(ctx context.Context, req Request) (job.Result, error) {
	var result job.CreatePartResult
	plan, r, err := e.loadReconciledPlan(ctx, req)
	if err == nil && issue.FromNumber(r.Status.NextPart) == req.Step.TaskKey && r.Status.RequiresStacking == req.Record.Plan.SyncStatus.RequiresStacking {
		row := *r.FindRow(req.Step.TaskKey.Number())
		row.Note = partition.InProgressNote
		if r.StackedOn != "" {
			row.Note = fmt.Sprintf("%s (stacked on #%s)", partition.InProgressNote, r.StackedOn)
		}
		if row.Issue, err = e.ensurePartIssue(ctx, plan, r.Plan, row, req.Record.Plan.SubIssues); err == nil {
			result.Issue, err = row.Issue, e.setRows(ctx, req.Record.Issue, row)
		}
	}
	result.Problem, err = e.classifyPlanError(err)
	return result, err
}

func (e *Executor) ensurePartIssue(ctx context.Context, item board.Issue, plan partition.Plan, row partition.Row, subIssues []issue.Key) (issue.Key, error) {
	prefix := fmt.Sprintf("Part %d of #%s ", row.Number, item.Key)
	open, err := e.Tracker.ListOpenIssues(ctx)
	if err != nil {
		return "", err
	}
	// An issue created just before a crash may already be merged and closed.
	closed, err := e.Tracker.ListClosedIssues(ctx, []string{board.PartLabel})
	if err != nil {
		return "", err
	}
	if key, err := e.findDroverIssue(ctx, append(open, closed...), func(i board.Issue) bool {
		return i.HasLabel(board.PartLabel) && strings.HasPrefix(strings.TrimSpace(i.Body), prefix)
	}); key != "" || err != nil {
		return key, err
	}

	header := prefix + "— " + row.Scope
	parts := make([]partition.Part, len(plan.Rows))
	for _, other := range plan.Rows {
		if !other.Dropped && other.Number <= len(parts) {
			parts[other.Number-1] = other.Part
		}
		if slices.Contains(row.DependsOn, other.Number) && other.Issue != "" && !other.Dropped {
			header += fmt.Sprintf("\nDepends on #%s %s", other.Issue, map[bool]string{true: partition.MergedSuffix, false: partition.StackedSuffix}[other.Checked])
		}
	}
	labels, details := []string{board.PartLabel, e.Labels.Ready}, ""
	if _, featureText, ok := strings.Cut(render.ExtractVisibleText(item.Body), "\n"+featureHeading+"\n"); ok {
		details = render.JoinParagraphs(featureHeading, strings.TrimSpace(featureText))
	}
	if named := row.ListReferencedIssues(subIssues); len(named) > 0 {
		list := "## Sub-issues\n"
		for _, key := range named {
			list += fmt.Sprint("\n- [ ] #", key)
		}
		details = render.JoinParagraphs(list, details)
	}
	if plan.PRD != "" {
		header += fmt.Sprintf("\n\nPRD: `%s`", plan.PRD)
	}
	title := fmt.Sprintf("%s, part %d: %s", strings.TrimPrefix(item.Title, "Partition plan — "), row.Number, row.Scope)
	key, err := e.Tracker.CreateIssue(ctx, e.Redactor.Filter().SanitizeTitle(title), e.Redactor.Filter().SanitizeBody(render.JoinParagraphs(header, formatScope(row.Number, parts), details)), labels)
	if err == nil {
		e.Events.Info(event.IssueCreated, item.Key, "opened #{issue} for part {part}", key, row.Number)
	}
	return key, err
}
