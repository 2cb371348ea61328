package github_test

import (
	"fmt"
	"testing"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/github/githubtest"
	"github.com/drover/drover/internal/testenv"
)

func TestReviewComments_AreReadAcrossAllPages(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	s := newPullRequestFixture(t)
	for i := range 130 {
		s.CommentOnLine(forgetest.Writer, 1, "cart.go", i+1, fmt.Sprint("Line ", i))
		s.ApprovePullRequest(forgetest.UntrustedUser, 1, fmt.Sprint("Review ", i))
	}
	for _, comment := range s.getStatus().ReviewComments {
		if comment.Line == 1 || comment.Line == 130 {
			for i := range 140 {
				s.ReplyInThread(forgetest.Writer, comment.ThreadID, fmt.Sprint("Reply ", i, " on ", comment.Line))
			}
		}
	}
	all, bodies := s.getStatus().ReviewComments, map[string]bool{}
	for _, comment := range all {
		bodies[comment.Body] = true
	}
	assertEqual(t, "comment count and distinct ID count", []int{len(all), len(bodies)}, []int{540, 540})

	s.InjectFault(githubtest.Fault{Kind: githubtest.BadGateway, Match: githubtest.MatchField("node"), Times: -1})
	assertError(t, extractError(s.forge.GetPullRequestStatuses(t.Context(), []int{1})), forge.ErrUnavailable, "")
}

func TestReviewComments_MarkResolvedAndOmitPending(t *testing.T) {
	t.Parallel()
	s := newPullRequestFixture(t)
	s.RequestChanges(forgetest.Writer, 1, "No")
	s.DismissReviews(1)
	s.RequestChanges("linter[bot]", 1, "")
	s.CommentOnLine(forgetest.Writer, 1, "cart.go", 4, "Why?")
	s.ResolveThread(s.getStatus().ReviewComments[2].ThreadID)
	s.StartReview(forgetest.Writer, 1, "Not sent")
	s.CommentOnLine(forgetest.Writer, 1, "cart.go", 5, "Nor this")
	var actual []string
	for _, comment := range s.getStatus().ReviewComments {
		actual = append(actual, fmt.Sprintf("%s %q resolved=%t blocks=%t", comment.Author, comment.Body, comment.Resolved, comment.RequestsChanges))
	}
	assertEqual(t, "comments", actual, []string{
		`writer "No" resolved=true blocks=false`, `linter[bot] "" resolved=false blocks=true`, `writer "Why?" resolved=true blocks=false`,
	})
}

func TestReplyToComment_FallsBackToConversation(t *testing.T) {
	t.Parallel()
	s := newPullRequestFixture(t)
	s.CommentOnLine(forgetest.Writer, 1, "cart.go", 4, "Why?")
	s.StartReview(githubtest.Login, 1, "")
	requireNoError(t, s.forge.ReplyToComment(t.Context(), 1, s.getStatus().ReviewComments[0], newText("Because.")))
	requireNoError(t, s.forge.ReplyToComment(t.Context(), 1, forge.ReviewComment{ThreadID: "deleted"}, newText("Done.")))
	var actual []string
	for _, comment := range s.getStatus().ReviewComments[1:] {
		actual = append(actual, comment.Body+comment.ThreadID)
	}
	assertEqual(t, "replies", actual, []string{"Because.", "Done."})
}

func TestGetRevision_ChangesOnCommentsButNotChecks(t *testing.T) {
	t.Parallel()
	s := newPullRequestFixture(t)
	for name, action := range map[string]func(){
		"comment": func() { s.CommentOnPullRequest(forgetest.Writer, 1, "Hm") },
		"line":    func() { s.CommentOnLine(forgetest.Writer, 1, "cart.go", 1, "Hm") },
		"review":  func() { s.ApprovePullRequest(forgetest.Writer, 1, "") },
		"check":   func() { s.SetCheck(s.head, "test", forge.CheckFailure, "") },
	} {
		before, err := s.forge.GetRevision(t.Context())
		requireNoError(t, err)
		action()
		after, err := s.forge.GetRevision(t.Context())
		requireNoError(t, err)
		assertEqual(t, "changed by a "+name, after != before, name != "check")
	}
}
