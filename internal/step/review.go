package step

import (
	"context"
	"errors"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/prompt"
)

// runReviewer runs the reviewer on the diff and its tasks. The author's description comes last in the prompt, as a
// statement to verify.
func (e *Executor) runReviewer(ctx context.Context, req Request) (job.Result, error) {
	sections, err := e.promptContext.BuildChangeSections(ctx, req.Record)
	if err != nil {
		return nil, err
	}
	if sections[len(sections)-1].Text == "" {
		return nil, errors.New("cannot review the change: the diff is empty, because the fixes reverted the implementation")
	}
	pullRequestSections, err := e.buildPullRequestSections(ctx, req.Record)
	if err != nil {
		return nil, err
	}
	return e.runAgentWithSections(ctx, req, job.Changeset{}, sections, append([]prompt.Section{
		{Title: "Findings of the earlier review", Text: prompt.FormatCodeBlock("markdown", job.FormatFindings(job.FilterBlocking(req.Record.Review.Findings)))},
		{Title: "What the fixer says of them", Text: prompt.FormatCodeBlock("text", req.Record.Review.Reply)},
	}, pullRequestSections...))
}
