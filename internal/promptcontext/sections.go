package promptcontext

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/knowledge"
	"github.com/drover/drover/internal/prompt"
	"github.com/drover/drover/internal/render"
)

// maxDiffBytes is the maximum size of a diff in a prompt.
const maxDiffBytes = 200 << 10

// BuildSharedSections returns the prompt sections that are identical for all of a job's calls. The sections are
// ordered from most to least stable, so that successive prompts share a prefix.
func (b *Builder) BuildSharedSections(ctx context.Context, r *job.Record) ([]prompt.Section, error) {
	docs, err := b.loadDocuments(ctx, r)
	if err != nil {
		return nil, err
	}
	sections := []prompt.Section{
		docs.buildRulesSection(),
		{Title: "The project's checks", Text: prompt.FormatCodeBlock("sh", strings.Join(b.sources.Checks, "\n"))},
	}
	if r.Kind == job.PlanJob {
		text, err := b.readIssueContext(ctx, r, r.Issue) // bypass the cache: the plan's rows change while the job runs
		return append(sections, prompt.Section{Title: "The issue", Text: text}), err
	}
	if len(r.Tasks) > 1 {
		var list strings.Builder
		for _, t := range r.Tasks {
			if t.Title != "" { // an excluded task has no title, since an untrusted user may have written it
				fmt.Fprintf(&list, "#%s: %s\n", t.Issue, t.Title)
			}
		}
		sections = append(sections, prompt.Section{
			Title: "The tasks in this pull request",
			Text:  "Each has an implementer of its own.\n\n" + prompt.FormatCodeBlock("text", list.String()),
		})
	}
	if len(r.Tasks) > 1 && !r.IsEpic() {
		return sections, nil
	}
	title := "The issue"
	if r.IsEpic() {
		title = "The epic"
	}
	issueSections, err := b.buildIssueSections(ctx, r, title, r.Issue)
	return append(sections, issueSections...), err
}

// buildIssueSections returns the prompt sections for the text and the analysis of issue.
func (b *Builder) buildIssueSections(ctx context.Context, r *job.Record, title string, key issue.Key) ([]prompt.Section, error) {
	text, err := b.loadIssueContext(ctx, r, key)
	analysis := r.Analysis(key)
	newSection := func(title, kind, text string) prompt.Section {
		if len(r.ClaimedIssues) > 1 {
			title = fmt.Sprintf("%s (#%s)", title, key)
		}
		return prompt.Section{Title: title, Text: prompt.FormatCodeBlock(kind, text)}
	}
	sections := []prompt.Section{{Title: title, Text: text}}
	if report := analysis.Research; report != nil {
		sections = append(sections, newSection("Research", "markdown", report.Summary),
			newSection("Conventions", "markdown", report.Conventions), newSection("Blast radius", "markdown", report.BlastRadius))
	}
	sections = append(sections,
		newSection("Questions that nobody answered, so that their defaults hold", "markdown", job.FormatQuestions(analysis.Assumptions)),
		newSection("Answers from the maintainers", "text", strings.Join(analysis.Answers, "\n\n")))
	if analysis.Spec.Accepted {
		sections = append(sections, newSection("The spec", "markdown", analysis.Spec.Text))
	}
	return sections, err
}

// BuildTaskSections returns buildIssueSections for issue, or nil if the shared sections already cover issue.
func (b *Builder) BuildTaskSections(ctx context.Context, r *job.Record, title string, key issue.Key) ([]prompt.Section, error) {
	if key == r.Issue && (len(r.Tasks) == 1 || r.IsEpic()) {
		return nil, nil
	}
	return b.buildIssueSections(ctx, r, fmt.Sprintf("%s: #%s", title, key), key)
}

