package step

import (
	"cmp"
	"context"
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/render"
	"github.com/drover/drover/internal/sanitize"
)

// postPendingComment posts the job's first pending comment, unless that comment already exists.
func (e *Executor) postPendingComment(ctx context.Context, req Request) (job.Result, error) {
	pending := req.Record.PendingComments[0]
	markerText, text := render.NewMarker(req.Record, pending.ID), e.Renderer.FormatPendingComment(req.Record, pending)
	if pending.Issue == "" && req.Record.PullRequest != nil {
		return job.CommentResult{Comment: pending}, e.ensureReply(ctx, req.Record.PullRequest.Number, "", markerText, text)
	}
	return job.CommentResult{Comment: pending}, e.ensureComment(ctx, cmp.Or(pending.Issue, req.Record.Issue), markerText, text)
}

func (e *Executor) ensureComment(ctx context.Context, key issue.Key, markerText sanitize.Text, text string) error {
	comments, err := e.Tracker.ListComments(ctx, key)
	if err != nil || slices.ContainsFunc(comments, func(c board.Comment) bool { return render.HasMarker(c.Body, markerText) }) {
		return err
	}
	return e.Tracker.CreateComment(ctx, key, sanitize.JoinLines(markerText, e.Redactor.Filter().SanitizeBody(text)))
}
