package forgetest

import (
	"strings"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sanitize"
)

func testCloseIssueAsNotPlanned(s *suite) {
	dropped, done := s.testForge.AddIssue(Writer, "Dropped", ""), s.testForge.AddIssue(Writer, "Done", "")
	s.requireNoError(s.forge.CloseIssue(s.ctx, done))
	for _, key := range []issue.Key{dropped, dropped, done} {
		s.requireNoError(s.forge.CloseIssueAsNotPlanned(s.ctx, key))
	}
	expected := board.Closed
	if s.testForge.Capabilities().NotPlanned {
		expected = board.NotPlanned
	}
	s.assertEqual("state of the issue that is not planned", s.getIssue(dropped).State, expected)
	s.assertEqual("state of the completed issue", s.getIssue(done).State, board.Closed)
	s.assertNotFound("a nonexistent issue", s.forge.CloseIssueAsNotPlanned(s.ctx, issue.FromNumber(missingNumber)))
}

func testEditIssue(s *suite) {
	const stored = "## Status  \r\n\r\n- [ ] cart → 🐑\r\n\r\n---\r\nstate: closed"
	key := s.testForge.AddIssue(Writer, "Plan", stored, "keep")
	// The forge must normalize the line endings of an edit in the same way as those of the original body.
	expected := s.getIssue(key).Body
	for range 2 {
		s.requireNoError(s.forge.EditIssue(s.ctx, key, s.filter.SanitizeEdit(stored, strings.Replace(stored, "[ ]", "[x]", 1))))
		actual := s.getIssue(key)
		s.assertEqual("as edited", []string{actual.Title, actual.Body, string(actual.State)}, []string{"Plan", strings.Replace(expected, "[ ]", "[x]", 1), "open"})
		s.assertLabels("its labels", actual.Labels, "keep")
	}
	s.requireNoError(s.forge.CloseIssue(s.ctx, key))
	s.requireNoError(s.forge.EditIssue(s.ctx, key, sanitize.Text{}))
	actual := s.getIssue(key)
	s.assertEqual("closed and emptied", []string{actual.Body, string(actual.State)}, []string{"", "closed"})

	s.assertNotFound("a nonexistent issue", s.forge.EditIssue(s.ctx, issue.FromNumber(missingNumber), sanitize.Text{}))
}

func testRetargetPullRequest(s *suite) {
	s.pushBranches("parent", "other")
	s.testForge.RunGit("branch", "child", "parent")
	s.pushCommit("child", "child", "child")
	expected, err := s.forge.CreatePullRequest(s.ctx, "child", "parent", forge.PullRequestContent{Title: s.filter.SanitizeTitle("Part 2"), Body: s.filter.SanitizeBody("Stacked."), Draft: true})
	s.requireNoError(err)
	s.requireNoError(s.forge.UpdatePullRequestLabels(s.ctx, expected.Number, []string{"keep"}, nil))
	expected.Base, expected.Labels = "main", []string{"keep"}
	for range 2 {
		s.requireNoError(s.forge.RetargetPullRequest(s.ctx, expected.Number, "main"))
		s.assertEqual("as retargeted", s.getPullRequest(expected.Number), expected)
	}
	s.testForge.RunGit("push", "origin", "--delete", "parent")
	s.assertEqual("after its old base is deleted", s.getPullRequest(expected.Number), expected)

	s.requireNoError(s.forge.ClosePullRequest(s.ctx, expected.Number))
	if s.forge.RetargetPullRequest(s.ctx, expected.Number, "other") == nil {
		s.Error("a closed pull request was retargeted")
	}
	s.assertNotFound("a nonexistent pull request", s.forge.RetargetPullRequest(s.ctx, missingNumber, "main"))
}
