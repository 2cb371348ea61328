package step

import (
	"context"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/prompt"
)

func (e *Executor) runSpecialist(ctx context.Context, req Request) (job.Result, error) {
	changeSections, err := e.promptContext.BuildChangeSections(ctx, req.Record)
	if err != nil {
		return nil, err
	}
	var sections []prompt.Section
	if !req.Step.Specialist.IsReadOnly() {
		style, err := e.buildConventionSection(ctx, req.Record)
		if err != nil {
			return nil, err
		}
		sections = append(sections, style)
	}
	if req.Step.Specialist == job.LintFixer {
		sections = append(sections, prompt.Section{Title: "What the linter says", Text: prompt.FormatCodeBlock("text", "$ "+req.Policy.Lint+"\n"+req.Record.Lint.Log)})
	}
	return e.runAgentWithSections(ctx, req, req.Record.Specialist(req.Step.Specialist).Changeset, changeSections, sections)
}
