package github

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/sanitize"
)

const commentNodeFields = "id body createdAt author " + actorFields

var (
	commentList = connection{name: "comments", firstPageSize: 100, fields: commentNodeFields + " lastEditedAt"}
	reviewList  = connection{name: "reviews", firstPageSize: 100, fields: commentNodeFields + " state publishedAt: submittedAt"}
	replyList   = connection{name: "comments", firstPageSize: 30, fields: commentNodeFields + " state publishedAt diffHunk"}
)

// newThreadList uses a small page size, because GitHub charges points for the comments of each requested thread.
func newThreadList() connection {
	return connection{name: "reviewThreads", firstPageSize: 20, fields: "id isResolved path line originalLine" + replyList.selectFirstPage()}
}

// commentNode is a comment or a review.
type commentNode struct {
	ID, Body, State        string
	DiffHunk               string // of a comment in a thread
	Author                 actor
	CreatedAt, PublishedAt time.Time
	LastEditedAt           time.Time // of a comment in the conversation
}

// reviewStatePending is the state of an unsubmitted review and of its comments.
const reviewStatePending = "PENDING"

type reviewThread struct {
	ID, Path           string
	IsResolved         bool
	Line, OriginalLine int // Line is 0 once the code has changed
	Comments           page[commentNode]
}

// discussion holds the comments, reviews and review threads of a pull request.
type discussion struct {
	Comments, Reviews page[commentNode]
	ReviewThreads     page[reviewThread]
}

// completeDiscussion reads the remaining pages of the lists in d.
func (f *Forge) completeDiscussion(ctx context.Context, number int, d *discussion) error {
	if d.Comments.PageInfo == nil || d.Reviews.PageInfo == nil || d.ReviewThreads.PageInfo == nil {
		return errIncomplete
	}
	err := errors.Join(
		readRemainingPages(ctx, f, kindPullRequest, number, commentList, &d.Comments),
		readRemainingPages(ctx, f, kindPullRequest, number, reviewList, &d.Reviews),
		readRemainingPages(ctx, f, kindPullRequest, number, newThreadList(), &d.ReviewThreads),
	)
	if err != nil {
		return err
	}
	for i, t := range d.ReviewThreads.Nodes {
		if t.Comments.PageInfo == nil {
			return errIncomplete
		}
		if !t.Comments.hasMore() {
			continue
		}
		remaining, err := fetchAllPages(t.Comments.PageInfo.EndCursor, func(after variable) (page[commentNode], error) {
			more, err := queryNode[reviewThread](ctx, f, t.ID, "... on PullRequestReviewThread {"+replyList.selectNextPage()+"}", after)
			return more.Comments, err
		})
		if err != nil {
			return err
		}
		d.ReviewThreads.Nodes[i].Comments.Nodes = slices.Concat(t.Comments.Nodes, remaining)
	}
	return nil
}

// toReviewComments returns the comments of d, oldest first. Within one second, conversation comments sort last,
// because replies to reviews are posted in the conversation.
func (d *discussion) toReviewComments() []forge.ReviewComment {
	var comments []forge.ReviewComment
	add := func(r commentNode, comment forge.ReviewComment) {
		if r.State != reviewStatePending && (comment.RequestsChanges || comment.Approves || strings.TrimSpace(r.Body) != "") {
			comment.ID, comment.Author, comment.Body, comment.CreatedAt = r.ID, r.Author.name(), r.Body, cmp.Or(r.PublishedAt, r.CreatedAt)
			comments = append(comments, comment)
		}
	}
	for _, r := range d.Reviews.Nodes {
		add(r, forge.ReviewComment{Approves: r.State == "APPROVED", RequestsChanges: r.State == "CHANGES_REQUESTED", Resolved: r.State == "DISMISSED"})
	}
	for _, t := range d.ReviewThreads.Nodes {
		for _, r := range t.Comments.Nodes {
			add(r, forge.ReviewComment{ThreadID: t.ID, Resolved: t.IsResolved, Path: t.Path, Line: cmp.Or(t.Line, t.OriginalLine), DiffHunk: r.DiffHunk})
		}
	}
	for _, r := range d.Comments.Nodes {
		add(r, forge.ReviewComment{})
	}
	slices.SortStableFunc(comments, func(a, b forge.ReviewComment) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return comments
}

// ReplyToComment implements forge.PullRequestLifecycle.
func (f *Forge) ReplyToComment(ctx context.Context, number int, parent forge.ReviewComment, body sanitize.Text) error {
	if parent.ThreadID != "" {
		payload, err := runMutations[struct{ Comment commentNode }](ctx, f, mutation{"addPullRequestReviewThreadReply", struct {
			Thread string `json:"pullRequestReviewThreadId"`
			Body   string `json:"body"`
		}{parent.ThreadID, body.String()}, "comment {state}"})
		// Fall back to the conversation if the thread was deleted, or if the reply was added to the token owner's pending
		// review, which other users cannot see.
		if !hasGraphQLError(err, matchType(errorTypeNotFound)) && payload.Comment.State != reviewStatePending {
			return err
		}
	}
	return f.addComment(ctx, kindPullRequest, number, body)
}
