package githubtest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/issue"
)

// defaultActor performs the actions that specify no user.
const defaultActor = string(forgetest.Writer)

func (s *Server) requireItem(number int) *item {
	s.t.Helper()
	it := s.findItem(number)
	if it == nil {
		s.t.Fatalf("the fake server has no #%d", number)
	}
	return it
}

// AddIssue implements forgetest.TestForge. A login that ends in "[bot]" is an app.
func (s *Server) AddIssue(by forgetest.User, title, body string, labels ...string) issue.Key {
	defer s.lock()()
	it := s.newItem(string(by), title, body, nil)
	for _, name := range labels {
		it.addLabel(defaultActor, s.ensureLabel(name))
	}
	return issue.FromNumber(it.number)
}

// AddIssues creates count issues authored by forgetest.Writer, and returns the number of the first.
func (s *Server) AddIssues(count int, labels ...string) int {
	key := s.AddIssue(forgetest.Writer, "Task 1", "Do it.", labels...)
	for i := 2; i <= count; i++ {
		s.AddIssue(forgetest.Writer, fmt.Sprint("Task ", i), "Do it.", labels...)
	}
	return key.Number()
}

// EditIssue implements forgetest.TestForge.
func (s *Server) EditIssue(by forgetest.User, key issue.Key, body string) {
	defer s.lock()()
	s.setBody(s.requireItem(key.Number()), string(by), body)
}

// RenameIssue changes an issue's title.
func (s *Server) RenameIssue(by forgetest.User, number int, title string) {
	defer s.lock()()
	s.requireItem(number).setTitle(string(by), title)
}

// AssignIssue adds an assignee to an issue. A login that ends in "[bot]" is an app.
func (s *Server) AssignIssue(by forgetest.User, key issue.Key, assignee forgetest.User) {
	defer s.lock()()
	it := s.requireItem(key.Number())
	it.assignees = append(it.assignees, string(assignee))
	it.recordEvent(event{kind: "AssignedEvent", actor: string(by), assignee: string(assignee)})
}

// AddLabel implements forgetest.TestForge.
func (s *Server) AddLabel(key issue.Key, label string) {
	defer s.lock()()
	s.requireItem(key.Number()).addLabel(defaultActor, s.ensureLabel(label))
}

// RemoveLabel implements forgetest.TestForge.
func (s *Server) RemoveLabel(key issue.Key, label string) {
	defer s.lock()()
	s.requireItem(key.Number()).removeLabel(defaultActor, s.findLabel(label))
}

// DeleteLabel deletes a label from the repository and from all issues and pull requests.
func (s *Server) DeleteLabel(name string) {
	defer s.lock()()
	deleted := s.findLabel(name)
	for _, it := range s.items {
		it.removeLabel(defaultActor, deleted)
	}
	s.labels = slices.DeleteFunc(s.labels, func(l *label) bool { return l == deleted })
}

// SetIssueState implements forgetest.TestForge.
func (s *Server) SetIssueState(key issue.Key, state board.State) {
	defer s.lock()()
	s.requireItem(key.Number()).setIssueState(state)
}

func (it *item) setIssueState(state board.State) {
	switch state {
	case board.Open:
		it.setState(defaultActor, "OPEN", "REOPENED")
	case board.Closed:
		it.setState(defaultActor, "CLOSED", "COMPLETED")
	case board.NotPlanned:
		it.setState(defaultActor, "CLOSED", "NOT_PLANNED")
	}
}

// SetParent implements forgetest.TestForge.
func (s *Server) SetParent(key, parent issue.Key) {
	defer s.lock()()
	child := s.requireItem(key.Number())
	if previousParent := child.parent; previousParent != nil {
		previousParent.children = slices.DeleteFunc(previousParent.children, func(it *item) bool { return it == child })
		previousParent.recordEvent(event{kind: "SubIssueRemovedEvent", actor: defaultActor})
		child.recordEvent(event{kind: "ParentIssueRemovedEvent", actor: defaultActor})
	}
	child.parent = s.requireItem(parent.Number())
	child.parent.children = append(child.parent.children, child)
	child.parent.recordEvent(event{kind: "SubIssueAddedEvent", actor: defaultActor})
	child.recordEvent(event{kind: "ParentIssueAddedEvent", actor: defaultActor})
}

// AddBlocker implements forgetest.TestForge.
func (s *Server) AddBlocker(key, blocker issue.Key) {
	defer s.lock()()
	s.requireItem(key.Number()).addBlocker(s.requireItem(blocker.Number()))
}

func (it *item) addBlocker(blocker *item) {
	it.blockers = append(it.blockers, blocker)
	it.recordEvent(event{kind: "BlockedByAddedEvent", actor: defaultActor})
	blocker.recordEvent(event{kind: "BlockingAddedEvent", actor: defaultActor})
}

