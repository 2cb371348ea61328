package forgetest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/sanitize"
)

// waitUntil polls done for up to 3 minutes, because forges process pushes asynchronously.
func (s *suite) waitUntil(description string, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(250 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("timed out waiting for %s", description)
		}
	}
}

func (s *suite) getStatus(number int) forge.PullRequestStatus {
	s.Helper()
	statuses, err := s.forge.GetPullRequestStatuses(s.ctx, []int{number})
	s.requireNoError(err)
	if len(statuses) != 1 || statuses[number].Number != number {
		s.Fatalf("expected only the status of #%d, got %+v", number, statuses)
	}
	return statuses[number]
}

// listReviewComments returns a pull request's comments, and asserts that they have unique IDs and ordered timestamps.
func (s *suite) listReviewComments(number int) []forge.ReviewComment {
	s.Helper()
	reviewComments, seen := s.getStatus(number).ReviewComments, map[string]bool{"": true}
	for i, comment := range reviewComments {
		if seen[comment.ID] || comment.CreatedAt.IsZero() || i > 0 && comment.CreatedAt.Before(reviewComments[i-1].CreatedAt) {
			s.Errorf("comment %d has a duplicate ID or an unordered timestamp: %+v", i, reviewComments)
		}
		seen[comment.ID] = true
	}
	return reviewComments
}

func collectBodies(reviewComments []forge.ReviewComment) []string {
	var bodies []string
	for _, comment := range reviewComments {
		bodies = append(bodies, comment.Body)
	}
	return bodies
}

// findReviewComment returns the only comment whose body contains substring.
func (s *suite) findReviewComment(comments []forge.ReviewComment, substring string) forge.ReviewComment {
	s.Helper()
	found := slices.DeleteFunc(slices.Clone(comments), func(comment forge.ReviewComment) bool { return !strings.Contains(comment.Body, substring) })
	if len(found) != 1 {
		s.Fatalf("got %d comments with %q, expected 1", len(found), substring)
	}
	return found[0]
}

func testConversation(s *suite) {
	client, commenter := s.forge, requireCapability[PullRequestCommenter](s, s.testForge)
	login, err := s.forge.CheckAccess(s.ctx)
	s.requireNoError(err)
	s.pushBranches("topic", "other")
	number, other := s.createPullRequest("topic", s.filter.SanitizeBody("The body is no feedback.")).Number, s.createPullRequest("other").Number
	commenter.CommentOnPullRequest(UntrustedUser, number, "Me too")
	commenter.CommentOnPullRequest(Writer, number, "Rename it")
	s.requireNoError(s.forge.UpdatePullRequestLabels(s.ctx, number, []string{"keep"}, nil))
	before := s.listReviewComments(number)
	s.assertEqual("bodies", collectBodies(before), []string{"Me too", "Rename it"})

	reply := sanitize.JoinParagraphs(s.filter.SanitizeBody("Renamed."), sanitize.NewMarker("reply"))
	s.requireNoError(client.ReplyToComment(s.ctx, number, s.findReviewComment(before, "Rename it"), reply))
	after := s.listReviewComments(number)
	if len(after) != 3 {
		s.Fatalf("got %+v after the reply, expected 3 comments", after)
	}
	s.assertEqual("the earlier comments", after[:2], before)
	for i, author := range []string{string(UntrustedUser), string(Writer), login} {
		s.assertEqual("a plain comment", after[i], forge.ReviewComment{
			ID: after[i].ID, CreatedAt: after[i].CreatedAt, ThreadID: after[i].ThreadID, Author: author, Body: append(collectBodies(before), reply.String())[i],
		})
	}
	s.assertEqual("the other pull request's comments", s.listReviewComments(other), []forge.ReviewComment{})
	s.assertNotFound("ReplyToComment", client.ReplyToComment(s.ctx, missingNumber, forge.ReviewComment{}, reply))
}

func testReviews(s *suite) {
	client, server := s.forge, requireCapability[HostedForge](s, s.testForge)
	s.pushBranches("topic")
	s.pushCommit("topic", "cart.go", "one\ntwo\nthree\n")
	number := s.createPullRequest("topic").Number
	server.CommentOnLine(Writer, number, "cart.go", 2, "Why two?")
	server.CommentOnLine(UntrustedUser, number, "cart.go", 3, "And three?")
	server.RequestChanges(Writer, number, "Needs a test")
	server.ApprovePullRequest(UntrustedUser, number, "")
	server.CommentOnPullRequest(Writer, number, "Soon, please")

	comments := s.listReviewComments(number)
	findNormalized := func(substring string) forge.ReviewComment {
		s.Helper()
		comment := s.findReviewComment(comments, substring)
		comment.ID, comment.CreatedAt, comment.ThreadID, comment.Body, comment.DiffHunk = "", time.Time{}, "", "", ""
		return comment
	}
	s.assertEqual("bodies of the comments and reviews", slices.Sorted(slices.Values(collectBodies(comments))), []string{"", "And three?", "Needs a test", "Soon, please", "Why two?"})
	s.assertEqual("on a line", findNormalized("Why two?"), forge.ReviewComment{Author: string(Writer), Path: "cart.go", Line: 2})
	s.assertEqual("by an untrusted user", findNormalized("And three?"), forge.ReviewComment{Author: string(UntrustedUser), Path: "cart.go", Line: 3})
	s.assertEqual("requesting changes", findNormalized("Needs a test"), forge.ReviewComment{Author: string(Writer), RequestsChanges: true})

	question := s.findReviewComment(comments, "Why two?")
	if question.ThreadID == "" || question.ThreadID == s.findReviewComment(comments, "And three?").ThreadID {
		s.Errorf("got %+v, expected a line comment with a unique ThreadID", question)
	}
	s.pushCommit("topic", "cart_test.go", "test\n")
	s.requireNoError(client.ReplyToComment(s.ctx, number, question, s.filter.SanitizeBody("It is a pair.")))
	s.requireNoError(client.ReplyToComment(s.ctx, number, s.findReviewComment(comments, "Needs a test"), s.filter.SanitizeBody("Added one.")))
	server.ApprovePullRequest(Writer, number, "Good now")

	comments = s.listReviewComments(number)
	s.assertEqual("the reply's thread", s.findReviewComment(comments, "It is a pair.").ThreadID, question.ThreadID)
	s.assertEqual("the reply's author", s.findReviewComment(comments, "Added one.").Author, s.findReviewComment(comments, "It is a pair.").Author)
	s.assertEqual("the question's ID after a push and a reply", s.findReviewComment(comments, "Why two?").ID, question.ID)
	s.assertEqual("approving", findNormalized("Good now"), forge.ReviewComment{Author: string(Writer), Approves: true})
	s.assertEqual("comment count", len(comments), 8)
}

