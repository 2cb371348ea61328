package step

import (
	"cmp"
	"context"
	"strings"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/prompt"
)

// repairHeadings maps each repair cause to its heading in the fixer's prompt.
var repairHeadings = map[job.RepairCause]string{
	job.FailedChecks:   "a failing check",
	job.ReviewFindings: "review findings",
	job.Rejection:      "something that a maintainer refused",
	job.Amendment:      "a maintainer's request",
	job.FailedCI:       "failing CI",
	job.Comments:       "comments from the maintainers",
	job.PushConflict:   "a conflict with commits that someone pushed",
	job.BaseConflict:   "a conflict with the base branch",
	job.Conflict:       "a conflict",
}

func (e *Executor) runFixer(ctx context.Context, req Request) (job.Result, error) {
	sections, err := e.promptContext.BuildChangeSections(ctx, req.Record)
	if err != nil {
		return nil, err
	}
	repair, merge := req.Record.Repair, req.conflictedMerge()
	if repair.Cause == job.Comments {
		for _, feedback := range req.Record.Feedback.Open {
			e.Events.Info(event.FeedbackReceived, req.Record.Issue, "feedback from {feedback}", e.Redactor.RedactLine(feedback.String(), 120))
		}
	}
	pullRequestSections, err := e.buildPullRequestSections(ctx, req.Record)
	if err != nil {
		return nil, err
	}
	result, err := e.runAgentWithSections(ctx, req, cmp.Or(repair.Changeset, merge.result), sections, append(pullRequestSections, []prompt.Section{
		{Title: "What to fix: " + repairHeadings[repair.Cause], Text: prompt.FormatCodeBlock("text", repair.Detail) + merge.formatInstructions()},
		{Title: "Answers from the maintainers", Text: prompt.FormatCodeBlock("text", strings.Join(repair.Answers, "\n\n"))},
	}...))
	if err == nil {
		result, err = e.verifyResolution(ctx, req.Record.Issue, merge, result)
	}
	if err == nil && repair.MergeParent != "" && result.Changeset == (job.Changeset{}) && (result.Status == job.Done || result.Status == job.NoChange) {
		// Keeping the branch's side of every conflict is a valid resolution, and is reviewed as such.
		result.Changeset.ParentCommit = cmp.Or(merge.result.ParentCommit, req.Record.Head)
		result.Changeset.Tree, err = e.Git.ResolveTree(context.WithoutCancel(ctx), result.Changeset.ParentCommit)
	}
	return result, err
}
