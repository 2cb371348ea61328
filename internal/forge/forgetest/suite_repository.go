package forgetest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/testenv"
	"github.com/drover/drover/internal/tracker"
)

func testEmptyRepository(s *suite) {
	info := s.forge.Info()
	if strings.HasSuffix(info.URL, "/") || !strings.HasSuffix(info.URL, info.Repo[strings.LastIndex(info.Repo, "/")+1:]) || len(info.TemplatePaths) == 0 {
		s.Errorf("Info has URL %q, Repo %q and Templates %q", info.URL, info.Repo, info.TemplatePaths)
	}
	login, err := s.forge.CheckAccess(s.ctx)
	s.requireNoError(err)
	actual, err := s.forge.CheckWriteAccess(s.ctx, []string{login})
	s.requireNoError(err)
	s.assertEqual("drover's own login", actual, map[string]bool{login: true})
	s.assertEqual("open issues", s.listOpenIssues(), []issue.Key(nil))
	s.assertEqual("closed issues", s.listClosedIssues("bug"), []issue.Key(nil))

	_, err = s.forge.GetIssue(s.ctx, issue.FromNumber(missingNumber))
	s.assertNotFound("GetIssue", err)
	_, err = s.forge.ListComments(s.ctx, issue.FromNumber(missingNumber))
	s.assertNotFound("ListComments", err)
	s.assertNotFound("UpdateIssueLabels", s.forge.UpdateIssueLabels(s.ctx, issue.FromNumber(missingNumber), []string{"bug"}, nil))
	s.assertNotFound("CreateComment", s.forge.CreateComment(s.ctx, issue.FromNumber(missingNumber), s.filter.SanitizeBody("Hello")))
	s.assertNotFound("CloseIssue", s.forge.CloseIssue(s.ctx, issue.FromNumber(missingNumber)))
	_, err = s.forge.FindPullRequest(s.ctx, "topic")
	s.assertNotFound("FindPullRequest", err)
	_, err = s.forge.GetPullRequest(s.ctx, missingNumber)
	s.assertNotFound("GetPullRequest", err)
	_, err = s.forge.EditPullRequest(s.ctx, missingNumber, forge.PullRequestContent{Title: s.filter.SanitizeTitle("Hello")})
	s.assertNotFound("EditPullRequest", err)
	s.assertNotFound("UpdatePullRequestLabels", s.forge.UpdatePullRequestLabels(s.ctx, missingNumber, []string{"bug"}, nil))
	s.assertNotFound("ClosePullRequest", s.forge.ClosePullRequest(s.ctx, missingNumber))

	s.testForge.AddIssue(Writer, "First", "")
	canceledCtx, cancel := context.WithCancel(s.ctx)
	cancel()
	if _, err := s.forge.ListOpenIssues(canceledCtx); !errors.Is(err, context.Canceled) {
		s.Errorf("ListOpenIssues: got %v, expected context.Canceled", err)
	}
}

func testCheckWriteAccess(s *suite) {
	actual, err := s.forge.CheckWriteAccess(s.ctx, []string{string(Writer), string(UntrustedUser), "no-such-login", ""})
	s.requireNoError(err)
	s.assertEqual("writers", actual, map[string]bool{string(Writer): true, string(UntrustedUser): false, "no-such-login": false, "": false})
}

func testEnsureLabels(s *suite) {
	s.testForge.AddIssue(Writer, "First", "", "In-Review")
	before := s.listLabels()
	requested := []tracker.Label{
		{Name: "in-review", Color: "00ff00"},
		{Name: "status: ready", Color: "0000ff", Description: "Take it"},
		{Name: "Status: Ready", Color: "0000ff"},
	}
	created, err := s.forge.EnsureLabels(s.ctx, requested)
	s.requireNoError(err)
	s.assertEqual("created", created, []string{"status: ready"})
	created, err = s.forge.EnsureLabels(s.ctx, requested)
	s.requireNoError(err)
	s.assertEqual("created the second time", created, []string{})
	s.assertLabels("labels", s.listLabels(), append(before, "status: ready")...)
	s.assertEqual("the existing label keeps its spelling", slices.Contains(s.listLabels(), "In-Review"), true)
}

// multiPageCount returns an item count that exceeds the forge's largest page.
func (s *suite) multiPageCount() int { return cmp.Or(s.testForge.Capabilities().MaxPageSize, 100) + 3 }

func testPagination(s *suite) {
	testenv.SkipIfShort(s)
	multiPageCount := s.multiPageCount()
	var labels []tracker.Label
	var issueNumbers []issue.Key
	var refs []board.Ref
	var bodies []string
	for i := range multiPageCount {
		labels = append(labels, tracker.Label{Name: fmt.Sprintf("label-%03d", i), Color: "cccccc"})
		issueNumbers = append(issueNumbers, s.testForge.AddIssue(Writer, fmt.Sprint("Issue ", i), ""))
		refs = append(refs, board.Ref{Key: issueNumbers[i]})
		bodies = append(bodies, fmt.Sprint("Comment ", i))
		s.testForge.AddComment(Writer, issueNumbers[0], bodies[i])
	}
	listed, err := s.forge.ListOpenIssues(s.ctx)
	s.requireNoError(err)
	s.assertEqual("issues", sortedIssueNumbers(listed), issueNumbers)
	states, err := s.forge.GetIssueStates(s.ctx, refs)
	s.requireNoError(err)
	s.assertEqual("states", len(states), multiPageCount)
	s.assertEqual("comments", s.listCommentBodies(issueNumbers[0]), bodies)

	before := len(s.listLabels())
	_, err = s.forge.EnsureLabels(s.ctx, labels)
	s.requireNoError(err)
	last := labels[multiPageCount-1].Name
	s.requireNoError(s.forge.UpdateIssueLabels(s.ctx, issueNumbers[0], []string{strings.ToUpper(last)}, nil))
	s.assertEqual("labels", len(s.listLabels()), before+multiPageCount)
	if s.testForge.Capabilities().Users {
		s.getLastEvent(issueNumbers[0], board.EventLabeled, last)
	}
}

func testGetRevision(s *suite) {
	poller := requireCapability[tracker.Poller](s, s.forge)
	s.pushBranches("topic")
	var key issue.Key
	var prNumber int
	last, err := poller.GetRevision(s.ctx)
	s.requireNoError(err)
	for i, change := range []func(){
		func() { key = s.testForge.AddIssue(Writer, "First", "") },
		func() { s.testForge.AddLabel(key, "ready") },
		func() { s.testForge.EditIssue(Writer, key, "More") },
		func() { s.testForge.AddComment(Writer, key, "Hello") },
		func() { prNumber = s.createPullRequest("topic").Number },
		func() { s.testForge.ClosePullRequest(prNumber) },
		func() { s.testForge.SetIssueState(key, board.Closed) },
	} {
		change()
		current, err := poller.GetRevision(s.ctx)
		s.requireNoError(err)
		if current == last {
			s.Errorf("change %d did not change the revision", i)
		}
		last = current
	}
	current, err := poller.GetRevision(s.ctx)
	s.requireNoError(err)
	s.assertEqual("the revision with no change", current, last)
}
