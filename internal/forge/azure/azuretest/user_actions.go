package azuretest

import (
	"cmp"
	"html"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/issue"
)

// renderEditorHTML converts text to HTML as Azure's editor does, with one div per line.
func renderEditorHTML(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		line = strings.ReplaceAll(html.EscapeString(strings.TrimRight(line, "\r\n")), "  ", "&nbsp;&nbsp;")
		out.WriteString("<div>" + cmp.Or(line, "<br>") + "</div>")
	}
	return out.String()
}

func (s *Server) mustGetWorkItem(id int) *workItem {
	if id < 1 || id > len(s.items) {
		s.t.Fatalf("there is no work item %d", id)
	}
	return s.items[id-1]
}

func (s *Server) mustGetPullRequest(number int) *pullRequest {
	if number < firstPullRequestID || number >= firstPullRequestID+len(s.pullRequests) {
		s.t.Fatalf("there is not a pull request %d", number)
	}
	return s.pullRequests[number-firstPullRequestID]
}

// AddItem creates a work item of the type kind and returns its ID.
func (s *Server) AddItem(by forgetest.User, kind string, fields Fields) int {
	defer s.lock()()
	return s.newItem(string(by), kind, maps.Clone(fields)).id
}

// SetFields changes a work item.
func (s *Server) SetFields(by forgetest.User, id int, fields Fields) {
	defer s.lock()()
	s.addRevision(s.mustGetWorkItem(id), string(by), fields)
}

// StoredFields returns a copy of the fields of work item id.
func (s *Server) StoredFields(id int) Fields {
	defer s.lock()()
	return maps.Clone(s.mustGetWorkItem(id).lastRevision().fields)
}

// SwitchToMarkdown sets the description of work item id and stores it as Markdown.
func (s *Server) SwitchToMarkdown(id int, description string) {
	defer s.lock()()
	s.mustGetWorkItem(id).isMarkdown = true
	s.addRevision(s.mustGetWorkItem(id), writer, Fields{Description: description})
}

// AddIssue implements forgetest.TestForge. The labels are added by the writer account.
func (s *Server) AddIssue(by forgetest.User, title, body string, labels ...string) issue.Key {
	defer s.lock()()
	i := s.newItem(string(by), s.process.Backlog, Fields{Title: title, Description: renderEditorHTML(body)})
	if len(labels) > 0 {
		s.addRevision(i, writer, Fields{Tags: strings.Join(labels, ";")})
	}
	return issue.FromNumber(i.id)
}

// EditIssue implements forgetest.TestForge.
func (s *Server) EditIssue(by forgetest.User, key issue.Key, body string) {
	s.SetFields(by, key.Number(), Fields{Description: renderEditorHTML(body)})
}

// AssignIssue implements forgetest.TestForge.
func (s *Server) AssignIssue(by forgetest.User, key issue.Key, assignee forgetest.User) {
	s.SetFields(by, key.Number(), Fields{AssignedTo: string(assignee)})
}

// AddLabel implements forgetest.TestForge.
func (s *Server) AddLabel(key issue.Key, label string) {
	defer s.lock()()
	i := s.mustGetWorkItem(key.Number())
	s.addRevision(i, writer, Fields{Tags: i.lastRevision().fields[Tags] + ";" + label})
}

// RemoveLabel implements forgetest.TestForge.
func (s *Server) RemoveLabel(key issue.Key, label string) {
	defer s.lock()()
	i := s.mustGetWorkItem(key.Number())
	remaining := slices.DeleteFunc(splitTags(i.lastRevision().fields[Tags]), func(tag string) bool { return strings.EqualFold(tag, label) })
	s.addRevision(i, writer, Fields{Tags: strings.Join(remaining, ";")})
}

// SetIssueState implements forgetest.TestForge.
func (s *Server) SetIssueState(key issue.Key, state board.State) {
	defer s.lock()()
	i, category := s.mustGetWorkItem(key.Number()), map[board.State]string{board.Open: "Proposed", board.Closed: "Completed", board.NotPlanned: "Removed"}[state]
	s.addRevision(i, writer, Fields{State: cmp.Or(s.process.findStateName(i.kind, category), s.process.findStateName(i.kind, "Completed"))})
}

