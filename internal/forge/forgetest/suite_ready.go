package forgetest

import (
	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/board/linkparser"
	"github.com/drover/drover/internal/issue"
)

var readyRuleLabels = board.Labels{}.WithDefaults("plain", false)

// getIneligibleReason applies the Ready rule to one issue as the forge reports it.
func (s *suite) getIneligibleReason(key issue.Key) board.IneligibleReason {
	s.Helper()
	draft := board.NewBuilder([]board.Issue{s.getIssue(key)}, readyRuleLabels, linkparser.RepositoryContext{}, nil)
	return draft.Build(board.Inputs{Writers: board.Writers{string(Writer): true}}).ListEntries()[0].Ineligibility.Reason
}

// testAssignment makes its changes without a delay, so History must preserve the order of events within one second.
func testAssignment(s *suite) {
	key := s.testForge.AddIssue(Writer, "Task", "")
	s.testForge.AddLabel(key, readyRuleLabels.Ready)
	s.assertEqual("assignees of a new issue", s.getIssue(key).Assignees, []string{})

	s.testForge.AssignIssue(Writer, key, Writer)
	s.assertEqual("assignees", s.getIssue(key).Assignees, []string{string(Writer)})
	s.assertEqual("reason after the assignment", s.getIneligibleReason(key), board.ReasonAssigned)
	if !s.testForge.Capabilities().Users {
		return
	}
	s.assertEqual("assignee in the history", s.getLastEvent(key, board.EventAssigned, "").Assignee, string(Writer))

	s.testForge.RemoveLabel(key, readyRuleLabels.Ready)
	s.testForge.AddLabel(key, readyRuleLabels.Ready)
	s.assertEqual("reason after labelling again", s.getIneligibleReason(key), board.IneligibleReason(""))
}

func testReopening(s *suite) {
	key := s.testForge.AddIssue(Writer, "Task", "")
	isReopened := func() bool { return readyRuleLabels.IsReopenedSinceJob(s.getIssue(key)) }
	s.requireNoError(s.forge.UpdateIssueLabels(s.ctx, key, []string{readyRuleLabels.InReview}, nil))
	s.requireNoError(s.forge.CloseIssue(s.ctx, key))
	s.assertEqual("reopened after closing", isReopened(), false)

	s.testForge.SetIssueState(key, board.Open)
	s.assertEqual("reopened", isReopened(), true)

	s.requireNoError(s.forge.UpdateIssueLabels(s.ctx, key, []string{readyRuleLabels.InProgress}, []string{readyRuleLabels.InReview}))
	s.assertEqual("reopened since the second job", isReopened(), false)
}
