package step

import (
	"cmp"
	"context"
	"strings"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/prompt"
	"github.com/drover/drover/internal/render"
	"github.com/drover/drover/internal/textutil"
)

// maxExampleSubjects is the number of recent commit subjects in a prompt.
const maxExampleSubjects = 10

// buildConventionSection returns the prompt section on the style of commit subjects and titles.
func (e *Executor) buildConventionSection(ctx context.Context, r *job.Record) (prompt.Section, error) {
	style, err := e.Messages.LoadStyle(ctx, r.TrustedCommit())
	examples := prompt.FormatCodeBlock("text", textutil.StripInvisible(strings.Join(style.RecentSubjects[:min(len(style.RecentSubjects), maxExampleSubjects)], "\n")))
	if examples != "" {
		examples = "Recent subjects:\n\n" + textutil.TruncateMiddle(examples, 200*maxExampleSubjects)
	}
	return prompt.Section{Title: "The style of commit subjects and titles", Text: render.JoinParagraphs(style.Rules.Describe(), examples)}, err
}

// buildPullRequestSections returns the prompt sections for a role that may revise the pull request's title and description.
func (e *Executor) buildPullRequestSections(ctx context.Context, r *job.Record) ([]prompt.Section, error) {
	style, styleErr := e.buildConventionSection(ctx, r)
	template, err := e.buildTemplateSection(ctx, r)
	return []prompt.Section{style, template, e.promptContext.BuildPullRequestSection(r)}, cmp.Or(styleErr, err)
}
