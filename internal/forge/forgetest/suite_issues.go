package forgetest

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sanitize"
)

func testIssues(s *suite) {
	first := s.testForge.AddIssue(Writer, "Add a cart", "It holds things.\n\n- [ ] add", "Ready", "area:ui")
	second := s.testForge.AddIssue(UntrustedUser, "Crash", "")
	done := s.testForge.AddIssue(Writer, "Done", "")
	s.testForge.SetIssueState(done, board.Closed)
	s.assertEqual("open issues", s.listOpenIssues(), []issue.Key{first, second})

	actual := s.getIssue(first)
	s.assertEqual("title", actual.Title, "Add a cart")
	s.assertEqual("body", actual.Body, "It holds things.\n\n- [ ] add")
	s.assertEqual("state", actual.State, board.Open)
	s.assertEqual("labels", slices.Sorted(slices.Values(actual.Labels)), []string{"Ready", "area:ui"})
	projectURL, _, _ := strings.Cut(s.forge.Info().URL, "/_git/") // Azure's work items belong to the project
	if actual.URL == "" || !strings.HasPrefix(actual.URL, projectURL) {
		s.Errorf("the issue's URL is %q", actual.URL)
	}
	if s.testForge.Capabilities().Users {
		s.assertEqual("authors", []string{actual.Author, s.getIssue(second).Author}, []string{string(Writer), string(UntrustedUser)})
	}

	states, err := s.forge.GetIssueStates(s.ctx, []board.Ref{{Key: first}, {Key: done}, {Key: issue.FromNumber(missingNumber)}, {Repo: "no-such/repository", Key: first}})
	s.requireNoError(err)
	s.assertEqual("states", states, map[board.Ref]board.State{{Key: first}: board.Open, {Key: done}: board.Closed})
	if repo := s.forge.Info().Repo; repo != "" {
		named := board.Ref{Repo: repo, Key: done}
		states, err = s.forge.GetIssueStates(s.ctx, []board.Ref{named})
		s.requireNoError(err)
		s.assertEqual("states by repository", states, map[board.Ref]board.State{named: board.Closed})
	}

	s.testForge.EditIssue(Writer, first, "Changed.")
	s.testForge.RemoveLabel(first, "area:ui")
	s.requireNoError(s.forge.CloseIssue(s.ctx, first))
	s.requireNoError(s.forge.CloseIssue(s.ctx, first))
	actual = s.getIssue(first)
	s.assertEqual("after closing", []string{actual.Title, actual.Body, string(actual.State)}, []string{"Add a cart", "Changed.", "closed"})
	s.assertLabels("labels after closing", actual.Labels, "Ready")
	s.testForge.SetIssueState(done, board.Open)
	s.assertEqual("open issues", s.listOpenIssues(), []issue.Key{second, done})
}

func testListClosedIssues(s *suite) {
	closed := func(labels ...string) issue.Key {
		key := s.testForge.AddIssue(Writer, "Closed", "", labels...)
		s.testForge.SetIssueState(key, board.Closed)
		return key
	}
	one, other, both := closed("In-Review"), closed("working & hard"), closed("In-Review", "working & hard")
	closed("unrelated")
	closed()
	s.testForge.AddIssue(Writer, "Open", "", "In-Review")
	s.assertEqual("any of two", s.listClosedIssues("in-review", "working & hard", "unknown"), []issue.Key{one, other, both})
	s.assertEqual("an unknown label", s.listClosedIssues("unknown"), []issue.Key(nil))
	s.assertEqual("no label", s.listClosedIssues(), []issue.Key(nil))
}

func testNotPlanned(s *suite) {
	key := s.testForge.AddIssue(Writer, "Dropped", "", "ready")
	s.testForge.SetIssueState(key, board.NotPlanned)
	s.requireNoError(s.forge.CloseIssue(s.ctx, key))
	s.assertEqual("state after CloseIssue", s.getIssue(key).State, board.NotPlanned)
	s.assertEqual("open issues", s.listOpenIssues(), []issue.Key(nil))
	s.assertEqual("closed issues", s.listClosedIssues("ready"), []issue.Key{key})
	states, err := s.forge.GetIssueStates(s.ctx, []board.Ref{{Key: key}})
	s.requireNoError(err)
	s.assertEqual("states", states, map[board.Ref]board.State{{Key: key}: board.NotPlanned})
}

