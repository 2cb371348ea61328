package gitea

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/sanitize"
)

func (f *Forge) readReviewComments(ctx context.Context, number int) ([]forge.ReviewComment, error) {
	comments, err := f.readRawComments(ctx, number)
	if err != nil {
		return nil, err
	}
	var all []forge.ReviewComment
	for _, c := range comments {
		all = append(all, forge.ReviewComment{ID: fmt.Sprint("comment-", c.ID), Author: getAuthorLogin(c.Poster, c.OriginalAuthor), Body: c.Body, CreatedAt: c.Created})
	}
	reviews, err := f.listReviews(ctx, number)
	if err != nil {
		return nil, err
	}
	for _, review := range reviews {
		if review.State == sdk.ReviewStatePending || review.State == sdk.ReviewStateRequestReview {
			continue
		}
		dismissed := isDismissed(review, reviews)
		lineComments, err := f.listLineComments(ctx, number, review, dismissed)
		if err != nil {
			return nil, err
		}
		all = append(append(all, forge.ReviewComment{
			ID: fmt.Sprint("review-", review.ID), Author: getAuthorLogin(review.Reviewer, ""), Body: review.Body, CreatedAt: review.Submitted, Resolved: dismissed,
			Approves: review.State == sdk.ReviewStateApproved, RequestsChanges: review.State == sdk.ReviewStateRequestChanges,
		}), lineComments...)
	}
	slices.SortStableFunc(all, func(a, b forge.ReviewComment) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return slices.DeleteFunc(all, func(comment forge.ReviewComment) bool {
		return strings.TrimSpace(comment.Body) == "" && !comment.RequestsChanges && !comment.Approves
	}), nil
}

// listReviews returns all submitted reviews, and the pending reviews of drover's own login.
func (f *Forge) listReviews(ctx context.Context, number int) ([]*sdk.PullReview, error) {
	reviews, resp, err := readAllPages(func(r *sdk.PullReview) int64 { return r.ID }, func(page sdk.ListOptions) ([]*sdk.PullReview, *sdk.Response, error) {
		return f.newSDKClient(ctx).ListPullReviews(f.owner, f.name, int64(number), sdk.ListPullReviewsOptions{ListOptions: page})
	})
	return reviews, f.wrapRepositoryError(ctx, fmt.Sprintf("listing the reviews of #%d", number), resp, err)
}

// isDismissed reports whether review was dismissed. It ignores Gitea's automatic dismissal when the same reviewer
// requests changes again, because the new request does not withdraw the earlier one.
func isDismissed(review *sdk.PullReview, all []*sdk.PullReview) bool {
	return review.Dismissed && !slices.ContainsFunc(all, func(later *sdk.PullReview) bool {
		return later.ID > review.ID && later.State == sdk.ReviewStateRequestChanges && !later.Dismissed && getAuthorLogin(later.Reviewer, "") == getAuthorLogin(review.Reviewer, "")
	})
}

func (f *Forge) listLineComments(ctx context.Context, number int, review *sdk.PullReview, dismissed bool) ([]forge.ReviewComment, error) {
	if review.CodeCommentsCount == 0 {
		return nil, nil
	}
	comments, resp, err := f.newSDKClient(ctx).ListPullReviewComments(f.owner, f.name, int64(number), review.ID)
	if err != nil {
		return nil, f.wrapRepositoryError(ctx, fmt.Sprintf("reading a review of #%d", number), resp, err)
	}
	// Gitea returns the comments unordered, and marks only the first comment of a resolved thread.
	slices.SortFunc(comments, func(a, b *sdk.PullReviewComment) int { return int(a.ID - b.ID) })
	resolved := map[string]bool{}
	var all []forge.ReviewComment
	for _, c := range comments {
		thread := formatThreadID(c)
		resolved[thread] = resolved[thread] || c.Resolver != nil
		all = append(all, forge.ReviewComment{
			ID: fmt.Sprint("comment-", c.ID), Author: getAuthorLogin(c.Reviewer, ""), Body: c.Body, CreatedAt: c.Created,
			ThreadID: thread, Resolved: dismissed || resolved[thread], Path: c.Path, Line: int(c.LineNum), DiffHunk: c.DiffHunk,
		})
	}
	return all, nil
}

// formatThreadID returns "line:path", because Gitea identifies a thread only by its position. A line in the old
// version is negative.
func formatThreadID(c *sdk.PullReviewComment) string {
	return fmt.Sprintf("%d:%s", int64(c.LineNum)-int64(c.OldLineNum), c.Path)
}

// ReplyToComment implements forge.PullRequestLifecycle. The API can add to a thread only through a review with a comment at the same
// position.
func (f *Forge) ReplyToComment(ctx context.Context, number int, to forge.ReviewComment, body sanitize.Text) error {
	if _, err := f.readRawPullRequest(ctx, number); err != nil {
		return err
	}
	digits, path, _ := strings.Cut(to.ThreadID, ":")
	line, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return f.postComment(ctx, number, body)
	}
	reviews, err := f.listReviews(ctx, number)
	if err != nil {
		return err
	}
	// If drover uses a maintainer's login, creating a review would submit that maintainer's pending review.
	if slices.ContainsFunc(reviews, func(r *sdk.PullReview) bool { return r.State == sdk.ReviewStatePending }) {
		return f.postComment(ctx, number, body)
	}
	operation := fmt.Sprintf("replying on #%d", number)
	review := sdk.CreatePullReviewOptions{State: sdk.ReviewStateComment, Comments: []sdk.CreatePullReviewComment{
		{Path: path, Body: body.String(), NewLineNum: max(line, 0), OldLineNum: max(-line, 0)},
	}}
	if err := review.Validate(); err != nil {
		return fmt.Errorf("%s: %w", operation, err)
	}
	_, resp, err := f.newSDKClient(ctx).CreatePullReview(f.owner, f.name, int64(number), review)
	return f.wrapRepositoryError(ctx, operation, resp, err)
}
