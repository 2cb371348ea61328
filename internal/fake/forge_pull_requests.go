package fake

import (
	"fmt"
	"slices"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
)

type pullRequest struct {
	head, base        string // head is empty if the branch is in a fork
	headCommit        string
	mergeCommit       string
	isDraft           bool
	state             board.PullRequestState
	mentions          map[issue.Key]bool
	comments          []forge.ReviewComment
	reviewers         []string
	addedParticipants forge.Participants // including the removed names
}

func (it *item) isOpenPullRequest() bool {
	return it.pullRequest != nil && it.pullRequest.state == board.PullRequestOpen
}

func (it *item) buildPullRequest() forge.PullRequest {
	issue, pr := it.issue, it.pullRequest
	return forge.PullRequest{
		Number: issue.Key.Number(), URL: issue.URL, Title: issue.Title, Body: issue.Body, Labels: slices.Clone(issue.Labels),
		Head: pr.head, Base: pr.base, Draft: pr.isDraft, State: pr.state,
	}
}

func (it *item) setContent(title, body string, isDraft bool) {
	it.issue.Title, it.issue.Body, it.pullRequest.isDraft, it.pullRequest.mentions = title, body, isDraft, forge.ParseMentions(body)
}

func (f *Forge) addPullRequest(author User, head, base string) *item {
	it := f.addItem(author, "pull", "", "")
	it.pullRequest = &pullRequest{head: head, base: base, headCommit: f.remote.ResolveBranch(head), state: board.PullRequestOpen}
	return it
}

func (f *Forge) setPullRequestState(it *item, state board.PullRequestState) {
	it.pullRequest.state, it.issue.State = state, forge.ToIssueState(state)
	f.removeFromQueue(it)
	f.markChanged(it)
}

// syncPullRequests updates each open pull request from its branches. The deletion of either branch closes it, and a
// push that adds its head to its base marks it as merged.
func (f *Forge) syncPullRequests() {
	for _, it := range f.items {
		if !it.isOpenPullRequest() || it.pullRequest.head == "" {
			continue
		}
		pr := it.pullRequest
		switch head, base := f.remote.ResolveBranch(pr.head), f.remote.ResolveBranch(pr.base); {
		case f.options.KeepsPullRequestsOpen && (head == "" || head == pr.headCommit):
		case head == "" || base == "" && !f.options.KeepsPullRequestsOpen:
			f.setPullRequestState(it, board.PullRequestClosed)
		case head != pr.headCommit:
			pr.headCommit = head
			f.removeFromQueue(it)
			f.markChanged(it)
		case f.remote.Objects.ContainsCommit(base, head):
			f.markMerged(it, base)
		}
	}
}

func (f *Forge) requirePullRequest(number int) *item {
	f.t.Helper()
	it := f.requireItem(issue.FromNumber(number))
	if it.pullRequest == nil {
		f.t.Fatalf("#%d is an issue, expected a pull request", number)
	}
	return it
}

func (f *Forge) editPullRequest(number int, edit func(*item)) {
	f.t.Helper()
	f.editItem(issue.FromNumber(number), func(*item) { edit(f.requirePullRequest(number)) })
}

func (f *Forge) listPullRequests() (pullRequests []forge.PullRequest) {
	for _, it := range f.items {
		if it.pullRequest != nil {
			pullRequests = append(pullRequests, it.buildPullRequest())
		}
	}
	return pullRequests
}

// ListPullRequests lists every pull request, open or not, oldest first.
func (f *Forge) ListPullRequests() []forge.PullRequest {
	defer f.lock()()
	return f.listPullRequests()
}

// GetPullRequest returns a pull request.
func (f *Forge) GetPullRequest(number int) forge.PullRequest {
	f.t.Helper()
	defer f.lock()()
	return f.requirePullRequest(number).buildPullRequest()
}

// AddPullRequest opens a pull request into the default branch, and returns its number. An empty head is a branch of a
// fork.
func (f *Forge) AddPullRequest(author User, head, title, body string) issue.Key {
	defer f.lock()()
	it := f.addPullRequest(author, head, f.remote.GetDefaultBranch())
	it.setContent(title, body, false)
	return it.issue.Key
}

// EditPullRequest applies the changes that edit makes to Title, Body, Draft and Base.
func (f *Forge) EditPullRequest(number int, edit func(*forge.PullRequest)) {
	f.t.Helper()
	edited := f.GetPullRequest(number)
	edit(&edited)
	f.editPullRequest(number, func(it *item) {
		it.setContent(edited.Title, edited.Body, edited.Draft)
		it.pullRequest.base = edited.Base
	})
}

