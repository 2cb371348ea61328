package forgetest

import (
	"errors"
	"github.com/drover/drover/internal/forge"
	"slices"
)

func testParticipants(s *suite) {
	login, err := s.forge.CheckAccess(s.ctx)
	s.requireNoError(err)
	s.pushBranches("topic")
	pr := s.createPullRequest("topic", s.filter.SanitizeBody("It holds things."))
	expected := forge.Participants{Author: login}
	assertParticipants := func(description string) {
		s.Helper()
		actual, err := s.forge.ReadParticipants(s.ctx, pr.Number)
		s.requireNoError(err)
		actual.Reviewers, actual.Assignees = slices.Compact(actual.Reviewers), slices.Compact(actual.Assignees)
		s.assertEqual(description, actual, expected)
	}
	assertRejected := func(description string, err error) {
		s.Helper()
		if err == nil || errors.Is(err, forge.ErrUnavailable) || errors.Is(err, forge.ErrNoAccess) {
			s.Errorf("%s: got %v, expected a permanent error", description, err)
		}
	}
	assertParticipants("participants of a new pull request")

	for range 2 {
		s.requireNoError(s.forge.RequestReview(s.ctx, pr.Number, string(Writer)))
		if err := s.forge.AssignPullRequest(s.ctx, pr.Number, string(Writer)); s.testForge.Capabilities().NoAssignees {
			assertRejected("an assignee", err)
		} else {
			s.requireNoError(err)
			expected.Assignees = []string{string(Writer)}
		}
	}
	expected.Reviewers = []string{string(Writer)}
	assertParticipants("participants")
	s.assertEqual("the pull request", s.getPullRequest(pr.Number), pr)
	_, err = s.forge.ReadParticipants(s.ctx, missingNumber)
	s.assertNotFound("ReadParticipants", err)

	server, isHosted := s.testForge.(HostedForge)
	if !isHosted {
		return
	}
	for _, name := range []string{"no-such-login", "acme/no-such-team", "other/team"} {
		assertRejected("the reviewer "+name, s.forge.RequestReview(s.ctx, pr.Number, name))
	}
	assertRejected("an unknown assignee", s.forge.AssignPullRequest(s.ctx, pr.Number, "no-such-login"))
	s.assertEqual("reviewers on the server", server.ListReviewers(pr.Number), []string{string(Writer)})
	server.RemoveReviewer(pr.Number, Writer)
	s.assertEqual("reviewers after the removal", server.ListReviewers(pr.Number), []string{})
	assertParticipants("participants after the removal")
}