// SetParent implements forgetest.TestForge.
func (s *Server) SetParent(key, parent issue.Key) {
	defer s.lock()()
	s.addLink("Hierarchy", parent.Number(), key.Number())
}

// AddBlocker implements forgetest.TestForge.
func (s *Server) AddBlocker(key, blocker issue.Key) {
	defer s.lock()()
	s.addLink("Dependency", blocker.Number(), key.Number())
}

// AddComment implements forgetest.TestForge.
func (s *Server) AddComment(by forgetest.User, key issue.Key, body string) {
	defer s.lock()()
	s.appendComment(s.mustGetWorkItem(key.Number()), string(by), renderEditorHTML(body))
}

// EditLastComment implements forgetest.HostedForge.
func (s *Server) EditLastComment(key issue.Key, body string) {
	defer s.lock()()
	comments := s.mustGetWorkItem(key.Number()).comments
	maps.Copy(comments[len(comments)-1], object{"text": renderEditorHTML(body), "modifiedDate": s.now()})
}

// ListPullRequests implements forgetest.TestForge.
func (s *Server) ListPullRequests() []forge.PullRequest {
	defer s.lock()()
	states := map[string]board.PullRequestState{active: board.PullRequestOpen, completed: board.PullRequestMerged, abandoned: board.PullRequestClosed}
	var all []forge.PullRequest
	for _, p := range s.pullRequests {
		title, hasDraftPrefix := strings.CutPrefix(p.title, "[Draft, do not merge] ")
		all = append(all, forge.PullRequest{
			Number: p.id, URL: s.pullRequestURL(p), Title: title, Body: p.description, Head: p.source, Base: p.target,
			Draft: p.draft || hasDraftPrefix, State: states[p.status], Labels: slices.Clone(p.labels),
		})
	}
	return all
}

// MergePullRequest implements forgetest.TestForge. It does a squash merge and does not change the work items.
func (s *Server) MergePullRequest(number int) {
	defer s.lock()()
	p := s.mustGetPullRequest(number)
	if s.completePullRequest(p, completionOptions{MergeStrategy: "squash", MergeCommitMessage: "Merged PR: " + p.title}); p.status != completed {
		s.t.Fatalf("pull request %d cannot be merged", number)
	}
}

// ClosePullRequest implements forgetest.TestForge.
func (s *Server) ClosePullRequest(number int) {
	defer s.lock()()
	s.mustGetPullRequest(number).status = abandoned
}

// CommentOnPullRequest implements forgetest.PullRequestCommenter.
func (s *Server) CommentOnPullRequest(by forgetest.User, number int, body string) {
	defer s.lock()()
	s.startThread(s.mustGetPullRequest(number), string(by), body, "text")["status"] = active
}

// CommentOnLine implements forgetest.HostedForge.
func (s *Server) CommentOnLine(by forgetest.User, number int, path string, line int, body string) {
	defer s.lock()()
	thread := s.startThread(s.mustGetPullRequest(number), string(by), body, "text")
	thread["status"], thread["threadContext"] = active, object{"filePath": "/" + path, "rightFileStart": object{"line": line, "offset": 1}}
}

// ResolveThreads marks every conversation on a pull request as fixed.
func (s *Server) ResolveThreads(number int) {
	defer s.lock()()
	for _, thread := range s.mustGetPullRequest(number).threads {
		if thread["status"] == active {
			thread["status"] = "fixed"
		}
	}
}

// ApprovePullRequest implements forgetest.HostedForge.
func (s *Server) ApprovePullRequest(by forgetest.User, number int, body string) {
	s.Vote(by, number, 10, body)
}

// RequestChanges implements forgetest.HostedForge.
func (s *Server) RequestChanges(by forgetest.User, number int, body string) {
	s.Vote(by, number, -5, body)
}

// ProtectBranch implements forgetest.HostedForge. A check is a status policy or, with UpToDate, a build that expires when main moves.
func (s *Server) ProtectBranch(protection forgetest.BranchProtection) {
	defer s.lock()()
	s.protection = protection
}

// RecordPushes appends count entries to the repository's push history without changing any ref.
func (s *Server) RecordPushes(by forgetest.User, ref string, ago time.Duration, count int) {
	defer s.lock()()
	s.pushes = append(s.pushes, slices.Repeat([]push{{string(by), ref, s.now().Add(-ago)}}, count)...)
}
