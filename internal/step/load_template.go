package step

import (
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/prompt"
	"github.com/drover/drover/internal/textutil"
)

const maxTemplateBytes = 32 << 10

const templateInstructions = "The project asks this of every pull request. Follow the instructions that concern the change, its title or its description, " +
	"including those in comments. Skip those that a person must carry out, such as opening a discussion.\n\n" +
	"If the description does not fill in this template yet, give a `description` that does. Repeat each heading that you have something to say under, " +
	"and each checkbox that is true, as `- [x]` with its text. Never tick a personal statement, such as a licence agreement or a review by a human. " +
	"drover adds the issue links and the results of the checks. Your `summary` stays plain prose.\n\n"

// buildTemplateSection returns the prompt section with the base's pull request template, including its HTML comments.
// The section is empty if the base has no template.
func (e *Executor) buildTemplateSection(ctx context.Context, record *job.Record) (prompt.Section, error) {
	template, err := e.loadTemplate(ctx, record.TrustedCommit())
	if err != nil || strings.TrimSpace(template) == "" {
		return prompt.Section{}, err
	}
	return prompt.Section{Title: "The pull request template", Text: templateInstructions + prompt.FormatCodeBlock("markdown", template)}, nil
}

// loadTemplate returns the repository's pull request template at commit, or "".
func (e *Executor) loadTemplate(ctx context.Context, commit string) (string, error) {
	_, template, err := e.readFirstFile(ctx, commit, e.Host.Info().TemplatePaths, maxTemplateBytes)
	return template, err
}

// readFirstFile returns the index and up to maxBytes of the text of the first of candidates that commit has, in any
// letter case. The index is -1 if commit has none.
func (e *Executor) readFirstFile(ctx context.Context, commit string, candidates []string, maxBytes int64) (index int, text string, err error) {
	var dirs []string
	for _, candidate := range candidates {
		dirs = append(dirs, path.Dir(candidate)+"/")
	}
	files, err := e.Git.ListDirectories(ctx, commit, dirs...)
	if err != nil {
		return -1, "", err
	}
	for index, candidate := range candidates {
		if i := slices.IndexFunc(files, func(f git.Entry) bool { return f.IsRegular() && strings.EqualFold(f.Path, candidate) }); i >= 0 {
			err = e.Git.ReadBlobs(ctx, []string{files[i].ID}, func(_ int, content io.Reader) error {
				data, err := io.ReadAll(io.LimitReader(content, maxBytes))
				text = textutil.Decode(data)
				return err
			})
			return index, text, err
		}
	}
	return -1, "", nil
}
