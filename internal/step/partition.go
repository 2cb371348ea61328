package step

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/partition"
	"github.com/drover/drover/internal/prompt"
	"github.com/drover/drover/internal/render"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/textutil"
)

const (
	// featureHeading starts the plan section that preserves the original feature text for later parts.
	featureHeading  = "## Feature"
	maxFeatureBytes = 40 << 10
)

func formatCurrentDate() string { return time.Now().Format(time.DateOnly) }

func (e *Executor) proposePartition(ctx context.Context, req Request) (job.Result, error) {
	state, task := req.Record.Partition, "Decide whether the issue above should be cut."
	switch {
	case req.Record.Kind == job.PlanJob:
		task = "The issue above is a plan. Check its cut against the code as it is today."
	case req.Record.IsEpic():
		task = fmt.Sprintf("Decide whether the epic above should be cut. End each slice with the numbers of its sub-issues, as in `cart API (#12, #13)`. "+
			"Each of these goes in exactly one part, and takes its own sub-issues with it: %v.", req.Record.Epic.SubIssues)
	}
	previousProposal := ""
	if len(state.Parts) > 0 {
		previousProposal = partition.FormatTable(state.Parts)
	}
	result, err := e.runAgent(ctx, req, job.Changeset{},
		prompt.Section{Title: "What you are asked", Text: task + "\n\n" + prompt.FormatCodeBlock("text", state.Reason)},
		prompt.Section{Title: "Your earlier proposal", Text: prompt.FormatCodeBlock("markdown", previousProposal)},
		prompt.Section{Title: "What the maintainers want changed in it", Text: prompt.FormatCodeBlock("text", strings.Join(state.Amendments, "\n\n"))},
		prompt.Section{Title: "Why your last answer could not be used", Text: prompt.FormatCodeBlock("text", state.LastError)})
	if err == nil && req.Record.Kind == job.PlanJob && e.isRestatement(ctx, req, result.Parts) {
		result.Parts = nil // an empty list means that the plan is still valid
	}
	return result, err
}

// isRestatement reports whether parts repeat the job's plan. It returns false if the plan cannot be read, so that the
// user is asked.
func (e *Executor) isRestatement(ctx context.Context, req Request, parts []partition.Part) bool {
	issue, err := e.promptContext.LoadIssue(ctx, req.Record, req.Record.Issue)
	if err != nil {
		return false
	}
	plan, err := partition.Parse(issue.Body)
	return err == nil && plan.IsRestatedBy(parts)
}

// applyPartition applies a partition that a user has approved.
func (e *Executor) applyPartition(ctx context.Context, req Request) (job.Result, error) {
	record := req.Record
	parts := record.Partition.Parts
	switch {
	case record.Kind == job.PlanJob:
		result := job.ApplyPartitionResult{Stale: true}
		err := e.editIssue(ctx, record.Issue, func(body string) (string, error) {
			if plan, err := partition.Parse(body); err == nil && plan.Digest() != record.Partition.PlanDigest {
				return body, nil
			}
			result.Stale = false
			return partition.Amend(body, parts, formatCurrentDate(), textutil.TruncateLine(cmp.Or(record.Partition.Summary, record.Partition.Reason), 300))
		})
		return result, err
	case record.IsEpic():
		err := e.editIssue(ctx, record.Issue, func(body string) (string, error) {
			if _, err := partition.Parse(body); err == nil {
				return body, nil
			}
			body = partition.RenameStatusHeading(body)
			return render.JoinParagraphs(strings.TrimRight(body, "\r\n"), partition.FormatPlan(record.Partition.PRD, formatCurrentDate(), parts)), nil
		})
		if err != nil {
			return nil, err
		}
		return job.ApplyPartitionResult{PlanIssue: record.Issue}, e.Tracker.UpdateIssueLabels(ctx, record.Issue, []string{board.PlanLabel}, nil)
	}
	// Use the validated text, not a later edit by an untrusted user.
	issue, err := e.promptContext.LoadIssue(ctx, record, record.Issue)
	if err != nil {
		return nil, err
	}
	if record.SplitsIntoIssues() {
		return e.createSplitIssues(ctx, req, issue)
	}
	return e.createPlanIssue(ctx, req, issue)
}

// ensureIssue returns the number of drover's issue that contains marker, and creates the issue if none exists.
func (e *Executor) ensureIssue(ctx context.Context, markerText sanitize.Text, title, body string, labels ...string) (issue.Key, error) {
	issues, err := e.Tracker.ListOpenIssues(ctx)
	if err != nil {
		return "", err
	}
	if key, err := e.findDroverIssue(ctx, issues, func(i board.Issue) bool { return strings.Contains(i.Body, markerText.String()) }); key != "" || err != nil {
		return key, err
	}
	return e.Tracker.CreateIssue(ctx, e.Redactor.Filter().SanitizeTitle(title), sanitize.JoinParagraphs(e.Redactor.Filter().SanitizeBody(body), markerText), labels)
}

