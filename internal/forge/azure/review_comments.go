package azure

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/git"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/sanitize"
)

// property is an entry in an Azure property collection.
type property struct {
	Value any `json:"$value"`
}

func (p property) String() string {
	if p.Value == nil {
		return ""
	}
	return fmt.Sprint(p.Value)
}

// thread is a conversation on a pull request, or the server's record of an event such as a vote.
type thread struct {
	git.GitPullRequestCommentThread
	Properties struct {
		Vote            property `json:"CodeReviewVoteResult"`
		Voter           property `json:"CodeReviewVotedByIdentity"`          // a key of Identities
		Initiator       property `json:"CodeReviewVotedByInitiatorIdentity"` // a key of Identities
		VoterID         property `json:"CodeReviewVotedByTfId"`
		AddedReviewer   property `json:"CodeReviewReviewersUpdatedAddedIdentity"`   // a key of Identities
		RemovedReviewer property `json:"CodeReviewReviewersUpdatedRemovedIdentity"` // a key of Identities
	} `json:"properties"`
}

// voteCommentWindow is the maximum interval between a voter's comment and vote for the comment to count as the vote's
// text.
const voteCommentWindow = time.Minute

func (f *Forge) readReviewComments(ctx context.Context, pr git.GitPullRequest) ([]forge.ReviewComment, error) {
	threads, err := f.listThreads(ctx, deref(pr.PullRequestId))
	if err != nil {
		return nil, err
	}
	slices.SortFunc(threads, func(a, b thread) int { return deref(a.Id) - deref(b.Id) })
	var all []forge.ReviewComment
	threadStartIndex := -1 // index in all of the previous thread's first comment; -1 if there is none or a vote followed
	for index, t := range threads {
		vote, _ := parseVote(pr, t)
		if vote.value == 0 {
			if comments := f.convertThreadComments(t); len(comments) > 0 {
				threadStartIndex, all = len(all), append(all, comments...)
			}
			continue
		}
		voteComment := f.convertVote(pr, t, vote, threads[index+1:])
		// The comment of an "approved with suggestions" vote stays separate, because the suggestions must still be addressed.
		if threadStartIndex >= 0 && (vote.value == voteApproved || vote.value < 0) && isVoteComment(all[threadStartIndex], voteComment) {
			text := &all[threadStartIndex]
			text.Approves, text.RequestsChanges = voteComment.Approves, voteComment.RequestsChanges
			if voteComment.RequestsChanges {
				text.Resolved = voteComment.Resolved // resolving the thread does not withdraw the vote
			}
		} else {
			all = append(all, voteComment)
		}
		threadStartIndex = -1
	}
	slices.SortStableFunc(all, func(a, b forge.ReviewComment) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return all, nil
}

func isVoteComment(comment, vote forge.ReviewComment) bool {
	return comment.Author == vote.Author && comment.Path == "" && vote.CreatedAt.Sub(comment.CreatedAt) < voteCommentWindow
}

// convertThreadComments returns the user comments in t, without deleted, empty and system comments.
func (f *Forge) convertThreadComments(t thread) []forge.ReviewComment {
	states, position := git.CommentThreadStatusValues, deref(t.ThreadContext)
	resolved := slices.Contains([]git.CommentThreadStatus{states.Fixed, states.WontFix, states.Closed, states.ByDesign}, deref(t.Status))
	var all []forge.ReviewComment
	for _, c := range deref(t.Comments) {
		if deref(t.IsDeleted) || deref(c.IsDeleted) || deref(c.CommentType) == git.CommentTypeValues.System || strings.TrimSpace(deref(c.Content)) == "" {
			continue
		}
		all = append(all, forge.ReviewComment{
			ID: fmt.Sprint(deref(t.Id), "/", deref(c.Id)), Author: f.resolveLogin(convertIdentity(c.Author)), Body: deref(c.Content), CreatedAt: deref(c.PublishedDate).Time,
			ThreadID: strconv.Itoa(deref(t.Id)), Resolved: resolved,
			Path: strings.TrimPrefix(deref(position.FilePath), "/"), Line: deref(deref(cmp.Or(position.RightFileStart, position.LeftFileStart)).Line),
		})
	}
	return all
}

// ReplyToComment implements forge.PullRequestLifecycle.
func (f *Forge) ReplyToComment(ctx context.Context, number int, to forge.ReviewComment, body sanitize.Text) error {
	comment := git.Comment{Content: new(body.String()), CommentType: &git.CommentTypeValues.Text}
	r := request{operation: fmt.Sprint("replying on pull request !", number), method: http.MethodPost, path: f.pullRequestPath(number) + "/threads"}
	if id, err := strconv.Atoi(to.ThreadID); err == nil {
		comment.ParentCommentId = new(1)
		r.path, r.body = fmt.Sprint(r.path, "/", id, "/comments"), comment
	} else {
		// A thread without a status is exempt from the comment resolution policy.
		r.body = git.GitPullRequestCommentThread{Comments: &[]git.Comment{comment}}
	}
	return f.doRequest(ctx, r, nil)
}

func (f *Forge) listThreads(ctx context.Context, number int) ([]thread, error) {
	return readList[thread](ctx, f, request{operation: fmt.Sprint("reading the threads of pull request !", number), path: f.pullRequestPath(number) + "/threads"})
}
