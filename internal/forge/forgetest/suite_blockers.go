package forgetest

import (
	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/tracker"
)

func testReadBlockers(s *suite) {
	merged, withoutPR, open := s.testForge.AddIssue(Writer, "Merged", ""), s.testForge.AddIssue(Writer, "Closed by hand", ""), s.testForge.AddIssue(Writer, "Open", "")
	s.pushBranches("develop", "topic")
	body := sanitize.JoinParagraphs(sanitize.FormatClosesLine(merged), sanitize.FormatRelatesToLine(withoutPR))
	pr, err := s.forge.CreatePullRequest(s.ctx, "topic", "develop", forge.PullRequestContent{Title: s.filter.SanitizeTitle("A change"), Body: body})
	s.requireNoError(err)
	s.testForge.MergePullRequest(pr.Number)
	s.requireNoError(s.forge.CloseIssue(s.ctx, merged))
	s.requireNoError(s.forge.CloseIssue(s.ctx, withoutPR))

	merge := board.Merge{PullRequest: pr.Number, Head: "topic", Base: "develop"}
	if s.forge.Info().URL != "" { // the local board records no commit
		merge.Commit = s.testForge.ReadRemoteHead("develop")
	}
	expected := tracker.Blockers{
		States: map[board.Ref]board.State{{Key: merged}: board.Closed, {Key: withoutPR}: board.Closed, {Key: open}: board.Open},
		Merges: map[issue.Key][]board.Merge{merged: {merge}},
	}
	refs := []board.Ref{{Key: merged}, {Key: withoutPR}, {Key: open}}
	if s.hasSharedNumbering() {
		refs = append(refs, board.Ref{Key: issue.FromNumber(pr.Number)})
		expected.States[board.Ref{Key: issue.FromNumber(pr.Number)}], expected.Merges[issue.FromNumber(pr.Number)] = board.Closed, []board.Merge{merge}
	}
	actual, err := s.forge.ReadBlockers(s.ctx, refs)
	s.requireNoError(err)
	s.assertEqual("blockers", actual, expected)
}