// ClosePullRequest closes a pull request without merging it.
func (f *Forge) ClosePullRequest(number int) {
	f.editPullRequest(number, func(it *item) { f.setPullRequestState(it, board.PullRequestClosed) })
}

// ReopenPullRequest reopens a closed pull request.
func (f *Forge) ReopenPullRequest(number int) {
	f.editPullRequest(number, func(it *item) { f.setPullRequestState(it, board.PullRequestOpen) })
}

// RenameBranch renames a branch, and retargets the open pull requests into it.
func (f *Forge) RenameBranch(oldName, newName string) {
	defer f.lock()()
	f.remote.SetBranch(newName, oldName)
	if f.remote.GetDefaultBranch() == oldName {
		f.remote.SetDefaultBranch(newName)
	}
	f.remote.DeleteBranch(oldName)
	for _, it := range f.items {
		if it.isOpenPullRequest() && it.pullRequest.base == oldName {
			it.pullRequest.base = newName
			f.markChanged(it)
		}
	}
}

// addReviewComment adds c. A comment with a Path and no ThreadID starts a thread.
func (it *item) addReviewComment(author User, c forge.ReviewComment) {
	c.ID, c.Author, c.CreatedAt = fmt.Sprintf("%s.%d", it.issue.Key, len(it.pullRequest.comments)), string(author), time.Now()
	if c.Path != "" && c.ThreadID == "" {
		c.ThreadID = "thread-" + c.ID
	}
	it.pullRequest.comments = append(it.pullRequest.comments, c)
}

// addReply adds a comment to the thread threadID, or to the conversation if there is no such thread.
func (it *item) addReply(author User, threadID, body string) {
	reply := forge.ReviewComment{Body: body}
	for _, c := range it.pullRequest.comments {
		if threadID != "" && c.ThreadID == threadID {
			reply = c
			reply.Body = body
		}
	}
	it.addReviewComment(author, reply)
}

// AddReviewComment adds c to a pull request, and sets its ID, author and time.
func (f *Forge) AddReviewComment(author User, number int, c forge.ReviewComment) {
	f.editPullRequest(number, func(it *item) { it.addReviewComment(author, c) })
}

// CommentOnPullRequest adds a comment to the conversation.
func (f *Forge) CommentOnPullRequest(author User, number int, body string) {
	f.AddReviewComment(author, number, forge.ReviewComment{Body: body})
}

// CommentOnLine starts a thread on a line.
func (f *Forge) CommentOnLine(author User, number int, path string, line int, body string) {
	f.AddReviewComment(author, number, forge.ReviewComment{Body: body, Path: path, Line: line})
}

// ApprovePullRequest submits an approving review.
func (f *Forge) ApprovePullRequest(author User, number int, body string) {
	f.AddReviewComment(author, number, forge.ReviewComment{Body: body, Approves: true})
}

// RequestChanges submits a review that requests changes.
func (f *Forge) RequestChanges(author User, number int, body string) {
	f.AddReviewComment(author, number, forge.ReviewComment{Body: body, RequestsChanges: true})
}

// ReplyInThread adds a comment to a thread.
func (f *Forge) ReplyInThread(author User, number int, threadID, body string) {
	f.editPullRequest(number, func(it *item) { it.addReply(author, threadID, body) })
}

func (f *Forge) resolveComments(number int, matches func(forge.ReviewComment) bool) {
	f.editPullRequest(number, func(it *item) {
		for i, c := range it.pullRequest.comments {
			it.pullRequest.comments[i].Resolved = c.Resolved || matches(c)
		}
	})
}

// ResolveThread marks a thread as resolved.
func (f *Forge) ResolveThread(number int, threadID string) {
	f.resolveComments(number, func(c forge.ReviewComment) bool { return c.ThreadID == threadID })
}

// DismissReviews dismisses all approvals and requests for changes.
func (f *Forge) DismissReviews(number int) {
	f.resolveComments(number, func(c forge.ReviewComment) bool { return c.Approves || c.RequestsChanges })
}

// ListReviewComments lists all comments and reviews of a pull request, oldest first.
func (f *Forge) ListReviewComments(number int) []forge.ReviewComment {
	f.t.Helper()
	defer f.lock()()
	return slices.Clone(f.requirePullRequest(number).pullRequest.comments)
}
