package step

import (
	"context"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/prompt"
)

func (e *Executor) runResearcher(ctx context.Context, req Request) (job.Result, error) {
	sections, err := e.promptContext.BuildAssignmentSections(ctx, req.Record, req.Step.TaskKey)
	if err != nil {
		return nil, err
	}
	result, err := e.runAgent(ctx, req, job.Changeset{}, append(sections, prompt.NewModesSection(req.Record.ResearchModes(req.Step.TaskKey)))...)
	if err == nil {
		result.BlockedBy, err = e.filterOpen(ctx, result.BlockedBy)
	}
	return result, err
}

func (e *Executor) writeSpec(ctx context.Context, req Request) (job.Result, error) {
	sections, err := e.promptContext.BuildAssignmentSections(ctx, req.Record, req.Step.TaskKey)
	if err != nil {
		return nil, err
	}
	spec := req.Record.Analysis(req.Step.TaskKey).Spec
	return e.runAgent(ctx, req, job.Changeset{}, append(sections,
		prompt.Section{Title: "The earlier draft", Text: prompt.FormatCodeBlock("markdown", spec.Text)},
		prompt.Section{Title: "What the maintainers want changed in it", Text: prompt.FormatCodeBlock("text", spec.Amendment)})...)
}
