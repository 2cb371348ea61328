package promptcontext

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/instructions"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/knowledge"
	"github.com/drover/drover/internal/prompt"
	"github.com/drover/drover/internal/render"
	"github.com/drover/drover/internal/textutil"
)

const (
	// maxDocumentBytes limits the size of one document, and maxSectionBytes the total size of the documents in one prompt
	// section.
	maxDocumentBytes, maxSectionBytes = 64 << 10, 128 << 10
	maxLearnings                      = 8
)

// documentSet holds the repository's instructions, learnings and area documents for a job's agents. The documents are read
// from the job's trusted commit, so that an agent cannot write instructions for a later agent.
type documentSet struct {
	instructions instructions.Set
	learnings    []knowledge.Page
	areas        map[string][]knowledge.Page
}

func (b *Builder) loadDocuments(ctx context.Context, r *job.Record) (documentSet, error) {
	return b.documentSets.Get(r.TrustedCommit(), func() (documentSet, error) { return b.readDocuments(ctx, r) })
}

// ValidateRules returns an error if the rules in commit, a commit of the base, cannot be parsed. The error is not
// specific to any issue.
func ValidateRules(ctx context.Context, repository git.TreeReader, commit string) error {
	return git.ReadFiles(ctx, repository, commit, []string{knowledge.RulesDir}, func(file string, content io.Reader) error {
		text, err := readDocument(content)
		if err == nil && knowledge.IsPage(file) {
			_, err = knowledge.ParseRule(file, text)
		}
		return err
	})
}

func readDocument(content io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(content, maxDocumentBytes+1))
	text := textutil.StripInvisible(textutil.Decode(data[:min(len(data), maxDocumentBytes)]))
	if len(data) > maxDocumentBytes {
		text += "\n\n[The file is truncated. Read the rest of it in the working directory.]"
	}
	return text, err
}

func (b *Builder) readDocuments(ctx context.Context, r *job.Record) (documentSet, error) {
	documents := map[string][]string{}
	for area, files := range b.sources.Areas {
		if area = strings.ToLower(area); slices.Contains(r.Areas(), area) {
			documents[area] = files
		}
	}
	paths := slices.Clone(knowledge.LearningDirs)
	for _, files := range documents {
		for _, file := range files {
			paths = append(paths, path.Clean(file))
		}
	}
	texts := map[string]string{}
	err := git.ReadFiles(ctx, b.sources.Git, r.TrustedCommit(), paths, func(file string, content io.Reader) (err error) {
		texts[file], err = readDocument(content)
		return err
	})
	if err != nil {
		return documentSet{}, err
	}

	l, files := documentSet{areas: map[string][]knowledge.Page{}}, slices.Sorted(maps.Keys(texts))
	if l.instructions, err = instructions.Load(ctx, b.sources.Git, r.TrustedCommit()); err != nil {
		return l, err
	}
	for _, warning := range l.instructions.Warnings {
		b.sources.Events.Warn(event.DocumentWarning, r.Issue, "{error}", warning)
	}
	for _, file := range job.FindOverlap(files, knowledge.LearningDirs) {
		if !knowledge.IsPage(file) || strings.Contains(file, "/archived/") {
			continue
		}
		if page, err := knowledge.ParseLearning(file, texts[file]); err != nil {
			b.sources.Events.Warn(event.DocumentWarning, r.Issue, "{error}", err)
		} else {
			l.learnings = append(l.learnings, page)
		}
	}
	for area, names := range documents {
		for _, name := range names {
			found := job.FindOverlap(files, []string{path.Clean(name)})
			if len(found) == 0 {
				b.sources.Events.Warn(event.DocumentWarning, r.Issue, "areas.{area} names {path}, which is not on the base branch", area, name)
			}
			for _, file := range found {
				l.areas[area] = append(l.areas[area], knowledge.Page{Path: file, Body: texts[file]})
			}
		}
	}
	return l, nil
}

// buildDocumentSection quotes the documents in all, and lists by path the documents that exceed maxSectionBytes.
func buildDocumentSection(title string, all []knowledge.Page) prompt.Section {
	var text strings.Builder
	for _, p := range all {
		if text.Len()+len(p.Body) > maxSectionBytes {
			fmt.Fprintf(&text, "Read `%s` in the working directory.\n\n", p.Path)
		} else {
			fmt.Fprintf(&text, "From `%s`:\n\n%s\n\n", p.Path, prompt.FormatCodeBlock("markdown", render.ExtractVisibleText(p.Body)))
		}
	}
	return prompt.Section{Title: title, Text: text.String()}
}

func (l documentSet) buildRulesSection() prompt.Section {
	return l.instructions.BuildUnconditionalSection()
}

// isQuoted reports whether a prompt about files already quotes the document at file as an instruction.
func (l documentSet) isQuoted(file string, files []string) bool {
	return slices.ContainsFunc(slices.Concat(l.instructions.Filter(instructions.Always), l.instructions.FindMatching(files)), func(d instructions.Document) bool { return d.Path == file })
}

// buildReferenceSections returns prompt sections with the instructions for s.Files, the documents for s.Areas and the
// learnings that match s.
func (l documentSet) buildReferenceSections(s knowledge.Subject) []prompt.Section {
	var documents []knowledge.Page
	for _, area := range s.Areas {
		for _, p := range l.areas[area] {
			if !slices.ContainsFunc(documents, func(d knowledge.Page) bool { return d.Path == p.Path }) && !l.isQuoted(p.Path, s.Files) {
				documents = append(documents, p)
			}
		}
	}
	learnings := knowledge.FindMatching(l.learnings, s)
	return []prompt.Section{
		l.instructions.BuildMatchingSection(s.Files),
		buildDocumentSection("Documents for this area", documents),
		buildDocumentSection("Learnings from earlier work", learnings[:min(len(learnings), maxLearnings)]),
	}
}

// BuildRulesSection returns the prompt section with the rules in commit, for a call outside any job.
func (b *Builder) BuildRulesSection(ctx context.Context, commit string) (prompt.Section, error) {
	documents, err := b.loadDocuments(ctx, &job.Record{Commits: job.Commits{BaseCommit: commit}})
	return documents.buildRulesSection(), err
}
