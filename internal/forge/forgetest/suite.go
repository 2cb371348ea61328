package forgetest

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/secret"
	"github.com/drover/drover/internal/testenv"
)

// Run tests that an adapter satisfies the contract of forge.Forge. The subtests run in parallel, each
// with a new TestForge.
func Run(t *testing.T, newTestForge func(testing.TB) TestForge) {
	filter := sanitize.NewFilter(secret.NewFinder())
	always := func(Capabilities) bool { return true }
	hasUsers := func(a Capabilities) bool { return a.Users }
	for _, test := range []struct {
		name    string
		applies func(Capabilities) bool
		run     func(*suite)
	}{
		{"EmptyRepository", always, testEmptyRepository},
		{"CheckWriteAccess", hasUsers, testCheckWriteAccess},
		{"EnsureLabels", always, testEnsureLabels},
		{"Issues", always, testIssues},
		{"ClosedIssues", always, testListClosedIssues},
		{"NotPlanned", func(a Capabilities) bool { return a.NotPlanned }, testNotPlanned},
		{"SubIssues", func(a Capabilities) bool { return a.SubIssues }, testSubIssues},
		{"Blockers", func(a Capabilities) bool { return a.Blockers }, testBlockers},
		{"History", hasUsers, testHistory},
		{"Assignment", always, testAssignment},
		{"Reopening", hasUsers, testReopening},
		{"UpdateIssueLabels", always, testUpdateIssueLabels},
		{"Comments", always, testComments},
		{"Attachments", always, testAttachments},
		{"Participants", always, testParticipants},
		{"ConcurrentWrites", always, testConcurrentWrites},
		{"Pagination", always, testPagination},
		{"PullRequests", always, testPullRequests},
		{"FindPullRequest", always, testFindPullRequest},
		{"PullRequestLists", always, testPullRequestLists},
		{"ReadBlockers", always, testReadBlockers},
		{"SpecialCharacters", always, testSpecialCharacters},
		{"Revision", always, testGetRevision},
		{"CreateIssue", always, testCreateIssue},
		{"CloseIssueAsNotPlanned", always, testCloseIssueAsNotPlanned},
		{"EditIssue", always, testEditIssue},
		{"Retarget", always, testRetargetPullRequest},
		{"Conversation", always, testConversation},
		{"Reviews", always, testReviews},
		{"Checks", always, testChecks},
		{"PullRequestPagination", always, testPullRequestPagination},
		{"Merge", always, testMerge},
		{"MergeByRebase", always, testMergeByRebase},
		{"MergeRejectsMovedHead", always, testMergeRejectsMovedHead},
		{"MergeRejectsDraftOrClosed", always, testMergeRejectsDraftOrClosed},
		{"MergeRejectsConflict", always, testMergeRejectsConflict},
		{"BranchProtection", always, testBranchProtection},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			testForge := newTestForge(t)
			if !test.applies(testForge.Capabilities()) {
				t.Skip("the forge does not support this feature")
			}
			test.run(&suite{T: t, ctx: t.Context(), testForge: testForge, forge: testForge.NewClient(), filter: filter})
		})
	}
}

// requireCapability returns subject, a forge or a TestForge, as the given interface type. It skips the test if subject
// does not implement that interface.
func requireCapability[Capability any](s *suite, subject any) Capability {
	s.Helper()
	capability, ok := subject.(Capability)
	if !ok {
		s.Skipf("%T does not implement %v", subject, reflect.TypeFor[Capability]())
	}
	return capability
}

// hasSharedNumbering reports whether issues and pull requests share one number sequence.
func (s *suite) hasSharedNumbering() bool { return s.forge.Info().PullRequestPrefix == "" }

// missingNumber is a number that no issue or pull request of a test has.
const missingNumber = 9999

// suite is the fixture of one subtest.
type suite struct {
	*testing.T
	ctx       context.Context
	testForge TestForge
	forge     forge.Forge
	filter    sanitize.Filter
}

func (s *suite) requireNoError(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *suite) assertEqual(description string, actual, expected any) {
	s.Helper()
	if diff := cmp.Diff(expected, actual, cmpopts.EquateEmpty()); diff != "" {
		s.Errorf("%s (-expected +got):\n%s", description, diff)
	}
}

