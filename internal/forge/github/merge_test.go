package github_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/github/githubtest"
	"github.com/drover/drover/internal/sanitize"
)

func (s *pullRequestFixture) mergePullRequest() (queued bool, err error) {
	return s.forge.MergePullRequest(s.t.Context(), 1, forge.MergeOptions{HeadCommit: s.head, Method: forge.MethodSquash, Title: newText("Cart"), Message: sanitize.FormatClosesLine("2")})
}

func (s *pullRequestFixture) assertMergeBlocked(reason string) {
	s.t.Helper()
	_, err := s.mergePullRequest()
	blockedErr, _ := errors.AsType[*forge.MergeBlockedError](err)
	if blockedErr == nil || blockedErr.Code == "" || blockedErr.Manual || blockedErr.Reason != reason {
		s.t.Errorf("got %#v, expected a code and the reason %q", err, reason)
	}
	assertEqual(s.t, "state", s.ListPullRequests()[0].State, board.PullRequestOpen)
}

const selfApprovalHint = ". GitHub does not let drover approve the pull request, since that login is the author"

func TestMerge_AdminDoesNotBypassBranchRules(t *testing.T) {
	t.Parallel()
	for _, options := range [][]githubtest.Option{nil, {githubtest.WithRulesets()}, {githubtest.WithLegacySchema()}} {
		s := newPullRequestFixture(t, append(options, githubtest.WithPermission("ADMIN"))...)
		s.ProtectBranch(forgetest.BranchProtection{RequiredApprovals: 2, RequiredChecks: []string{"CI / test", "lint"}})
		s.SetStatus(s.head, "lint", "SUCCESS", "")
		s.assertMergeBlocked(`main requires 2 approvals, and the check "test" to pass` + selfApprovalHint)
		s.SetCheck(s.head, "CI / test", forge.CheckSuccess, "")
		s.RequestChanges(forgetest.Writer, 1, "")
		s.assertMergeBlocked("main requires the approval of whoever requested changes")
		assertEqual(t, "writes", countRequests(s.Server, githubtest.IsWrite), 0)
	}
}

func TestMerge_DetectsConcurrentRuleOrHeadChange(t *testing.T) {
	t.Parallel()
	for _, options := range [][]githubtest.Option{nil, {githubtest.WithMergeQueue()}} {
		s := newPullRequestFixture(t, options...)
		s.BeforeMerge(func() { s.ProtectBranch(forgetest.BranchProtection{RequiredApprovals: 1}) })
		s.assertMergeBlocked("main requires an approval" + selfApprovalHint)
		s.ApprovePullRequest(forgetest.Writer, 1, "")
		s.BeforeMerge(func() {
			s.RunGit("commit", "--allow-empty", "--message", "Unreviewed")
			s.RunGit("push", "origin", "topic")
		})
		assertError(t, extractError(s.mergePullRequest()), forge.ErrHeadMoved, "#1")
		s.DrainQueue()
		assertEqual(t, "state", s.ListPullRequests()[0].State, board.PullRequestOpen)
	}
}

func TestMerge_PollsMergeabilityAndToleratesLostResponse(t *testing.T) {
	t.Parallel()
	s := newPullRequestFixture(t)
	s.AddIssues(1)
	s.DelayMergeability(7)
	assertError(t, extractError(s.mergePullRequest()), forge.ErrUnavailable, "not yet computed")
	s.ResetRequests()
	s.InjectFault(githubtest.Fault{Kind: githubtest.AppliedThen502, Match: githubtest.IsWrite})
	assertError(t, extractError(s.mergePullRequest()), forge.ErrUnavailable, "502")
	requireNoError(t, extractError(s.mergePullRequest()))
	assertEqual(t, "requests and writes", []int{len(s.Requests()), countRequests(s.Server, githubtest.IsWrite)}, []int{3, 1})
	issue, err := s.forge.GetIssue(t.Context(), "2")
	requireNoError(t, err)
	assertEqual(t, "the issue that the message closes", issue.State, board.Closed)
}

