package step

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/prompt"
)

func (e *Executor) implementTask(ctx context.Context, req Request) (job.Result, error) {
	task := req.Record.Task(req.Step.TaskKey)
	sections, err := e.promptContext.BuildAssignmentSections(ctx, req.Record, task.Issue)
	if err != nil {
		return nil, err
	}
	template, err := e.buildTemplateSection(ctx, req.Record)
	if err != nil {
		return nil, err
	}
	style, err := e.buildConventionSection(ctx, req.Record)
	if err != nil {
		return nil, err
	}
	var completed strings.Builder
	for _, n := range task.DependsOn {
		fmt.Fprintf(&completed, "#%s: %s\n", n, req.Record.Task(n).Summary)
	}
	if task.HasCommits {
		fmt.Fprintf(&completed, "#%s: an earlier attempt at your own task, unfinished, is in the latest commits.\n", task.Issue)
	}
	return e.runAgent(ctx, req, task.Changeset, append(sections, prompt.NewPlaybookSection(task.Type), style, template,
		prompt.Section{Title: "Files that research expects to change", Text: prompt.FormatCodeBlock("text", strings.Join(task.Files, "\n"))},
		prompt.Section{Title: "Work that is already in the working directory", Text: prompt.FormatCodeBlock("text", completed.String())})...)
}

// resolveConflict runs the fixer on a task whose changeset conflicts with commits integrated in the meantime.
func (e *Executor) resolveConflict(ctx context.Context, req Request) (job.Result, error) {
	task := req.Record.Task(req.Step.TaskKey)
	sections, err := e.promptContext.BuildTaskSections(ctx, req.Record, "The task whose change conflicts", task.Issue)
	if err != nil {
		return nil, err
	}
	merge := req.conflictedMerge()
	result, err := e.runAgent(ctx, req, cmp.Or(task.Changeset, merge.result), append(sections, prompt.Section{Title: "What to fix: a conflict", Text: merge.formatInstructions()})...)
	if err != nil {
		return nil, err
	}
	return e.verifyResolution(ctx, req.Record.Issue, merge, result)
}
