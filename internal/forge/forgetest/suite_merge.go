package forgetest

import (
	"errors"
	"strings"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
)

// mergeWithRetry calls MergePullRequest until the result is not forge.ErrUnavailable.
func (s *suite) mergeWithRetry(number int, commit string, method forge.MergeMethod) (err error) {
	s.Helper()
	options := forge.MergeOptions{HeadCommit: commit, Method: method, Title: s.filter.SanitizeTitle("Add a cart"), Message: s.filter.SanitizeBody("It holds things.")}
	defer func() {
		if errors.Is(err, forge.ErrUnavailable) {
			s.Log(err)
		}
	}()
	s.waitUntil("a merge result other than ErrUnavailable", func() bool {
		var queued bool
		queued, err = s.forge.MergePullRequest(s.ctx, number, options)
		s.assertEqual("queued without a merge queue", queued, false)
		return !errors.Is(err, forge.ErrUnavailable)
	})
	return err
}

// requireMergeError attempts a merge and returns its error. It fails the test if the merge succeeds or main changes.
func (s *suite) requireMergeError(number int, commit string) error {
	s.Helper()
	err := s.mergeWithRetry(number, commit, forge.MethodSquash)
	if actual, expected := s.testForge.ReadRemoteHead("main"), s.getLocalHead("main"); err == nil || actual != expected {
		s.Fatalf("got %v and main at %s, expected an error and main at %s", err, actual, expected)
	}
	return err
}

func (s *suite) assertPullRequestState(number int, expected board.PullRequestState) {
	s.Helper()
	s.assertEqual("pull request state", s.getPullRequest(number).State, expected)
}

func (s *suite) assertErrorIs(description string, err, expected error) {
	s.Helper()
	if !errors.Is(err, expected) {
		s.Errorf("%s: got %v, expected %q", description, err, expected)
	}
}

// assertMergeBlocked asserts that err is a MergeBlockedError whose lowercased Reason contains substring.
func (s *suite) assertMergeBlocked(err error, substring string) {
	s.Helper()
	if blockedErr, ok := errors.AsType[*forge.MergeBlockedError](err); !ok || !strings.Contains(strings.ToLower(blockedErr.Reason), substring) {
		s.Errorf("got %v, expected a MergeBlockedError with %q", err, substring)
	}
}

func testMerge(s *suite) {
	s.pushBranches("squashed", "whole")
	s.pushCommit("squashed", "more", "more")
	for _, branch := range []string{"squashed", "whole"} {
		number, head, parents := s.createPullRequest(branch).Number, s.getLocalHead(branch), s.testForge.ReadRemoteHead("main")
		method := forge.MethodSquash
		if branch == "whole" {
			parents, method = parents+" "+head, forge.MethodMerge
		}
		s.requireNoError(s.mergeWithRetry(number, head, method))
		s.testForge.RunGit("fetch", "origin")
		if branch == "squashed" && s.testForge.Capabilities().SquashUsesMergeCommit {
			s.assertEqual("parent of the squashed commit", s.testForge.RunGit("log", "-1", "--format=%P", "origin/main^2"), parents)
			parents += " " + s.testForge.RunGit("rev-parse", "origin/main^2")
		}
		fields := strings.SplitN(s.testForge.RunGit("log", "-1", "--format=%P%x00%s%x00%b", "origin/main"), "\x00", 3)
		s.assertEqual("the parents", fields[0], parents)
		s.assertEqual("the title", fields[1], "Add a cart")
		s.assertEqual("commit body starts with the message", strings.HasPrefix(fields[2], "It holds things."), true)
		s.assertEqual("the merged file", s.testForge.RunGit("show", "origin/main:"+branch), branch)
		s.assertEqual("head of the source branch", s.testForge.ReadRemoteHead(branch), head)

		s.pushCommit(branch, "late", "late")
		s.forge = s.testForge.NewClient() // simulates a restart
		actual := s.getStatus(number)
		s.assertEqual("state and head commit after a later push", []string{string(actual.State), actual.HeadCommit}, []string{string(board.PullRequestMerged), head})
	}
	s.assertNotFound("MergePullRequest", s.mergeWithRetry(missingNumber, s.getLocalHead("main"), forge.MethodSquash))
}

