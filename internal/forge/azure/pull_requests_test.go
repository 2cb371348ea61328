package azure_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/azure/azuretest"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/tracker"
)

// pullRequestFixture is a fake server with one pull request from the branch "topic".
type pullRequestFixture struct {
	*azuretest.Server
	t      *testing.T
	forge  forge.Forge
	number int
	head   string
}

func newPullRequestFixture(t *testing.T, options ...azuretest.Option) *pullRequestFixture {
	t.Parallel()
	p := &pullRequestFixture{Server: azuretest.NewServer(t, options...), t: t}
	p.head = p.PushTopicBranch()
	p.forge = p.NewClient()
	pr, err := p.forge.CreatePullRequest(t.Context(), "topic", "main", forge.PullRequestContent{Title: filter.SanitizeTitle("A change")})
	requireNoError(t, err)
	p.number = pr.Number
	return p
}

func (p *pullRequestFixture) pushCommit() {
	p.RunGit("commit", "--allow-empty", "--message", "More")
	p.RunGit("push", "origin", "HEAD:refs/heads/topic")
	p.head = p.RunGit("rev-parse", "HEAD")
}

func (p *pullRequestFixture) setDescription(body ...sanitize.Text) error {
	_, err := p.forge.EditPullRequest(p.t.Context(), p.number, forge.PullRequestContent{Title: filter.SanitizeTitle("A change"), Body: sanitize.JoinParagraphs(body...)})
	return err
}

func (p *pullRequestFixture) getStatus() forge.PullRequestStatus {
	p.t.Helper()
	all, err := p.forge.GetPullRequestStatuses(p.t.Context(), []int{p.number})
	requireNoError(p.t, err)
	return all[p.number]
}

func (p *pullRequestFixture) assertChecks(expected ...string) []forge.Check {
	p.t.Helper()
	checks, err := p.forge.ListChecks(p.t.Context(), p.head)
	requireNoError(p.t, err)
	assertEqual(p.t, "the checks in the status", p.getStatus().Checks, checks)
	var actual []string
	for _, c := range checks {
		actual = append(actual, c.Name+" "+string(c.State))
	}
	if assertEqual(p.t, "checks", actual, expected); p.t.Failed() {
		p.t.FailNow()
	}
	return checks
}

func (p *pullRequestFixture) merge() error {
	_, err := p.forge.MergePullRequest(p.t.Context(), p.number, forge.MergeOptions{HeadCommit: p.head, Title: filter.SanitizeTitle("A change")})
	return err
}

func TestPullRequest_LinksOnlyClosedOrRelatedWorkItems(t *testing.T) {
	p := newPullRequestFixture(t)
	early, late, named := p.AddIssue(writer, "Early", "", "ready"), p.AddIssue(writer, "Late", "", "ready"), p.AddIssue(writer, "Named", "", "ready")
	for range 2 {
		requireNoError(t, p.setDescription(sanitize.FormatClosesLine(early), filter.SanitizeBody(strings.Repeat("See #3. ", 100)), sanitize.FormatClosesLine(late), sanitize.FormatClosesLine("9999")))
	}
	closing := []board.LinkedPullRequest{{Number: p.number, State: board.PullRequestOpen, Head: "topic", Closes: true}}
	assertEqual(t, "the links", [][]board.LinkedPullRequest{mustGetIssue(t, p.forge, early).PullRequests, mustGetIssue(t, p.forge, late).PullRequests, mustGetIssue(t, p.forge, named).PullRequests},
		[][]board.LinkedPullRequest{closing, closing, nil})
	assertEqual(t, "issues that are shallow because the listing truncates the description", listShallowIssues(t, p.forge), []issue.Key{late})
	assertError(t, p.setDescription(filter.SanitizeBody(strings.Repeat("🐑", 2001))), nil, "is 4000")
}

func TestPolicyBuild_IsCheckOnHeadCommit(t *testing.T) {
	p := newPullRequestFixture(t, azuretest.WithBuildPolicy("test"))
	p.assertChecks("test pending")
	p.SetCheck(p.head, "test", forge.CheckFailure, "FAIL: TestCart\n")
	failedCheck := p.assertChecks("test red")[0]

	var log strings.Builder
	requireNoError(t, p.forge.WriteCheckLog(t.Context(), failedCheck, &log))
	if text := log.String(); !strings.Contains(text, "FAIL: TestCart") || !strings.Contains(text, "exited with code") || strings.Contains(text, "Checking out") {
		t.Errorf("the log is %q", text)
	}
	didRerun, err := p.forge.(forge.Rerunner).RerunCheck(t.Context(), failedCheck)
	requireNoError(t, err)
	assertEqual(t, "rerun has a new RunID", didRerun && p.assertChecks("test pending")[0].RunID != failedCheck.RunID, true)
	p.SetCheck(p.head, "test", forge.CheckSuccess, "")
	p.assertChecks("test green")
	p.pushCommit()
	p.assertChecks("test pending")
}

