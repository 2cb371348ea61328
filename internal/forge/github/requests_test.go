package github_test

import (
	"fmt"
	"net/http"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/github/githubtest"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/testenv"
	"github.com/drover/drover/internal/tracker"
)

func countRequests(server *githubtest.Server, matches func(githubtest.Request) bool) (n int) {
	for _, r := range server.Requests() {
		if matches(r) {
			n++
		}
	}
	return n
}

func TestRequestCount_ThousandIssuesTakeTwelveRequests(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	server := githubtest.NewServer(t)
	server.AddIssues(1000, "ready")
	refs, logins := []board.Ref{}, []string{"writer"}
	for i := range 400 {
		refs = append(refs, board.Ref{Key: issue.FromNumber(801 + i)}, board.Ref{Repo: fmt.Sprint("other/r", i%7), Key: issue.FromNumber(i + 1)})
		logins = append(logins, fmt.Sprint("person", i))
	}
	f := server.NewClient()
	issues, err := f.ListOpenIssues(t.Context())
	requireNoError(t, err)
	assertEqual(t, "points of a page", server.Requests()[0].Points, 7)
	states, err := f.GetIssueStates(t.Context(), refs)
	requireNoError(t, err)
	writers, err := f.CheckWriteAccess(t.Context(), logins)
	requireNoError(t, err)
	assertEqual(t, "issues, states and logins", []int{len(issues), len(states), len(writers)}, []int{1000, 200, 401})
	assertEqual(t, "requests", len(server.Requests()), 12)
}

func TestRequestCount_LegacySchemaAddsOneRequestOnce(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	server := githubtest.NewServer(t, githubtest.WithLegacySchema())
	server.AddIssues(101)
	f := server.NewClient()
	for _, expected := range []int{3, 2} {
		server.ResetRequests()
		_, err := f.ListOpenIssues(t.Context())
		requireNoError(t, err)
		assertEqual(t, "requests", len(server.Requests()), expected)
	}
}

func TestRequestCount_OneRequestPerStep(t *testing.T) {
	t.Parallel()
	server := githubtest.NewServer(t)
	server.AddIssue(forgetest.Writer, "Cart", "", "ready")
	server.PushTopicBranch()
	ctx := t.Context()
	_, err := server.NewClient().EnsureLabels(ctx, []tracker.Label{{Name: "working", Color: "00ff00"}, {Name: "review", Color: "0000ff"}})
	requireNoError(t, err)
	f := server.NewClient()
	_, err = f.ListOpenIssues(ctx)
	requireNoError(t, err)

	server.ResetRequests()
	_, err = f.ListComments(ctx, "1")
	requireNoError(t, err)
	requireNoError(t, f.UpdateIssueLabels(ctx, "1", []string{"working"}, []string{"ready"}))
	_, err = f.FindPullRequest(ctx, "topic")
	assertError(t, err, forge.ErrNotFound, "topic")
	pr, err := f.CreatePullRequest(ctx, "topic", "main", newPullRequestContent(false))
	requireNoError(t, err)
	requireNoError(t, f.UpdateIssueLabels(ctx, "1", []string{"review"}, []string{"working"}))
	requireNoError(t, f.UpdatePullRequestLabels(ctx, pr.Number, []string{"review"}, nil))
	assertEqual(t, "requests and writes", []int{len(server.Requests()), countRequests(server, githubtest.IsWrite)}, []int{6, 4})
}

func TestGetRevision_SendsOneConditionalRequestWhenIdle(t *testing.T) {
	t.Parallel()
	server := githubtest.NewServer(t)
	server.AddIssues(20)
	f := newForge(t, server.Options())
	before, err := f.GetRevision(t.Context())
	requireNoError(t, err)
	server.ResetRequests()
	same, err := f.GetRevision(t.Context())
	requireNoError(t, err)
	assertEqual(t, "revision", same, before)
	assertEqual(t, "requests", server.Requests(), []githubtest.Request{
		{Method: "GET", Path: "/api/v3/repos/acme/shop/issues", Conditional: true, Status: http.StatusNotModified},
	})
	server.AddLabel("1", "ready")
	if current, err := f.GetRevision(t.Context()); err != nil || current == before {
		t.Errorf("after a change: %q, %v", current, err)
	}
}

