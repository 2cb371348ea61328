package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/sanitize"
)

// reviewVerdictWindow is the maximum interval between a review's summary comment and its verdict note.
const reviewVerdictWindow = 3 * time.Second

// readReviewComments lists the comments, the approvals and the requests for changes. Internal notes are left out.
func (f *Forge) readReviewComments(ctx context.Context, number int) ([]forge.ReviewComment, error) {
	discussions, err := readAllPages(ctx, func(o ...sdk.RequestOptionFunc) ([]*sdk.Discussion, *sdk.Response, error) {
		return f.api.Discussions.ListMergeRequestDiscussions(f.repo, int64(number), &sdk.ListMergeRequestDiscussionsOptions{ListOptions: newListOptions()}, o...)
	})
	if err != nil {
		return nil, f.wrapError(fmt.Sprintf("reading the discussions on !%d", number), err)
	}
	var all []forge.ReviewComment
	for _, discussion := range discussions {
		for _, note := range discussion.Notes {
			if comment := convertNote(discussion, note); !note.Internal && (comment.Body != "" || isVerdict(comment)) {
				all = append(all, comment)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b forge.ReviewComment) int { return a.CreatedAt.Compare(b.CreatedAt) })
	all = mergeVerdictsIntoSummaries(all)
	return all, f.resolveChangeRequests(ctx, number, all, findBypassTime(discussions))
}

func convertNote(discussion *sdk.Discussion, note *sdk.Note) forge.ReviewComment {
	comment := forge.ReviewComment{ID: strconv.FormatInt(note.ID, 10), Author: note.Author.Username, CreatedAt: getCreationTime(note)}
	if note.System {
		comment.Approves, comment.RequestsChanges = note.Body == "approved this merge request", note.Body == "requested changes"
		return comment
	}
	comment.Body, comment.Resolved = note.Body, note.Resolved
	// A reply would turn a standalone comment into a thread, which may then have to be resolved before the merge.
	if !discussion.IndividualNote {
		comment.ThreadID = discussion.ID
	}
	if position := note.Position; position != nil {
		comment.Path, comment.Line = cmp.Or(position.NewPath, position.OldPath), int(cmp.Or(position.NewLine, position.OldLine))
	}
	return comment
}

func isVerdict(comment forge.ReviewComment) bool { return comment.Approves || comment.RequestsChanges }

// mergeVerdictsIntoSummaries moves each verdict onto its review's summary, which GitLab stores as a standalone comment
// just before the verdict.
func mergeVerdictsIntoSummaries(all []forge.ReviewComment) []forge.ReviewComment {
	var joined []forge.ReviewComment
	for _, comment := range all {
		if len(joined) > 0 && isVerdict(comment) {
			summary := &joined[len(joined)-1]
			if summary.Author == comment.Author && summary.ThreadID == "" && !isVerdict(*summary) && comment.CreatedAt.Sub(summary.CreatedAt) <= reviewVerdictWindow {
				summary.Approves, summary.RequestsChanges = comment.Approves, comment.RequestsChanges
				continue
			}
		}
		joined = append(joined, comment)
	}
	return joined
}

// ReplyToComment implements forge.PullRequestLifecycle.
func (f *Forge) ReplyToComment(ctx context.Context, number int, to forge.ReviewComment, body sanitize.Text) error {
	operation := fmt.Sprintf("replying on !%d", number)
	if to.ThreadID != "" {
		_, _, err := f.api.Discussions.AddMergeRequestDiscussionNote(f.repo, int64(number), to.ThreadID, &sdk.AddMergeRequestDiscussionNoteOptions{Body: escapeQuickActions(body)}, sdk.WithContext(ctx))
		if !sdk.HasStatusCode(err, http.StatusNotFound) { // the thread may have been deleted
			return f.wrapError(operation, err)
		}
	}
	_, _, err := f.api.Notes.CreateMergeRequestNote(f.repo, int64(number), &sdk.CreateMergeRequestNoteOptions{Body: escapeQuickActions(body)}, sdk.WithContext(ctx))
	return f.wrapError(operation, err)
}
