package gitlabtest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/issue"
)

func (s *Server) mustGetItem(collection []*issuable, number int) *issuable {
	s.t.Helper()
	it := findByNumber(collection, number)
	if it == nil {
		s.t.Fatalf("the fake server has no issue or merge request %d", number)
	}
	return it
}

func (s *Server) mustGetIssue(number int) *issuable { return s.mustGetItem(s.issues, number) }
func (s *Server) mustGetMergeRequest(number int) *issuable {
	return s.mustGetItem(s.mergeRequests, number)
}

// AddIssue implements forgetest.TestForge.
func (s *Server) AddIssue(by forgetest.User, title, body string, labels ...string) issue.Key {
	defer s.lock()()
	it := s.newItem(&s.issues, string(by), title)
	s.setDescription(it, string(by), body)
	s.updateLabels(it, writer, labels, nil)
	return issue.FromNumber(it.number)
}

// EditIssue implements forgetest.TestForge.
func (s *Server) EditIssue(by forgetest.User, key issue.Key, body string) {
	defer s.lock()()
	s.setBody(s.mustGetIssue(key.Number()), string(by), body)
}

// RenameIssue changes an issue's title.
func (s *Server) RenameIssue(by forgetest.User, number int, title string) {
	defer s.lock()()
	s.setTitle(s.mustGetIssue(number), string(by), title)
}

// AddLabel implements forgetest.TestForge.
func (s *Server) AddLabel(key issue.Key, label string) {
	defer s.lock()()
	s.updateLabels(s.mustGetIssue(key.Number()), writer, []string{label}, nil)
}

// RemoveLabel implements forgetest.TestForge.
func (s *Server) RemoveLabel(key issue.Key, label string) {
	defer s.lock()()
	s.updateLabels(s.mustGetIssue(key.Number()), writer, nil, []string{label})
}

// SetIssueState implements forgetest.TestForge. NotPlanned sets the status "Won't do" on Premium, and closes the issue as a
// duplicate on Free.
func (s *Server) SetIssueState(key issue.Key, state board.State) {
	defer s.lock()()
	it := s.mustGetIssue(key.Number())
	if it.state == "closed" && state == board.Open {
		s.addSystemNote(it, writer, "opened", "reopened")
	}
	if it.setState("opened"); state != board.Open {
		it.setState("closed")
		it.canceled, it.duplicate = state == board.NotPlanned && s.tier == Premium, state == board.NotPlanned && s.tier == Free
	}
}

// SetParent implements forgetest.TestForge.
func (s *Server) SetParent(key, parent issue.Key) {
	defer s.lock()()
	child := s.mustGetIssue(key.Number())
	if previous := child.parent; previous != nil {
		previous.children = filter(previous.children, func(it *issuable) bool { return it != child })
		s.addSystemNote(previous, writer, "unrelate_from_child", "removed child task "+child.reference())
	}
	child.parent = s.mustGetIssue(parent.Number())
	child.parent.children = append(child.parent.children, child)
	s.addSystemNote(child.parent, writer, "relate_to_child", "added "+child.reference()+" as child task")
	s.addSystemNote(child, writer, "relate_to_parent", "added "+child.parent.reference()+" as parent issue")
}

// AddBlocker implements forgetest.TestForge.
func (s *Server) AddBlocker(key, blocker issue.Key) {
	defer s.lock()()
	if s.tier == Free {
		s.t.Fatal("GitLab Free has no blocking links")
	}
	s.addLink(s.mustGetIssue(key.Number()), "is_blocked_by", s.mustGetIssue(blocker.Number()))
	s.addLink(s.mustGetIssue(blocker.Number()), "blocks", s.mustGetIssue(key.Number()))
}

// AddHiddenBlocker adds a blocker that drover's login may not see.
func (s *Server) AddHiddenBlocker(number int) {
	defer s.lock()()
	s.addLink(s.mustGetIssue(number), "is_blocked_by", nil)
}

// RelateIssues adds a non-blocking link between two issues.
func (s *Server) RelateIssues(number, other int) {
	defer s.lock()()
	s.addLink(s.mustGetIssue(number), "relates_to", s.mustGetIssue(other))
	s.addLink(s.mustGetIssue(other), "relates_to", s.mustGetIssue(number))
}

func (s *Server) addLink(it *issuable, kind string, other *issuable) {
	it.links = append(it.links, link{kind, other})
	s.addSystemNote(it, writer, "relate", "marked this issue as linked")
}

// AssignIssue implements forgetest.TestForge.
func (s *Server) AssignIssue(by forgetest.User, key issue.Key, assignee forgetest.User) {
	s.SetAssignees(by, key.Number(), string(assignee))
}

// SetAssignees replaces an issue's assignees.
func (s *Server) SetAssignees(by forgetest.User, number int, logins ...string) {
	defer s.lock()()
	it := s.mustGetIssue(number)
	var parts []string
	addPart := func(verb string, included, excluded []string) {
		if changed := filter(included, func(login string) bool { return !slices.Contains(excluded, login) }); len(changed) > 0 {
			parts = append(parts, verb+" @"+strings.Join(changed, ", @"))
		}
	}
	addPart("assigned to", logins, it.assignees)
	addPart("unassigned", it.assignees, logins)
	it.assignees = logins
	s.addSystemNote(it, string(by), "assignee", strings.Join(parts, " and "))
}