// findDroverIssue returns the first matching issue whose author is a writer, or 0. The author check excludes copies by
// untrusted users.
func (e *Executor) findDroverIssue(ctx context.Context, issues []board.Issue, matches func(board.Issue) bool) (issue.Key, error) {
	for _, issue := range issues {
		if !matches(issue) {
			continue
		}
		if writers, err := e.Tracker.CheckWriteAccess(ctx, []string{issue.Author}); err != nil || writers[issue.Author] {
			return issue.Key, err
		}
	}
	return "", nil
}

// formatBlockers returns a "Depends on" line for each of state.Blockers, so that the new issues inherit the blockers.
func formatBlockers(state *job.Partition) (lines string) {
	for _, ref := range state.Blockers {
		lines += "\nDepends on " + ref
	}
	return lines
}

func quoteFeature(issue board.Issue) string {
	return prompt.FormatCodeBlock("markdown", textutil.TruncateMiddle(render.ExtractVisibleText(issue.Title)+"\n\n"+render.ExtractVisibleText(issue.Body), maxFeatureBytes))
}

func (e *Executor) createPlanIssue(ctx context.Context, req Request, issue board.Issue) (job.Result, error) {
	record := req.Record
	parts := record.Partition.Parts
	body, err := partition.SetRow(partition.FormatPlan(record.Partition.PRD, formatCurrentDate(), parts), partition.Row{Number: 1, Part: parts[0], Issue: record.Issue, Note: partition.InProgressNote})
	if err != nil {
		return nil, err
	}
	plan, err := e.ensureIssue(ctx, render.NewMarker(record, fmt.Sprint(record.Issue, "-plan")), "Partition plan — "+record.Title,
		render.JoinParagraphs(strings.TrimSpace(formatBlockers(record.Partition)), body, featureHeading, quoteFeature(issue)), board.PlanLabel)
	if err != nil {
		return nil, err
	}
	err = e.prependScope(ctx, req, fmt.Sprintf("Part 1 of #%s ", plan), "— "+parts[0].Scope, "The text below describes the whole feature.")
	if err != nil {
		return nil, err
	}
	e.Events.Info(event.IssueCreated, record.Issue, "opened the plan #{issue}", plan)
	return job.ApplyPartitionResult{PlanIssue: plan}, e.Tracker.UpdateIssueLabels(ctx, record.Issue, []string{board.PartLabel}, nil)
}

// formatScope describes the scope of part number. The other parts are in a code block, so that their issue references
// are not parsed as links.
func formatScope(number int, parts []partition.Part) string {
	var others strings.Builder
	for i, p := range parts {
		if i+1 != number && p.Scope != "" {
			fmt.Fprintf(&others, "Part %d: %s\n", i+1, p.Scope)
		}
	}
	return render.JoinParagraphs("This issue is for that slice alone, and the base must work once it has merged. The other parts are constraints, not scope:",
		prompt.FormatCodeBlock("text", others.String()))
}

// createSplitIssues creates an issue for each part of a bug after the first, in dependency order.
func (e *Executor) createSplitIssues(ctx context.Context, req Request, item board.Issue) (job.Result, error) {
	record := req.Record
	parts, issues := record.Partition.Parts, map[int]issue.Key{1: record.Issue}
	var result job.ApplyPartitionResult
	for len(issues) < len(parts) {
		for i, part := range parts {
			if issues[i+1] != "" || slices.ContainsFunc(part.DependsOn, func(n int) bool { return issues[n] == "" }) {
				continue
			}
			body := fmt.Sprintf("A spin-off of #%s: %s\n", record.Issue, part.Scope) + formatBlockers(record.Partition)
			for _, n := range part.DependsOn {
				body += fmt.Sprintf("\nDepends on #%s", issues[n])
			}
			key, err := e.ensureIssue(ctx, render.NewMarker(record, fmt.Sprint(record.Issue, "-spin-off-", i+1)), part.Scope,
				render.JoinParagraphs(body, formatScope(i+1, parts), "The report that it comes from:", quoteFeature(item)), "type:bug", e.Labels.Ready)
			if err != nil {
				return nil, err
			}
			e.Events.Info(event.IssueCreated, record.Issue, "opened #{issue}: {title}", key, part.Scope)
			issues[i+1], result.Issues = key, append(result.Issues, key)
		}
	}
	return result, e.prependScope(ctx, req, "What is left of this issue: ", parts[0].Scope, "")
}

// prependScope prepends the scope of part 1 to the partitioned issue, unless the body already starts with prefix.
func (e *Executor) prependScope(ctx context.Context, req Request, prefix, partScope, note string) error {
	return e.editIssue(ctx, req.Record.Issue, func(body string) (string, error) {
		if strings.HasPrefix(body, prefix) {
			return body, nil
		}
		return render.JoinParagraphs(prefix+partScope, formatScope(1, req.Record.Partition.Parts), note, "---", body), nil
	})
}