func testSubIssues(s *suite) {
	epic, open, done := s.testForge.AddIssue(Writer, "Epic", ""), s.testForge.AddIssue(Writer, "Open", ""), s.testForge.AddIssue(Writer, "Done", "")
	s.testForge.SetParent(open, epic)
	s.testForge.SetParent(done, epic)
	s.testForge.SetIssueState(done, board.Closed)
	s.assertEqual("children", slices.SortedFunc(slices.Values(s.getIssue(epic).Children), issue.Compare), []issue.Key{open, done})
	s.assertEqual("parents", []issue.Key{s.getIssue(epic).Parent, s.getIssue(open).Parent, s.getIssue(done).Parent}, []issue.Key{"", epic, epic})
	s.assertEqual("open issues", s.listOpenIssues(), []issue.Key{epic, open})
	if s.testForge.Capabilities().Users {
		s.getLastEvent(epic, board.EventLinked, "")
	}
}

func testBlockers(s *suite) {
	open, done, blocked := s.testForge.AddIssue(Writer, "Open", ""), s.testForge.AddIssue(Writer, "Done", ""), s.testForge.AddIssue(Writer, "Blocked", "")
	s.testForge.AddBlocker(blocked, open)
	s.testForge.AddBlocker(blocked, done)
	s.testForge.SetIssueState(done, board.Closed)
	actual := s.getIssue(blocked).BlockedBy
	slices.SortFunc(actual, func(a, b board.Ref) int { return issue.Compare(a.Key, b.Key) })
	s.assertEqual("blockers", actual, []board.Ref{{Key: open}, {Key: done}})
	s.assertEqual("the blocker's own blockers", s.getIssue(open).BlockedBy, []board.Ref{})
	s.assertEqual("open issues", s.listOpenIssues(), []issue.Key{open, blocked})
	if s.testForge.Capabilities().Users {
		s.assertEqual("actor of the link event", s.getLastEvent(blocked, board.EventLinked, "").Actor, string(Writer))
	}
}

func testHistory(s *suite) {
	login, err := s.forge.CheckAccess(s.ctx)
	s.requireNoError(err)
	untrustedIssue, uneditedIssue, writerIssue := s.testForge.AddIssue(UntrustedUser, "Theirs", "Old"), s.testForge.AddIssue(UntrustedUser, "Untouched", "Old"), s.testForge.AddIssue(Writer, "Ours", "Old")
	s.testForge.AddLabel(untrustedIssue, "ready")
	s.testForge.AddLabel(writerIssue, "ready")
	s.requireNoError(s.forge.UpdateIssueLabels(s.ctx, uneditedIssue, []string{"ready"}, nil))
	s.testForge.AddComment(UntrustedUser, writerIssue, "Unedited")
	s.testForge.AddComment(UntrustedUser, writerIssue, "Old")
	WaitForNextSecond()
	requireCapability[HostedForge](s, s.testForge).EditLastComment(writerIssue, "New")
	comments, err := s.forge.ListComments(s.ctx, writerIssue)
	s.requireNoError(err)
	if len(comments) != 2 || comments[0].EditedAt.After(comments[0].CreatedAt) || !comments[1].EditedAt.After(comments[1].CreatedAt) {
		s.Errorf("got the comments %+v, expected only the second to have a later EditedAt", comments)
	}
	s.testForge.EditIssue(UntrustedUser, untrustedIssue, "New")
	s.testForge.AddComment(UntrustedUser, untrustedIssue, "A later comment must not hide the edit.")
	s.testForge.EditIssue(Writer, writerIssue, "New")

	labeled, edited := s.getLastEvent(untrustedIssue, board.EventLabeled, "ready"), s.getLastEvent(untrustedIssue, board.EventEdited, "")
	s.assertEqual("actor of the label event", labeled.Actor, string(Writer))
	if edited.Actor != string(UntrustedUser) && edited.Actor != "" || !edited.CreatedAt.After(labeled.CreatedAt) {
		s.Errorf("expected an untrusted user's edit after %v, got %+v", labeled.CreatedAt, edited)
	}
	s.assertEqual("actor of the edit event", s.getLastEvent(writerIssue, board.EventEdited, "").Actor, string(Writer))

	labeled = s.getLastEvent(uneditedIssue, board.EventLabeled, "ready")
	s.assertEqual("actor of the label event", labeled.Actor, login)
	for _, event := range s.getIssue(uneditedIssue).History {
		if event.Kind == board.EventEdited && event.CreatedAt.After(labeled.CreatedAt) {
			s.Errorf("got the event %+v, expected no edit", event)
		}
	}

	s.requireNoError(s.forge.UpdateIssueLabels(s.ctx, writerIssue, nil, []string{"ready"}))
	s.assertEqual("actor of the label event after the label's removal", s.getLastEvent(writerIssue, board.EventLabeled, "ready").Actor, string(Writer))
}

