package step

import (
	"context"
	"fmt"
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/render"
)

// createFindingIssue creates an issue for an out-of-scope finding, unless the issue already exists.
func (e *Executor) createFindingIssue(ctx context.Context, req Request) (job.Result, error) {
	finding := req.Record.FindingsInState(job.FindingToFile)[0]
	markerText := render.NewMarker(req.Record, fmt.Sprintf("%s-aside-%d", req.Record.Issue, slices.Index(req.Record.OutOfScopeFindings, finding)))
	key, err := e.ensureIssue(ctx, markerText, finding.Title, render.JoinParagraphs(finding.Detail, fmt.Sprintf("An agent noticed this while working on #%s.", req.Record.Issue)), board.TriageLabel)
	if err == nil {
		e.Events.Info(event.IssueCreated, req.Record.Issue, "opened #{issue}: {title}", key, finding.Title)
	}
	return job.CreateIssueResult{Issue: key}, err
}