func TestBranchBuild_IsRetriedWhenSupported(t *testing.T) {
	for name, c := range map[string]struct {
		server   azuretest.Option
		didRerun bool
		log      string
	}{
		"retries supported":   {azuretest.WithRetries(), true, "FAIL"},
		"retries unsupported": {azuretest.WithProcess(azuretest.Agile), false, "FAIL"},
		"no build scope":      {azuretest.WithoutBuildScope(), false, "Build (read and execute)"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPullRequestFixture(t, c.server)
			p.SetCheck(p.head, "test", forge.CheckFailure, "FAIL")
			failedCheck := p.assertChecks("test red")[0]
			var log strings.Builder
			requireNoError(t, p.forge.WriteCheckLog(t.Context(), failedCheck, &log))
			didRerun, err := p.forge.(forge.Rerunner).RerunCheck(t.Context(), failedCheck)
			requireNoError(t, err)
			assertEqual(t, "didRerun, rerun count and log", []bool{didRerun, len(p.Reruns()) == 1, strings.Contains(log.String(), c.log)}, []bool{c.didRerun, c.didRerun, true})
		})
	}
}

func TestPullRequestStatus_AppliesOnlyToItsHeadCommit(t *testing.T) {
	p := newPullRequestFixture(t)
	p.SetPullRequestStatus(p.number, "scanner", "quality", forge.CheckFailure)
	p.SetPullRequestStatus(p.number, "scanner", "quality", forge.CheckSuccess)
	p.assertChecks("scanner/quality green")
	p.pushCommit()
	p.assertChecks()
}

func TestReviewComments_IncludeVotesAndResolvedThreads(t *testing.T) {
	p := newPullRequestFixture(t)
	revision := func() string {
		value, err := p.forge.(tracker.Poller).GetRevision(t.Context())
		requireNoError(t, err)
		return value
	}
	before := revision()
	p.CommentOnLine(writer, p.number, "cart.go", 1, "Rename it")
	assertEqual(t, "a comment changes the revision", revision() != before, true)
	p.ResolveThreads(p.number)
	p.Vote(writer, p.number, 5, "Add a test")
	p.Vote(untrustedUser, p.number, -10, "")
	assertError(t, p.merge(), nil, "stranger to withdraw")
	p.Vote(untrustedUser, p.number, 0, "")

	var actual [][]any
	for _, f := range p.getStatus().ReviewComments {
		actual = append(actual, []any{f.Body, f.Approves, f.RequestsChanges, f.Resolved})
	}
	assertEqual(t, "Body, Approves, RequestsChanges and Resolved", actual, [][]any{
		{"Rename it", false, false, true}, {"Add a test", false, false, false}, {"", true, false, false}, {"", false, true, true},
	})
	requireNoError(t, p.merge())
	requireNoError(t, p.merge())
}

func TestMerge_FailsOnConcurrentPushOrNewPolicy(t *testing.T) {
	const completion = "PATCH git/repositories/{repo}/pullrequests/{pull}"
	t.Run("a push", func(t *testing.T) {
		p := newPullRequestFixture(t)
		p.BeforeRequest(completion, func() {
			p.RunGit("commit", "--allow-empty", "--message", "Late")
			p.RunGit("push", "origin", "HEAD:refs/heads/topic")
		})
		assertError(t, p.merge(), forge.ErrHeadMoved, "")
		assertEqual(t, "the state", p.getStatus().State, board.PullRequestOpen)
	})
	t.Run("a new policy", func(t *testing.T) {
		p := newPullRequestFixture(t)
		p.BeforeRequest(completion, func() { p.ProtectBranch(forgetest.BranchProtection{RequiredApprovals: 1}) })
		_, refused := errors.AsType[*forge.MergeBlockedError](p.merge())
		assertEqual(t, "blocked, and the state", []any{refused, p.getStatus().State}, []any{true, board.PullRequestOpen})
	})
}

func TestMergeTypePolicy_IsEvaluatedForRequestedMethod(t *testing.T) {
	for _, c := range []struct {
		setting      string
		method       forge.MergeMethod
		requirements string
	}{
		{"allowSquash", forge.MethodSquash, ""},
		{"useSquashMerge", forge.MethodSquash, ""},
		{"allowNoFastForward", forge.MethodMerge, ""},
		{"allowRebase", forge.MethodRebase, ""},
		{"allowSquash", forge.MethodMerge, `merge.method = "squash"`},
		{"allowNoFastForward", forge.MethodRebase, `merge.method = "merge"`},
		{"allowRebase", forge.MethodSquash, `merge.method = "rebase"`},
		{"allowRebaseMerge", forge.MethodRebase, "only a semi-linear merge"},
	} {
		t.Run(c.setting, func(t *testing.T) {
			p := newPullRequestFixture(t, azuretest.WithMergeTypes(c.setting))
			_, err := p.forge.MergePullRequest(t.Context(), p.number, forge.MergeOptions{HeadCommit: p.head, Method: c.method, Title: filter.SanitizeTitle("A change")})
			if c.requirements == "" {
				requireNoError(t, err)
			} else {
				assertError(t, err, nil, c.requirements)
			}
			assertEqual(t, "merged", p.getStatus().State == board.PullRequestMerged, c.requirements == "")
		})
	}
}

func TestRebaseMerge_SucceedsAlthoughAzureMovesTheSourceBranch(t *testing.T) {
	p := newPullRequestFixture(t)
	p.RunGit("reset", "--hard", "main")
	p.RunGit("commit", "--allow-empty", "--message", "Other")
	p.RunGit("push", "origin", "HEAD:main")

	_, err := p.forge.MergePullRequest(t.Context(), p.number, forge.MergeOptions{HeadCommit: p.head, Method: forge.MethodRebase})

	requireNoError(t, err)
	p.RunGit("fetch", "origin")
	assertEqual(t, "the subjects on main", p.RunGit("log", "-3", "--format=%s", "origin/main"), "More\nOther\nStart")
}