// assertLabels compares label names, ignoring order and letter case.
func (s *suite) assertLabels(description string, actual []string, expected ...string) {
	s.Helper()
	s.assertEqual(description, normalizeLabels(actual), normalizeLabels(expected))
}

func normalizeLabels(names []string) []string {
	var lower []string
	for _, name := range names {
		lower = append(lower, strings.ToLower(name))
	}
	return slices.Sorted(slices.Values(lower))
}

func (s *suite) assertNotFound(description string, err error) {
	s.Helper()
	s.assertErrorIs(description, err, forge.ErrNotFound)
}

func (s *suite) getIssue(key issue.Key) board.Issue {
	s.Helper()
	issue, err := s.forge.GetIssue(s.ctx, key)
	s.requireNoError(err)
	s.assertEqual("Shallow of GetIssue's result", issue.Shallow, false)
	return issue
}

// listOpenIssues returns the numbers of the open issues. It asserts that each listed issue equals the result of
// GetIssue, except for the fields that a Shallow issue may omit.
func (s *suite) listOpenIssues() []issue.Key {
	s.Helper()
	listed, err := s.forge.ListOpenIssues(s.ctx)
	s.requireNoError(err)
	for _, issue := range listed {
		complete := s.getIssue(issue.Key)
		if issue.Shallow {
			issue.Shallow, issue.Parent, issue.Children = false, complete.Parent, complete.Children
			issue.BlockedBy, issue.History, issue.PullRequests = complete.BlockedBy, complete.History, complete.PullRequests
		}
		s.assertEqual("listed issue, compared with GetIssue", issue, complete)
	}
	return sortedIssueNumbers(listed)
}

func (s *suite) listClosedIssues(labels ...string) []issue.Key {
	s.Helper()
	listed, err := s.forge.ListClosedIssues(s.ctx, labels)
	s.requireNoError(err)
	return sortedIssueNumbers(listed)
}

func sortedIssueNumbers(issues []board.Issue) []issue.Key {
	var issueNumbers []issue.Key
	for _, issue := range issues {
		issueNumbers = append(issueNumbers, issue.Key)
	}
	return slices.SortedFunc(slices.Values(issueNumbers), issue.Compare)
}

func (s *suite) listLabels() []string {
	s.Helper()
	names, err := s.forge.ListLabels(s.ctx)
	s.requireNoError(err)
	return names
}

// pushCommit commits file on branch, pushes the branch, and returns the new commit.
func (s *suite) pushCommit(branch, file, text string) string {
	s.Helper()
	commit := s.testForge.CommitFile(s.getLocalHead(branch), file, text)
	s.testForge.PushCommits(map[string]string{branch: commit})
	return commit
}

// getLocalHead returns the head commit of branch in the checkout.
func (s *suite) getLocalHead(branch string) string {
	s.Helper()
	commit, err := os.ReadFile(filepath.Join(s.testForge.CheckoutDir(), ".git", "refs", "heads", branch)) // saves a subprocess
	s.requireNoError(err)
	return strings.TrimSpace(string(commit))
}

// pushBranches creates the initial commit on main, creates each of branches with one more commit, and pushes them all.
func (s *suite) pushBranches(branches ...string) {
	s.Helper()
	testenv.SkipIfShort(s)
	commitsByBranch := map[string]string{"main": s.testForge.CommitFile("", "README", "README")}
	for _, branch := range branches {
		file := strings.ReplaceAll(branch, "/", "_")
		commitsByBranch[branch] = s.testForge.CommitFile(commitsByBranch["main"], file, file)
	}
	s.testForge.PushCommits(commitsByBranch)
}

func (s *suite) createPullRequest(head string, body ...sanitize.Text) forge.PullRequest {
	s.Helper()
	pr, err := s.forge.CreatePullRequest(s.ctx, head, "main", forge.PullRequestContent{Title: s.filter.SanitizeTitle("A change"), Body: sanitize.JoinParagraphs(body...)})
	s.requireNoError(err)
	return pr
}

func (s *suite) getPullRequest(number int) forge.PullRequest {
	s.Helper()
	pr, err := s.forge.GetPullRequest(s.ctx, number)
	s.requireNoError(err)
	return pr
}