// MakeConfidential hides an issue from all but the project's members.
func (s *Server) MakeConfidential(number int) {
	defer s.lock()()
	s.mustGetIssue(number).confidential = true
}

// AddComment implements forgetest.TestForge.
func (s *Server) AddComment(by forgetest.User, key issue.Key, body string) {
	defer s.lock()()
	s.addUserNote(s.mustGetIssue(key.Number()), note{author: string(by), body: body})
}

// EditLastComment implements forgetest.HostedForge.
func (s *Server) EditLastComment(key issue.Key, body string) {
	defer s.lock()()
	comments := filter(s.mustGetIssue(key.Number()).notes, func(n *note) bool { return n.action == "" })
	comments[len(comments)-1].body, comments[len(comments)-1].editedAt = body, time.Now()
}

// AddInternalNote adds a comment that only members see.
func (s *Server) AddInternalNote(number int, body string) {
	defer s.lock()()
	s.addUserNote(s.mustGetIssue(number), note{author: writer, body: body, internal: true})
}

// ListPullRequests implements forgetest.TestForge.
func (s *Server) ListPullRequests() []forge.PullRequest {
	defer s.lock()()
	states := map[string]board.PullRequestState{"opened": board.PullRequestOpen, "closed": board.PullRequestClosed, "merged": board.PullRequestMerged}
	return mapSlice(s.mergeRequests, func(it *issuable) forge.PullRequest {
		return forge.PullRequest{
			Number: it.number, URL: s.webURL(it), Title: strings.TrimPrefix(it.title, "Draft: "), Body: it.body,
			Head: it.head, Base: it.base, Draft: draftPrefixPattern.MatchString(it.title), State: states[it.state], Labels: it.labelNames(),
		}
	})
}

// MergePullRequest implements forgetest.TestForge.
func (s *Server) MergePullRequest(number int) {
	defer s.lock()()
	if !s.performMerge(s.mustGetMergeRequest(number), sdk.AcceptMergeRequestOptions{ShouldRemoveSourceBranch: new(false)}) {
		s.t.Fatalf("!%d cannot be merged", number)
	}
}

// ClosePullRequest implements forgetest.TestForge.
func (s *Server) ClosePullRequest(number int) {
	defer s.lock()()
	s.mustGetMergeRequest(number).setState("closed")
}

// CommentOnPullRequest implements forgetest.PullRequestCommenter.
func (s *Server) CommentOnPullRequest(by forgetest.User, number int, body string) {
	defer s.lock()()
	s.addUserNote(s.mustGetMergeRequest(number), note{author: string(by), body: body})
}

// CommentOnLine implements forgetest.HostedForge.
func (s *Server) CommentOnLine(by forgetest.User, number int, path string, line int, body string) {
	defer s.lock()()
	s.addUserNote(s.mustGetMergeRequest(number), note{author: string(by), body: body, path: path, line: line, thread: fmt.Sprintf("%040x", s.newID())})
}

// ResolveThreads marks all threads of a merge request as resolved.
func (s *Server) ResolveThreads(number int) {
	defer s.lock()()
	for _, n := range s.mustGetMergeRequest(number).notes {
		n.resolved = n.thread != ""
	}
}

// ApprovePullRequest implements forgetest.HostedForge.
func (s *Server) ApprovePullRequest(by forgetest.User, number int, body string) {
	s.submitReview(string(by), number, body, "approved", "approved this merge request")
}

// RequestChanges implements forgetest.HostedForge.
func (s *Server) RequestChanges(by forgetest.User, number int, body string) {
	s.submitReview(string(by), number, body, "requested_changes", "requested changes")
}

func (s *Server) submitReview(by string, number int, summary, action, verdict string) {
	defer s.lock()()
	it := s.mustGetMergeRequest(number)
	s.addUserNote(it, note{author: by, body: summary})
	s.addSystemNote(it, by, action, verdict)
	it.verdicts[by] = action == "approved"
}

// RemoveChangeRequest withdraws a reviewer's request for changes, which leaves no note.
func (s *Server) RemoveChangeRequest(by forgetest.User, number int) {
	defer s.lock()()
	delete(s.mustGetMergeRequest(number).verdicts, string(by))
}

// SetBypass adds or removes the override of a merge request's requests for changes.
func (s *Server) SetBypass(number int, isBypassed bool) {
	defer s.lock()()
	s.mustGetMergeRequest(number).isBypassed = isBypassed
	s.addSystemNote(s.mustGetMergeRequest(number), writer, "override", map[bool]string{true: "bypassed reviews on this merge request", false: "removed the bypass on this merge request"}[isBypassed])
}

// SetSquash sets the checkbox "Squash commits" of a merge request.
func (s *Server) SetSquash(number int, squash bool) {
	defer s.lock()()
	s.mustGetMergeRequest(number).squash = squash
}

// ProtectBranch implements forgetest.HostedForge. Any entry in p.Checks enables "pipelines must succeed", and p.UpToDate requires
// a semi-linear history.
func (s *Server) ProtectBranch(p forgetest.BranchProtection) {
	defer s.lock()()
	if p.RequiredApprovals > 0 && s.tier == Free {
		s.t.Skip("GitLab Free cannot require approvals")
	}
	s.protection = p
}