// listChecks returns the checks of commit, sorted by name.
func (s *suite) listChecks(commit string) []forge.Check {
	s.Helper()
	all, err := s.forge.ListChecks(s.ctx, commit)
	s.requireNoError(err)
	return sortChecksByName(all)
}

func sortChecksByName(checks []forge.Check) []forge.Check {
	return slices.SortedFunc(slices.Values(checks), func(a, b forge.Check) int { return strings.Compare(a.Name, b.Name) })
}

func formatChecks(checks []forge.Check) []string {
	var lines []string
	for _, check := range checks {
		lines = append(lines, check.Name+" "+string(check.State))
	}
	return lines
}

func testChecks(s *suite) {
	s.pushBranches("topic")
	number, head := s.createPullRequest("topic").Number, s.getLocalHead("topic")
	s.assertEqual("with no CI", s.listChecks(head), []forge.Check{})
	server := requireCapability[HostedForge](s, s.testForge)

	server.SetCheck(s.getLocalHead("main"), "test", forge.CheckSuccess, "")
	server.SetCheck(head, "build", forge.CheckPending, "")
	server.SetCheck(head, "lint / go (push)", forge.CheckSuccess, "")
	server.SetCheck(head, "test", forge.CheckPending, "")
	server.SetCheck(head, "test", forge.CheckFailure, "FAIL: TestCart\ngot 3, expected 2\n")
	first := s.listChecks(head)
	s.assertEqual("on the head", formatChecks(first), []string{"build pending", "lint / go (push) green", "test red"})
	s.assertEqual("on the base", formatChecks(s.listChecks(s.getLocalHead("main"))), []string{"test green"})
	s.assertEqual("in the status", sortChecksByName(s.getStatus(number).Checks), first)
	if s.Failed() {
		return
	}
	var log strings.Builder
	s.requireNoError(s.forge.WriteCheckLog(s.ctx, first[2], &log))
	if !strings.Contains(log.String(), "FAIL: TestCart") {
		s.Errorf("the log is %q", &log)
	}

	server.SetCheck(head, "test", forge.CheckPending, "")
	server.SetCheck(head, "test", forge.CheckFailure, "FAIL: TestCart")
	afterRerun := s.listChecks(head)
	s.assertEqual("after a second run", formatChecks(afterRerun), formatChecks(first))
	s.assertEqual("the check that did not run again", afterRerun[1], first[1])
	if first[2].RunID == "" || afterRerun[2].RunID == first[2].RunID {
		s.Errorf("got the run IDs %q and %q, expected distinct IDs", first[2].RunID, afterRerun[2].RunID)
	}

	pushed := s.pushCommit("topic", "fix", "fix")
	var status forge.PullRequestStatus
	s.waitUntil("the new head", func() bool { status = s.getStatus(number); return status.HeadCommit == pushed })
	s.assertEqual("on a new head", status.Checks, []forge.Check{})
}

func testPullRequestPagination(s *suite) {
	commenter := requireCapability[PullRequestCommenter](s, s.testForge)
	s.pushBranches("topic")
	number := s.createPullRequest("topic").Number
	var bodies, expectedChecks []string
	for i := range s.multiPageCount() {
		bodies = append(bodies, fmt.Sprint("Comment ", i))
		commenter.CommentOnPullRequest(Writer, number, bodies[i])
	}
	s.assertEqual("the conversation", collectBodies(s.listReviewComments(number)), bodies)

	if server, hosted := s.testForge.(HostedForge); hosted {
		head := s.getLocalHead("topic")
		for i := range s.multiPageCount() {
			name := fmt.Sprintf("check-%03d", i)
			server.SetCheck(head, name, forge.CheckSuccess, "")
			expectedChecks = append(expectedChecks, name+" green")
		}
		s.assertEqual("checks", formatChecks(s.listChecks(head)), expectedChecks)
		s.assertEqual("checks in the status", formatChecks(sortChecksByName(s.getStatus(number).Checks)), expectedChecks)
	}
}
