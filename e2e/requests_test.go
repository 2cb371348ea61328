package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/github/githubtest"
	"github.com/drover/drover/internal/issue"
)

func matchAnyRequest(githubtest.Request) bool { return true }

func assertMaxRequests(t *testing.T, testForge *githubtest.Server, maxCount int, match func(githubtest.Request) bool) {
	t.Helper()
	actual := slices.DeleteFunc(testForge.Requests(), func(r githubtest.Request) bool { return !match(r) })
	if t.Logf("%d requests", len(actual)); len(actual) > maxCount {
		t.Errorf("got the requests %+v, expected at most %d", actual, maxCount)
	}
}

func TestLargeGitHubBoard_UsesAtMostTwelveRequests(t *testing.T) {
	fx, testForge := newFakeGitHubFixture(t)
	closed := testForge.AddIssues(1)
	fx.SetIssueState(issue.FromNumber(closed), board.Closed)
	epic := testForge.AddIssues(800, readyLabel)
	for i := range 100 {
		fx.addReadyIssue("Unblocked", fmt.Sprint("Blocked by #", closed))
		fx.AddIssue(forgetest.UntrustedUser, "Task", fmt.Sprint("Part of #", epic+i), "type:bug")
	}

	if rows := fx.listBoardRows(); len(rows) != 1000 || !rows[899].Ready || rows[900].Ready {
		t.Errorf("got %d issues, expected 1000 of which the first 900 are Ready", len(rows))
	}
	assertMaxRequests(t, testForge, 12, matchAnyRequest)
	assertMaxRequests(t, testForge, 0, githubtest.IsWrite)
}

// assertRequestCounts asserts at most maxListings board listings, which all jobs share, and at most maxOthers other
// requests. It logs each request.
func assertRequestCounts(t *testing.T, title string, requests []githubtest.Request, maxOthers, maxListings int) {
	t.Helper()
	otherCount := len(slices.DeleteFunc(slices.Clone(requests), githubtest.MatchField("issues")))
	listingCount := len(requests) - otherCount
	t.Logf("%s: %d requests and %d listings", title, otherCount, listingCount)
	for _, r := range requests {
		t.Logf("  %d %s %s, %d points: %.100s", r.Status, r.Method, r.Path, r.Points, strings.Join(r.Fields, " "))
	}
	if otherCount > maxOthers || listingCount > maxListings {
		t.Errorf("%s: expected at most %d requests and %d listings", title, maxOthers, maxListings)
	}
}

func TestPlainIssue_CostsAtMostNineRequests(t *testing.T) {
	fx, testForge := newFakeGitHubFixture(t)
	fx.setConfig("pickup.poll", `"24h"`) // otherwise a slow cycle would also poll
	fx.setSpecialistsEnabled(true)
	fx.addReadyIssue("First", "")
	fx.runDrover(0, "pickup")
	assertMaxRequests(t, testForge, 6, githubtest.IsWrite) // two of them create labels
	testForge.MergePullRequest(fx.requireSinglePullRequest().Number)
	fx.runDrover(0, "pickup")

	fx.addReadyIssue("Second", "")
	testForge.ResetRequests()
	fx.runDrover(0, "pickup")

	fx.assertPullRequestCount(2)
	assertRequestCounts(t, "the cycle", testForge.Requests(), 9, 3)
	assertMaxRequests(t, testForge, 4, githubtest.IsWrite)
}

// splitPolls returns the requests of each finished poll. A poll starts with the only GET, which asks whether anything has changed.
func splitPolls(requests []githubtest.Request) (polls [][]githubtest.Request) {
	for _, r := range requests {
		if r.Method == http.MethodGet {
			polls = append(polls, nil)
		}
		if len(polls) > 0 {
			polls[len(polls)-1] = append(polls[len(polls)-1], r)
		}
	}
	return polls[:max(len(polls)-1, 0)]
}

func TestReconcileFiftyPullRequests_UsesAtMostThreeRequestsPerPoll(t *testing.T) {
	fx, testForge := newFakeGitHubFixture(t)
	fx.setConfig("pickup.poll", `"100ms"`)
	fx.setConfig("merge.ci_grace", `"0s"`)
	pr := fx.runUntilPullRequest(`work`)
	testForge.ResetRequests()
	fx.runDrover(0, "pickup", "--dry-run")
	dryRunCount := len(testForge.Requests())
	fx.copyJob(pr, 49)
	testForge.ResetRequests()
	fx.runDrover(0, "pickup", "--dry-run")
	assertMaxRequests(t, testForge, dryRunCount, matchAnyRequest)
	testForge.ResetRequests()

	head := fx.resolveBranch(pr.Head)
	testForge.SetCheck(head, ciCheckName, forge.CheckPending, "")
	watch := fx.startDrover("watch")
	// waitForPoll returns the first matching poll since its last call.
	waitForPoll := func(matches func(poll []githubtest.Request) bool) (poll []githubtest.Request) {
		watch.waitUntil("watch made the expected poll", func() bool {
			polls := splitPolls(testForge.Requests())
			if index := slices.IndexFunc(polls, matches); index >= 0 {
				poll = polls[index]
			}
			return poll != nil
		})
		testForge.ResetRequests()
		return poll
	}
	isUnchanged := func(poll []githubtest.Request) bool { return poll[0].Status == http.StatusNotModified }
	assertReadsPullRequests := func(poll []githubtest.Request) {
		const expectedPoints = 14
		t.Helper()
		if index := slices.IndexFunc(poll, githubtest.MatchField("reviewThreads")); index < 0 || poll[index].Points != expectedPoints {
			t.Errorf("no request of %d points read all 50 pull requests: %+v", expectedPoints, poll)
		}
	}

	poll := waitForPoll(isUnchanged)
	assertRequestCounts(t, "CI pending", poll, 2, 0)
	assertReadsPullRequests(poll)

	// An untrusted user's comment is fetched like a writer's, but starts no job whose requests would also be counted.
	testForge.AddComment(forgetest.UntrustedUser, "1", "Any news?")
	poll = waitForPoll(func(poll []githubtest.Request) bool { return !isUnchanged(poll) })
	assertRequestCounts(t, "after a comment", poll, 3, 1)
	assertReadsPullRequests(poll)
	if !slices.ContainsFunc(poll, githubtest.MatchField("issue")) {
		t.Errorf("no request read the commented issue: %+v", poll)
	}
	assertRequestCounts(t, "CI pending, with a comment", waitForPoll(isUnchanged), 3, 0)

	testForge.SetCheck(head, ciCheckName, forge.CheckSuccess, "")
	waitForPoll(func(poll []githubtest.Request) bool { return len(poll) == 1 })
	assertRequestCounts(t, "quiet", waitForPoll(isUnchanged), 1, 0)
	watch.assertCleanShutdown()

	var status struct{ Jobs []jobStatus }
	fx.runDrover(0, "status", "--json").decodeJSON(&status)
	if inReview := slices.DeleteFunc(status.Jobs, func(j jobStatus) bool { return j.State != "in-review" }); len(inReview) != 50 {
		t.Errorf("%d jobs are in review, expected 50", len(inReview))
	}
}