// getLastEvent returns the newest history event that matches kind and label. It fails the test if there is none.
func (s *suite) getLastEvent(key issue.Key, kind board.EventKind, label string) board.IssueEvent {
	s.Helper()
	var last board.IssueEvent
	events := s.getIssue(key).History
	for _, event := range events {
		if event.Kind == kind && event.Label == label && !event.CreatedAt.Before(last.CreatedAt) {
			last = event
		}
	}
	if last.CreatedAt.IsZero() {
		s.Fatalf("no %s %s in the history %+v", kind, label, events)
	}
	return last
}

func testUpdateIssueLabels(s *suite) {
	other := s.testForge.AddIssue(Writer, "Other", "", "In-Progress", "Ready")
	key := s.testForge.AddIssue(Writer, "First", "", "Ready", "keep")
	before := s.listLabels()
	for range 2 {
		s.requireNoError(s.forge.UpdateIssueLabels(s.ctx, key, []string{"in-progress", "area/new: 100%", "KEEP"}, []string{"READY", "never-made"}))
		s.assertLabels("labels", s.getIssue(key).Labels, "keep", "in-progress", "area/new: 100%")
	}
	s.assertLabels("the repository's labels", s.listLabels(), append(before, "area/new: 100%")...)
	s.assertLabels("the other issue's labels", s.getIssue(other).Labels, "In-Progress", "Ready")
	s.requireNoError(s.forge.UpdateIssueLabels(s.ctx, key, nil, nil))
	s.testForge.SetIssueState(key, board.Closed)
	s.requireNoError(s.forge.UpdateIssueLabels(s.ctx, key, nil, []string{"in-progress", "Area/New: 100%", "keep"}))
	s.assertLabels("labels of the closed issue", s.getIssue(key).Labels)
}

func testComments(s *suite) {
	key, other := s.testForge.AddIssue(Writer, "First", ""), s.testForge.AddIssue(Writer, "Other", "")
	ownComment := sanitize.JoinParagraphs(s.filter.SanitizeBody("Which one?"), sanitize.NewMarker("question"))
	s.testForge.AddComment(UntrustedUser, key, "Me too")
	s.requireNoError(s.forge.CreateComment(s.ctx, key, ownComment))
	s.testForge.AddLabel(key, "ready")
	s.testForge.AddComment(Writer, key, "drover: reply the first")
	s.assertEqual("bodies", s.listCommentBodies(key), []string{"Me too", ownComment.String(), "drover: reply the first"})
	s.assertEqual("the other issue's comments", s.listCommentBodies(other), []string{})

	login, err := s.forge.CheckAccess(s.ctx)
	s.requireNoError(err)
	all, err := s.forge.ListComments(s.ctx, key)
	s.requireNoError(err)
	var authors []string
	for _, comment := range all {
		authors = append(authors, comment.Author)
		s.assertEqual("CreatedAt is zero", comment.CreatedAt.IsZero(), false)
	}
	if s.testForge.Capabilities().Users {
		s.assertEqual("authors", authors, []string{string(UntrustedUser), login, string(Writer)})
	}
}

func (s *suite) listCommentBodies(key issue.Key) []string {
	s.Helper()
	all, err := s.forge.ListComments(s.ctx, key)
	s.requireNoError(err)
	var bodies []string
	for _, comment := range all {
		bodies = append(bodies, comment.Body)
	}
	return bodies
}

// testConcurrentWrites simulates a cycle that starts several jobs in a repository where a label does not exist yet.
func testConcurrentWrites(s *suite) {
	var issueNumbers []issue.Key
	for range 4 {
		issueNumbers = append(issueNumbers, s.testForge.AddIssue(Writer, "One of several", "", "ready"))
	}
	before := s.listLabels()
	var group errgroup.Group
	for _, key := range issueNumbers {
		group.Go(func() error { return s.forge.UpdateIssueLabels(s.ctx, key, []string{"working"}, nil) })
		group.Go(func() error {
			return s.forge.CreateComment(s.ctx, issueNumbers[0], s.filter.SanitizeBody(fmt.Sprint("From ", key)))
		})
	}
	s.requireNoError(group.Wait())
	for _, key := range issueNumbers {
		s.assertLabels("labels", s.getIssue(key).Labels, "ready", "working")
	}
	s.assertLabels("the repository's labels", s.listLabels(), append(before, "working")...)
	s.assertEqual("comments", len(s.listCommentBodies(issueNumbers[0])), len(issueNumbers))
}