// BuildAssignmentSections returns the prompt sections specific to a call on issue.
func (b *Builder) BuildAssignmentSections(ctx context.Context, r *job.Record, key issue.Key) ([]prompt.Section, error) {
	sections, err := b.BuildTaskSections(ctx, r, "Your task, and no other", key)
	if err != nil {
		return nil, err
	}
	if t := r.Task(key); t != nil && t.EpicIssue != "" && t.EpicIssue != r.Issue { // the job's primary epic is in the shared sections
		text, err := b.loadIssueContext(ctx, r, t.EpicIssue)
		if err != nil {
			return nil, err
		}
		sections = append(sections, prompt.Section{Title: fmt.Sprintf("The epic that it is part of: #%s", t.EpicIssue), Text: text})
	}
	sections = append(sections, prompt.Section{
		Title: "Unmerged work in the same files: do not repeat it, and keep your edits to these files small",
		Text:  prompt.FormatCodeBlock("text", strings.Join(r.Collisions.Overlaps, "\n")),
	})
	analysis := r.Analysis(key)
	subject := knowledge.Subject{Title: r.Title, Areas: analysis.Areas, Files: analysis.Files}
	if t := r.Task(key); t != nil && r.IsEpic() {
		subject.Title, subject.Areas = t.Title, slices.Concat(t.Areas, r.Epic.Areas)
	} else if t != nil {
		subject.Title = t.Title
	}
	docs, err := b.loadDocuments(ctx, r)
	return append(sections, docs.buildReferenceSections(subject)...), err
}

// BuildChangeSections returns the prompt sections for the finished tasks and the job's diff.
func (b *Builder) BuildChangeSections(ctx context.Context, r *job.Record) ([]prompt.Section, error) {
	var sections []prompt.Section
	for _, t := range r.TasksInState(job.TaskFinished) {
		task, err := b.BuildTaskSections(ctx, r, "A task that the change must do", t.Issue)
		if err != nil {
			return nil, err
		}
		sections = append(sections, task...)
	}
	for _, key := range r.Issues() {
		if key == r.Issue || r.Task(key) != nil {
			continue
		}
		text, err := b.loadIssueContext(ctx, r, key)
		if err != nil {
			return nil, err
		}
		sections = append(sections, prompt.Section{Title: fmt.Sprintf("An epic that some of the tasks are part of: #%s", key), Text: text})
	}
	docs, err := b.loadDocuments(ctx, r)
	if err != nil {
		return nil, err
	}
	diff, complete, err := b.sources.Git.ReadDiff(ctx, r.BaseCommit, r.Head, maxDiffBytes)
	text := prompt.FormatCodeBlock("diff", diff)
	if !complete {
		text += "\n\nThe diff is too long, and ends early here. Its first lines list the changed files: read the rest of them in the working directory."
	}
	return slices.Concat(sections, docs.buildReferenceSections(knowledge.Subject{Title: r.Title, Areas: r.Areas(), Files: r.ExpectedFiles()}), []prompt.Section{
		{Title: "What the maintainers have asked for since", Text: prompt.FormatCodeBlock("text", strings.Join(r.Amendments, "\n\n"))},
		buildOmittedSection(r.OmittedFiles),
		{Title: fmt.Sprintf("The change (git diff %.12s HEAD)", r.BaseCommit), Text: text},
	}), err
}

// BuildPullRequestSection returns the prompt section with the pull request's title and description, which the fixer
// and the reviewer may revise.
func (b *Builder) BuildPullRequestSection(r *job.Record) prompt.Section {
	title := "Title: " + r.ProposedTitle()
	if custom := r.PullRequestText.CustomTitle; custom != "" && !r.PullRequestText.Adopted {
		title = "Title, chosen by a maintainer: " + custom
	}
	return prompt.Section{Title: "The pull request's title and description", Text: prompt.FormatCodeBlock("markdown", render.JoinParagraphs(title, b.sources.Renderer.FormatSummary(r)))}
}

func buildOmittedSection(files []job.OmittedFile) prompt.Section {
	section := prompt.Section{Title: "Files that an agent wrote and that were not committed"}
	if len(files) > 0 {
		section.Text = prompt.FormatCodeBlock("markdown", job.FormatOmittedFiles(files)) + "\n\nThe checks run without these files. If the change needs an ignored file " +
			"or one that setup creates, write it again and stage it with `git add -f`. " +
			"A file with the name of a build artifact needs a `!` rule in a .gitignore. A compiled program is committed only under testdata/ or fixtures/."
	}
	return section
}
