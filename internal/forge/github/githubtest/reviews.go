package githubtest

import (
	"fmt"
	"slices"

	"github.com/drover/drover/internal/forge/forgetest"
)

// reviewStatePending is the state of an unsubmitted review and of its comments.
const reviewStatePending = "PENDING"

type thread struct {
	id, path string
	line     int
	commit   string // the head commit when the thread was created
	resolved bool
	comments []*event
}

func (it *item) addReview(by, state, body string) {
	it.pullRequest.reviews = append(it.pullRequest.reviews, it.recordEvent(event{kind: "PullRequestReview", actor: by, state: state, body: body}))
}

// FormatDiffHunk returns the hunk that every comment on that line has.
func FormatDiffHunk(line int) string { return fmt.Sprintf("@@ -%d,0 +%[1]d,1 @@\n+line %[1]d", line) }

// addReply adds a comment to t, as part of the author's pending review if there is one, and otherwise of a new review
// with an empty body.
func (it *item) addReply(t *thread, by, body string) *event {
	state := reviewStatePending
	if !slices.ContainsFunc(it.pullRequest.reviews, func(e *event) bool { return e.actor == by && e.state == reviewStatePending }) {
		state = "SUBMITTED"
		it.addReview(by, "COMMENTED", "")
	}
	comment := it.recordEvent(event{kind: "PullRequestReviewComment", actor: by, state: state, body: body, diffHunk: FormatDiffHunk(t.line)})
	t.comments = append(t.comments, comment)
	return comment
}

func (s *Server) requirePullRequest(number int) *item {
	s.t.Helper()
	it := s.requireItem(number)
	if it.pullRequest == nil {
		s.t.Fatalf("#%d is not a pull request", number)
	}
	return it
}

// CommentOnPullRequest implements forgetest.PullRequestCommenter.
func (s *Server) CommentOnPullRequest(by forgetest.User, number int, body string) {
	defer s.lock()()
	s.requirePullRequest(number).addComment(string(by), body)
}

// CommentOnLine implements forgetest.HostedForge.
func (s *Server) CommentOnLine(by forgetest.User, number int, path string, line int, body string) {
	defer s.lock()()
	it := s.requirePullRequest(number)
	t := &thread{id: s.newID("PRRT"), path: path, line: line, commit: it.pullRequest.commit}
	it.pullRequest.threads = append(it.pullRequest.threads, t)
	it.addReply(t, string(by), body)
}

// ApprovePullRequest implements forgetest.HostedForge.
func (s *Server) ApprovePullRequest(by forgetest.User, number int, body string) {
	defer s.lock()()
	s.requirePullRequest(number).addReview(string(by), "APPROVED", body)
}

// RequestChanges implements forgetest.HostedForge.
func (s *Server) RequestChanges(by forgetest.User, number int, body string) {
	defer s.lock()()
	s.requirePullRequest(number).addReview(string(by), "CHANGES_REQUESTED", body)
}

// StartReview creates a pending review that is never submitted. The user's later line comments are added to that
// review.
func (s *Server) StartReview(by forgetest.User, number int, body string) {
	defer s.lock()()
	s.requirePullRequest(number).addReview(string(by), reviewStatePending, body)
}

// DismissReviews dismisses every request for changes.
func (s *Server) DismissReviews(number int) {
	defer s.lock()()
	it := s.requirePullRequest(number)
	for _, e := range it.pullRequest.reviews {
		if e.state == "CHANGES_REQUESTED" {
			e.state = "DISMISSED"
			it.recordEvent(event{kind: "ReviewDismissedEvent", actor: defaultActor})
		}
	}
}

// ReplyInThread adds a comment to thread, which is a forge.ReviewComment's ThreadID.
func (s *Server) ReplyInThread(by forgetest.User, thread, body string) {
	defer s.lock()()
	it, t := s.requireThread(thread)
	it.addReply(t, string(by), body)
}

// ResolveThread resolves thread, which is a forge.ReviewComment's ThreadID.
func (s *Server) ResolveThread(thread string) {
	defer s.lock()()
	_, t := s.requireThread(thread)
	t.resolved = true
}

func (s *Server) requireThread(id string) (*item, *thread) {
	s.t.Helper()
	it, t := s.findThread(id)
	if t == nil {
		s.t.Fatalf("the fake server has no thread %q", id)
	}
	return it, t
}

func (s *Server) findThread(id string) (*item, *thread) {
	for _, it := range s.items {
		if it.pullRequest == nil {
			continue
		}
		if t := findFirst(it.pullRequest.threads, func(t *thread) bool { return t.id == id }); t != nil {
			return it, t
		}
	}
	return nil, nil
}

func (m mutations) replyInThread(in arguments) (fields, *graphQLError) {
	it, t := m.findThread(in.getString("pullRequestReviewThreadId"))
	if t == nil {
		return nil, newNodeNotFoundError(in.getString("pullRequestReviewThreadId"))
	}
	return fields{"comment": m.buildEvents(it, []*event{it.addReply(t, m.login, in.getString("body"))})[0]}, nil
}

// buildThread returns the GraphQL object for t. Any push makes the thread outdated, so that only originalLine is set.
func (s *Server) buildThread(it *item, t *thread) object {
	o := object{typeName: "PullRequestReviewThread", fields: fields{
		"id": t.id, "path": t.path, "line": nil, "originalLine": t.line, "isResolved": t.resolved,
		"comments": func(arguments) any { return s.buildEvents(it, t.comments) },
	}}
	if t.commit == it.pullRequest.commit {
		o.fields["line"] = t.line
	}
	return o
}
