package forgetest

import (
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sanitize"
)

// pullRequestSet holds the numbers of one pull request in each state, and of the issue that all but the draft refer
// to. Each head branch is named like its field.
type pullRequestSet struct {
	issue, merged, closed, ready issue.Key
	draft                        int
}

// testPullRequestLists runs the tests that read several pull requests on one pullRequestSet, because creating a pull
// request is the most expensive operation of a real forge.
func testPullRequestLists(s *suite) {
	s.assertEqual("open pull requests of an empty repository", s.listOpenPullRequests(), []forge.PullRequestSummary{})
	set := pullRequestSet{issue: s.testForge.AddIssue(Writer, "First", "")}
	s.pushBranches("merged", "closed", "ready", "draft")
	set.merged = issue.FromNumber(s.createPullRequest("merged", sanitize.FormatRelatesToLine(set.issue)).Number)
	s.testForge.MergePullRequest(set.merged.Number())
	set.closed = issue.FromNumber(s.createPullRequest("closed", sanitize.FormatRelatesToLine(set.issue)).Number)
	s.testForge.ClosePullRequest(set.closed.Number())
	set.ready, set.draft = issue.FromNumber(s.createPullRequest("ready", sanitize.FormatClosesLine(set.issue)).Number), s.createDraft("draft")

	s.assertEqual("open pull requests", s.listOpenPullRequests(), []forge.PullRequestSummary{{Number: set.ready.Number(), Head: "ready", Base: "main"}, {Number: set.draft, Head: "draft", Base: "main"}})
	testLinkedPullRequests(s, set)
	testGetPullRequestStatuses(s, set)
}

// listOpenPullRequests returns the summaries in order of number, without their optional file lists, which it verifies.
func (s *suite) listOpenPullRequests() []forge.PullRequestSummary {
	s.Helper()
	summaries, err := s.forge.ListOpenPullRequests(s.ctx)
	s.requireNoError(err)
	for i, pr := range summaries {
		if len(pr.Files) > 0 {
			s.assertEqual("files", pr.Files, []string{pr.Head})
		}
		summaries[i].Files = nil
	}
	return slices.SortedFunc(slices.Values(summaries), func(a, b forge.PullRequestSummary) int { return a.Number - b.Number })
}

func testLinkedPullRequests(s *suite, set pullRequestSet) {
	other := s.testForge.AddIssue(Writer, "Other", "")
	expected := []board.LinkedPullRequest{
		{Number: set.merged.Number(), State: board.PullRequestMerged, Head: "merged"},
		{Number: set.closed.Number(), State: board.PullRequestClosed, Head: "closed"},
		{Number: set.ready.Number(), State: board.PullRequestOpen, Head: "ready", Closes: true},
	}
	listLinked := func() []board.LinkedPullRequest {
		return slices.SortedFunc(slices.Values(s.getIssue(set.issue).PullRequests), func(a, b board.LinkedPullRequest) int { return a.Number - b.Number })
	}
	s.assertEqual("linked pull requests", listLinked(), expected)
	s.assertEqual("pull requests linked to the other issue", s.getIssue(other).PullRequests, []board.LinkedPullRequest{})
	s.assertEqual("open issues", s.listOpenIssues(), []issue.Key{set.issue, other})

	if s.hasSharedNumbering() {
		states, err := s.forge.GetIssueStates(s.ctx, []board.Ref{{Key: set.ready}, {Key: set.closed}, {Key: set.merged}})
		s.requireNoError(err)
		s.assertEqual("states", states, map[board.Ref]board.State{{Key: set.ready}: board.Open, {Key: set.closed}: board.NotPlanned, {Key: set.merged}: board.Closed})
	}

	_, err := s.forge.EditPullRequest(s.ctx, set.ready.Number(), forge.PullRequestContent{Title: s.filter.SanitizeTitle("Half of it"), Body: sanitize.FormatRelatesToLine(set.issue)})
	s.requireNoError(err)
	expected[2].Closes = false
	s.assertEqual("linked pull requests after the closing keyword is removed", listLinked(), expected)
}

func testGetPullRequestStatuses(s *suite, set pullRequestSet) {
	s.requireNoError(s.forge.UpdatePullRequestLabels(s.ctx, set.draft, []string{"hold"}, nil))
	s.testForge.RunGit("push", "origin", "--delete", "closed", "merged")

	statuses, err := s.forge.GetPullRequestStatuses(s.ctx, issue.ToNumbers([]issue.Key{issue.FromNumber(set.draft), issue.FromNumber(missingNumber), set.closed, set.issue, set.merged, issue.FromNumber(set.draft)}))
	s.requireNoError(err)
	s.assertEqual("status count", len(statuses), 3)
	_, isHosted := s.testForge.(HostedForge)
	for _, key := range []issue.Key{issue.FromNumber(set.draft), set.closed, set.merged} {
		expected := forge.PullRequestStatus{PullRequest: s.getPullRequest(key.Number())}
		if isHosted {
			expected.HeadCommit = s.getLocalHead(expected.Head)
		}
		s.assertEqual("status of "+expected.Head, statuses[key.Number()], expected)
	}
	statuses, err = s.forge.GetPullRequestStatuses(s.ctx, nil)
	s.requireNoError(err)
	s.assertEqual("status count for no numbers", len(statuses), 0)
}