func TestMergeQueue_EnqueuesAndDequeuesIdempotently(t *testing.T) {
	t.Parallel()
	s := newPullRequestFixture(t, githubtest.WithMergeQueue(), githubtest.WithPermission("ADMIN"))
	enqueue := func() {
		t.Helper()
		queued, err := s.mergePullRequest()
		requireNoError(t, err)
		assertEqual(t, "queued, as reported and as read", []bool{queued, s.getStatus().Queued}, []bool{true, true})
	}
	enqueue()
	enqueue()
	s.EjectFromQueue(1)
	assertEqual(t, "ejected", []any{s.getStatus().State, s.getStatus().Queued}, []any{board.PullRequestOpen, false})
	enqueue()
	for range 2 {
		requireNoError(t, s.forge.DequeuePullRequest(t.Context(), 1))
	}
	assertEqual(t, "dequeued", s.getStatus().Queued, false)
	enqueue()
	s.DrainQueue()
	assertEqual(t, "drained", []any{s.getStatus().State, s.getStatus().Queued}, []any{board.PullRequestMerged, false})
	assertEqual(t, "writes", countRequests(s.Server, githubtest.IsWrite), 4)
}

func TestMerge_RejectsDraftTitlePrefix(t *testing.T) {
	t.Parallel()
	s := newPullRequestFixture(t, githubtest.WithoutDrafts())
	requireNoError(t, extractError(s.forge.EditPullRequest(t.Context(), 1, newPullRequestContent(true))))
	s.assertMergeBlocked("the pull request is a draft, and must be marked as ready")
}

func TestMerge_NativeStackRequiresManualAction(t *testing.T) {
	t.Parallel()
	s := newPullRequestFixture(t)
	s.AddToStack(1)
	blockedErr, _ := errors.AsType[*forge.MergeBlockedError](extractError(s.mergePullRequest()))
	assertEqual(t, "refusal", blockedErr, &forge.MergeBlockedError{Reason: "the pull request has been put in a stack on GitHub: merge it there, or unstack it", Manual: true})
	assertError(t, s.forge.RetargetPullRequest(t.Context(), 1, "other"), nil, "unstack the pull request")
}

// commitFile commits a file on the branch and pushes it.
func (s *pullRequestFixture) commitFile(branch, name, content string) {
	s.t.Helper()
	s.RunGit("switch", branch)
	requireNoError(s.t, os.WriteFile(filepath.Join(s.CheckoutDir(), name), []byte(content), 0o644))
	s.RunGit("add", name)
	s.RunGit("commit", "--message", "Write "+name)
	s.RunGit("push", "origin", branch)
	s.head = s.RunGit("rev-parse", "topic")
}

func TestMerge_PollsMergeabilityAfterPushToBase(t *testing.T) {
	t.Parallel()
	s := newPullRequestFixture(t)
	s.commitFile("main", "other", "other")
	requireNoError(t, extractError(s.mergePullRequest()))
	assertEqual(t, "state and requests", []any{s.ListPullRequests()[0].State, len(s.Requests())}, []any{board.PullRequestMerged, 3})
}

func TestMerge_RebasesOnRebaseOnlyRepository(t *testing.T) {
	t.Parallel()
	s := newPullRequestFixture(t, githubtest.WithMergeMethods("REBASE"))
	s.commitFile("main", "other", "other")
	s.commitFile("topic", "cart", "cart")
	s.assertMergeBlocked(`acme/shop does not allow the merge method "squash": set merge.method to "rebase", or allow "squash" in the repository's settings`)
	requireNoError(t, extractError(s.forge.MergePullRequest(t.Context(), 1, forge.MergeOptions{HeadCommit: s.head, Method: forge.MethodRebase, Title: newText("Cart")})))
	s.RunGit("fetch", "origin")
	assertEqual(t, "history", s.RunGit("log", "--format=%s", "origin/main"), "Write cart\nMore\nWrite other\nStart")
}

func TestMerge_ConflictingRebaseRequiresManualAction(t *testing.T) {
	t.Parallel()
	s := newPullRequestFixture(t)
	s.commitFile("main", "cart", "theirs")
	s.commitFile("topic", "cart", "ours")
	s.RunGit("merge", "--strategy", "ours", "--message", "Merge main", "main")
	s.commitFile("topic", "other", "other")
	_, err := s.forge.MergePullRequest(t.Context(), 1, forge.MergeOptions{HeadCommit: s.head, Method: forge.MethodRebase})
	assertError(t, err, nil, "cannot rebase")
	blockedErr, _ := errors.AsType[*forge.MergeBlockedError](err)
	assertEqual(t, "manual MergeBlockedError", blockedErr != nil && blockedErr.Manual, true)
}
