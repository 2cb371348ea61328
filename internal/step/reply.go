package step

import (
	"context"
	"fmt"
	"slices"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/render"
	"github.com/drover/drover/internal/sanitize"
)

// postReply replies to the first open feedback item, unless the reply already exists.
func (e *Executor) postReply(ctx context.Context, req Request) (_ job.Result, err error) {
	item := req.Record.Feedback.Open[0]
	markerText := render.NewMarker(req.Record, "reply "+item.Key())
	if item.Digest == "" {
		markerText = render.NewMarker(req.Record, fmt.Sprint(req.Record.Feedback.StartedAt.UnixNano(), " reply ", item.ID))
	}
	if text := e.Renderer.FormatReply(req.Record, item); item.Issue != "" {
		err = e.ensureComment(ctx, item.Issue, markerText, text)
	} else {
		err = e.ensureReply(ctx, req.Record.PullRequest.Number, item.ID, markerText, text)
	}
	if err != nil && req.Record.Outcome != nil && ctx.Err() == nil { // a merged pull request may be permanently locked, and the job must still end
		e.Events.Warn(event.StepError, req.Record.Issue, "the pull request was merged before a maintainer's comment was addressed, and posting a reply failed: {error}", err)
		err = nil
	}
	return job.ReplyResult{}, err
}

// ensureReply replies to the comment with commentID, unless that comment was deleted or the reply exists. An empty
// commentID posts a top-level comment.
func (e *Executor) ensureReply(ctx context.Context, prNumber int, commentID string, markerText sanitize.Text, text string) error {
	statuses, err := e.Host.GetPullRequestStatuses(ctx, []int{prNumber})
	if err != nil {
		return err
	}
	var parent forge.ReviewComment
	feedback := statuses[prNumber].ReviewComments
	if i := slices.IndexFunc(feedback, func(f forge.ReviewComment) bool { return f.ID == commentID }); i >= 0 {
		parent = feedback[i]
	}
	if parent.ID != commentID || slices.ContainsFunc(feedback, func(f forge.ReviewComment) bool { return render.HasMarker(f.Body, markerText) }) {
		return nil
	}
	return e.Host.ReplyToComment(ctx, prNumber, parent, sanitize.JoinLines(markerText, e.Redactor.Filter().SanitizeBody(text)))
}