func TestRequestCount_IssueOnProjectTakesSixWrites(t *testing.T) {
	t.Parallel()
	server := githubtest.NewServer(t, githubtest.WithProject())
	server.AddIssue(forgetest.Writer, "Cart", "", "ready")
	server.AddIssues(1, "working", "review")
	server.PushTopicBranch()
	f, ctx := newForge(t, server.Options()), t.Context()
	requireNoError(t, f.UpdateIssueLabels(ctx, "1", []string{"working"}, []string{"ready"}))
	requireNoError(t, f.MoveIssue(ctx, "1", tracker.ColumnInProgress))
	pr, err := f.CreatePullRequest(ctx, "topic", "main", newPullRequestContent(false))
	requireNoError(t, err)
	requireNoError(t, f.UpdateIssueLabels(ctx, "1", []string{"review"}, []string{"working"}))
	requireNoError(t, f.MoveIssue(ctx, "1", tracker.ColumnInReview))
	requireNoError(t, f.UpdatePullRequestLabels(ctx, pr.Number, []string{"review"}, nil))
	assertEqual(t, "column and writes", []any{server.Column(1), countRequests(server, githubtest.IsWrite)}, []any{"In Review", 6})
}

func TestUpdateIssueLabels_CreatesAndCachesMissingLabelsOnce(t *testing.T) {
	t.Parallel()
	server := githubtest.NewServer(t)
	server.AddIssues(8, "ready")
	f, ctx := server.NewClient(), t.Context()
	requireNoError(t, extractError(f.ListOpenIssues(ctx)))
	server.ResetRequests()
	var jobs errgroup.Group
	for number := 1; number <= 7; number++ {
		jobs.Go(func() error {
			return f.UpdateIssueLabels(ctx, issue.FromNumber(number), []string{"working"}, []string{"ready", "review"})
		})
	}
	requireNoError(t, jobs.Wait())
	assertEqual(t, "a read, a creation and a write each", len(server.Requests()), 9)

	server.AddLabel("8", "Review")
	requireNoError(t, f.UpdateIssueLabels(ctx, "8", []string{"working"}, []string{"ready", "review"}))
	issue, err := f.GetIssue(ctx, "8")
	requireNoError(t, err)
	assertEqual(t, "after a user created one of them", issue.Labels, []string{"working"})
}

func TestPullRequests_AreReadInBatches(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	server := githubtest.NewServer(t)
	var numbers []int
	for range 250 {
		numbers = append(numbers, server.AddForkPullRequest("topic", ""))
	}
	f := newForge(t, server.Options())
	pullRequests, err := f.ListOpenPullRequests(t.Context())
	requireNoError(t, err)
	assertEqual(t, "open ones, and requests", []int{len(pullRequests), len(server.Requests())}, []int{250, 10})

	server.ResetRequests()
	statuses, err := f.GetPullRequestStatuses(t.Context(), numbers[:50])
	requireNoError(t, err)
	assertEqual(t, "statuses, requests and points", []int{len(statuses), len(server.Requests()), server.Requests()[0].Points}, []int{50, 1, 14})

	server.InjectFault(githubtest.Fault{Kind: githubtest.Timeout200, Nth: 2})
	statuses, err = f.GetPullRequestStatuses(t.Context(), numbers)
	requireNoError(t, err)
	assertEqual(t, "statuses after a timeout", len(statuses), 250)
	server.InjectFault(githubtest.Fault{Kind: githubtest.PartialResult})
	assertError(t, extractError(f.GetPullRequestStatuses(t.Context(), numbers)), forge.ErrUnavailable, "")
}