// testMergeByRebase merges a linear branch that is behind its base, the only rebase that the merge gate requires.
func testMergeByRebase(s *suite) {
	if server, needsSetting := s.testForge.(interface{ AllowRebase() }); needsSetting {
		server.AllowRebase()
	}
	s.pushBranches("topic")
	staleHead, number := s.getLocalHead("topic"), s.createPullRequest("topic").Number
	head, base := s.pushCommit("topic", "more", "more"), s.pushCommit("main", "moved", "moved")
	expectedTree := s.testForge.RunGit("merge-tree", "--write-tree", base, head)
	s.assertErrorIs("a moved head", s.mergeWithRetry(number, staleHead, forge.MethodRebase), forge.ErrHeadMoved)

	err := s.mergeWithRetry(number, head, forge.MethodRebase)
	if errors.Is(err, forge.ErrBehind) { // this forge only fast-forwards
		s.testForge.RunGit("switch", "--force", "topic")
		s.testForge.RunGit("rebase", "main")
		s.testForge.RunGit("push", "--force", "origin", "topic")
		err = s.mergeWithRetry(number, s.getLocalHead("topic"), forge.MethodRebase)
	}
	s.requireNoError(err)

	s.testForge.RunGit("fetch", "origin")
	s.assertEqual("the tree", s.testForge.RunGit("rev-parse", "origin/main^{tree}"), expectedTree)
	s.assertEqual("the commits", s.testForge.RunGit("log", "--reverse", "--format=%s", base+"..origin/main"), "Write topic\nWrite more")
	s.assertEqual("parent of the rebased commits", s.testForge.RunGit("rev-parse", "origin/main~2"), base)
	s.assertEqual("the state", s.getStatus(number).State, board.PullRequestMerged)
}

func testMergeRejectsMovedHead(s *suite) {
	s.pushBranches("topic")
	number, checked := s.createPullRequest("topic").Number, s.getLocalHead("topic")
	pushed := s.pushCommit("topic", "unreviewed", "unreviewed")
	_, err := s.forge.MergePullRequest(s.ctx, number, forge.MergeOptions{HeadCommit: checked, Title: s.filter.SanitizeTitle("Add a cart")})
	s.assertErrorIs("immediately after a push", err, forge.ErrHeadMoved)
	s.assertErrorIs("later", s.requireMergeError(number, checked), forge.ErrHeadMoved)
	s.assertPullRequestState(number, board.PullRequestOpen)
	s.requireNoError(s.mergeWithRetry(number, pushed, forge.MethodSquash))
	s.assertEqual("the head that was merged", s.getStatus(number).HeadCommit, pushed)
}

func testMergeRejectsDraftOrClosed(s *suite) {
	s.pushBranches("topic")
	number, head := s.createDraft("topic"), s.getLocalHead("topic")
	s.assertMergeBlocked(s.requireMergeError(number, head), "draft")
	pr, err := s.forge.EditPullRequest(s.ctx, number, forge.PullRequestContent{Title: s.filter.SanitizeTitle("A change")})
	s.requireNoError(err)
	s.assertEqual("state of the rejected draft", pr.State, board.PullRequestOpen)

	s.testForge.ClosePullRequest(number)
	s.assertMergeBlocked(s.requireMergeError(number, head), "closed")
	s.assertPullRequestState(number, board.PullRequestClosed)
}

func testMergeRejectsConflict(s *suite) {
	if server, detectsByTimeout := s.testForge.(interface{ ExpectConflict() }); detectsByTimeout {
		server.ExpectConflict()
		s.forge = s.testForge.NewClient()
	}
	s.pushBranches("topic")
	number := s.createPullRequest("topic").Number
	s.pushCommit("main", "topic", "something else")
	s.assertErrorIs("a conflict", s.requireMergeError(number, s.getLocalHead("topic")), forge.ErrBehind)
	s.assertPullRequestState(number, board.PullRequestOpen)
}

func testBranchProtection(s *suite) {
	server := requireCapability[HostedForge](s, s.testForge)
	s.pushBranches("topic")
	s.pushCommit("main", "moved", "moved")
	number, head := s.createPullRequest("topic").Number, s.getLocalHead("topic")
	server.ProtectBranch(BranchProtection{RequiredApprovals: 1})
	s.assertMergeBlocked(s.requireMergeError(number, head), "approv")
	server.RequestChanges(Writer, number, "Not yet")
	s.assertMergeBlocked(s.requireMergeError(number, head), "")
	server.ApprovePullRequest(Writer, number, "")

	server.ProtectBranch(BranchProtection{RequiredChecks: []string{"lint"}})
	s.assertMergeBlocked(s.requireMergeError(number, head), "check")
	server.SetCheck(head, "lint", forge.CheckFailure, "")
	s.assertMergeBlocked(s.requireMergeError(number, head), "check")
	server.SetCheck(head, "lint", forge.CheckSuccess, "")

	server.ProtectBranch(BranchProtection{RequiredChecks: []string{"lint"}, RequireUpToDate: true})
	s.assertErrorIs("behind the base", s.requireMergeError(number, head), forge.ErrBehind)
	s.assertPullRequestState(number, board.PullRequestOpen)
	s.testForge.RunGit("switch", "--force", "topic")
	s.testForge.RunGit("merge", "--no-edit", "main")
	s.testForge.RunGit("push", "origin", "topic")
	server.SetCheck(s.getLocalHead("topic"), "lint", forge.CheckSuccess, "")
	s.requireNoError(s.mergeWithRetry(number, s.getLocalHead("topic"), forge.MethodSquash))
}
