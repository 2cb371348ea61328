package step

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/guard"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/knowledge"
	"github.com/drover/drover/internal/render"
)

// maxLearningPaths is the maximum number of changed files listed as a learning's subject.
const maxLearningPaths = 10

// writeLearnings writes the job's learnings to one file, if the repository already has learnings files.
func (e *Executor) writeLearnings(ctx context.Context, req Request) (job.Result, error) {
	record := req.Record
	if existing, err := e.Git.ListFiles(ctx, record.BaseCommit, knowledge.LearningsDir); err != nil || len(existing) == 0 {
		return job.WriteLearningsResult{}, err
	}
	files, err := git.ListChangedPaths(ctx, e.Git, record.BaseCommit, record.Head)
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(files, guard.IsTest)
	var body []string
	for _, l := range record.Learnings {
		body = append(body, render.JoinParagraphs("## "+l.Title, l.Detail))
	}
	text, err := knowledge.FormatLearning(record.Issue, knowledge.Subject{Areas: record.Areas(), Files: files[:min(len(files), maxLearningPaths)]}, strings.Join(body, "\n\n"))
	if err != nil {
		return nil, err
	}
	file := fmt.Sprintf("%s/%s-%s.md", knowledge.LearningsDir, record.StartedAt.Format(time.DateOnly), path.Base(record.Branch))
	tree, written, err := e.Git.WriteTreeWithFile(ctx, record.Head, file, text)
	violation := guard.File{Path: file, ID: written.Version()}.NewViolation(guard.AgentInstructions, "")
	return job.WriteLearningsResult{Changeset: job.Changeset{Tree: tree, ParentCommit: record.Head}, SelfAuthored: []guard.Violation{violation}}, err
}