// AddForeignIssue creates the issue ref in another repository, and links it as a blocker of the issues in blocks.
func (s *Server) AddForeignIssue(ref board.Ref, state board.State, blocks ...int) {
	defer s.lock()()
	it := &item{id: s.newID("I"), repo: ref.Repo, number: ref.Key.Number(), title: "Elsewhere", author: defaultActor, createdAt: time.Now()}
	it.setIssueState(state)
	s.foreignIssues = append(s.foreignIssues, it)
	for _, number := range blocks {
		s.requireItem(number).addBlocker(it)
	}
}

// AddHiddenBlocker links a blocker that drover's login cannot read, which queries return as null.
func (s *Server) AddHiddenBlocker(number int) {
	defer s.lock()()
	s.requireItem(number).addBlocker(&item{})
}

// LinkSAMLProtectedIssue creates an issue that the token cannot read, and links it to issue number as a mention, a
// blocker, the parent and a child.
func (s *Server) LinkSAMLProtectedIssue(number int) {
	defer s.lock()()
	it, other := s.requireItem(number), &item{id: s.newID("I"), isSAMLProtected: true}
	it.addBlocker(other)
	it.parent, it.children = other, append(it.children, other)
	it.recordEvent(event{kind: "CrossReferencedEvent", actor: defaultActor, source: other})
}

// AddToStack adds a pull request to a native GitHub stack.
func (s *Server) AddToStack(number int) {
	defer s.lock()()
	s.requireOpenPullRequest(number).pullRequest.stacked = true
}

// AddComment implements forgetest.TestForge.
func (s *Server) AddComment(by forgetest.User, key issue.Key, body string) {
	defer s.lock()()
	s.requireItem(key.Number()).addComment(string(by), body)
}

// EditLastComment implements forgetest.HostedForge.
func (s *Server) EditLastComment(key issue.Key, body string) {
	defer s.lock()()
	comments := s.requireItem(key.Number()).comments
	comments[len(comments)-1].body, comments[len(comments)-1].editedAt = body, time.Now()
}

// BackdateIssues subtracts offset from all timestamps of the issues in numbers, or of every issue if numbers is empty.
func (s *Server) BackdateIssues(offset time.Duration, numbers ...int) {
	defer s.lock()()
	for _, it := range s.items {
		if len(numbers) == 0 || slices.Contains(numbers, it.number) {
			it.createdAt, it.updatedAt = it.createdAt.Add(-offset), it.updatedAt.Add(-offset)
			for _, e := range slices.Concat(it.timeline, it.edits) {
				e.createdAt = e.createdAt.Add(-offset)
			}
		}
	}
}

// Column is the issue's Status on the project, or "" when it has none.
func (s *Server) Column(number int) string {
	defer s.lock()()
	return s.requireItem(number).column
}

// AddForkPullRequest opens a pull request by forgetest.UntrustedUser from the branch head of a fork.
func (s *Server) AddForkPullRequest(head, body string) int {
	defer s.lock()()
	return s.newItem(string(forgetest.UntrustedUser), "From a fork", body, &pullRequestData{head: head, base: defaultBranch, commit: strings.Repeat("f", 40), fork: true}).number
}

// ListPullRequests implements forgetest.TestForge.
func (s *Server) ListPullRequests() []forge.PullRequest {
	defer s.lock()()
	states := map[string]board.PullRequestState{"OPEN": board.PullRequestOpen, "MERGED": board.PullRequestMerged, "CLOSED": board.PullRequestClosed}
	var pullRequests []forge.PullRequest
	for _, it := range s.items {
		if it.pullRequest == nil {
			continue
		}
		pr := forge.PullRequest{
			Number: it.number, URL: s.webURL(it), Title: it.title, Body: it.body,
			Head: it.pullRequest.head, Base: it.pullRequest.base, Draft: it.pullRequest.draft, State: states[it.state],
		}
		for _, l := range it.labels {
			pr.Labels = append(pr.Labels, l.name)
		}
		pullRequests = append(pullRequests, pr)
	}
	return pullRequests
}

func (s *Server) requireOpenPullRequest(number int) *item {
	s.t.Helper()
	it := s.requireItem(number)
	if it.pullRequest == nil || it.state != "OPEN" {
		s.t.Fatalf("#%d is not an open pull request", number)
	}
	return it
}

// ClosePullRequest implements forgetest.TestForge.
func (s *Server) ClosePullRequest(number int) {
	defer s.lock()()
	s.closeWithState(s.requireOpenPullRequest(number), defaultActor, "CLOSED")
}
