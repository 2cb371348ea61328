package github_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/github"
	"github.com/drover/drover/internal/forge/github/githubtest"
	"github.com/drover/drover/internal/testenv"
)

var rateLimitFaults = map[string]githubtest.FaultKind{
	"403": githubtest.RateLimit403, "429": githubtest.RateLimit429, "200": githubtest.RateLimit200,
}

var faults = map[string]githubtest.FaultKind{
	"limit 403": githubtest.RateLimit403, "limit 429": githubtest.RateLimit429, "limit 200": githubtest.RateLimit200,
	"502": githubtest.BadGateway, "time-out": githubtest.Timeout200, "lost response": githubtest.AppliedThen502,
	"partial": githubtest.PartialResult, "empty": githubtest.Empty200,
}

func TestPagination_NeverReturnsPartialResults(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	for name, kind := range faults {
		t.Run(name, func(t *testing.T) {
			server := githubtest.NewServer(t)
			server.AddIssues(160, "ready")
			complete, err := server.NewClient().ListOpenIssues(t.Context())
			requireNoError(t, err)

			server.InjectFault(githubtest.Fault{Kind: kind, Nth: 2})
			issues, err := server.NewClient().ListOpenIssues(t.Context())
			if kind == githubtest.PartialResult {
				assertError(t, err, forge.ErrUnavailable, "")
			} else {
				requireNoError(t, err)
				assertEqual(t, "after a transient fault", issues, complete)
			}

			server.InjectFault(githubtest.Fault{Kind: kind, Nth: 2, Times: -1})
			issues, err = server.NewClient().ListOpenIssues(t.Context())
			assertError(t, err, forge.ErrUnavailable, "")
			assertEqual(t, "after a persistent fault", issues, nil)
		})
	}
}

func TestPersistentFault_FailsEveryRead(t *testing.T) {
	t.Parallel()
	for name, kind := range faults {
		t.Run(name, func(t *testing.T) {
			server := githubtest.NewServer(t)
			server.AddIssues(1)
			server.InjectFault(githubtest.Fault{Kind: kind, Times: -1})
			f, ctx := server.NewClient(), t.Context()
			for _, err := range []error{
				extractError(f.GetIssue(ctx, "1")), extractError(f.ListComments(ctx, "1")), extractError(f.FindPullRequest(ctx, "topic")), extractError(f.ListLabels(ctx)),
				extractError(f.GetIssueStates(ctx, []board.Ref{{Key: "1"}})), extractError(f.CheckWriteAccess(ctx, []string{"writer"})), extractError(f.CheckAccess(ctx)),
			} {
				assertError(t, err, forge.ErrUnavailable, "")
			}
		})
	}
}

func extractError[T any](_ T, err error) error { return err }

func TestTimeout_ReducesPageSize(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	server := githubtest.NewServer(t)
	server.AddIssues(100)
	server.InjectFault(githubtest.Fault{Kind: githubtest.BadGateway, Times: 2})
	f := server.NewClient()
	issues, err := f.ListOpenIssues(t.Context())
	requireNoError(t, err)
	assertEqual(t, "issues, and two failures with four pages", []int{len(issues), len(server.Requests())}, []int{100, 6})

	server.ResetRequests()
	requireNoError(t, extractError(f.ListOpenIssues(t.Context())))
	assertEqual(t, "requests of the next listing, at the reduced size", len(server.Requests()), 4)

	var refs []board.Ref
	for _, issue := range issues[:99] {
		refs = append(refs, board.Ref{Key: issue.Key})
	}
	server.ResetRequests()
	server.InjectFault(githubtest.Fault{Kind: githubtest.Timeout200})
	states, err := server.NewClient().GetIssueStates(t.Context(), refs)
	requireNoError(t, err)
	assertEqual(t, "states, and a failure with three batches", []int{len(states), len(server.Requests())}, []int{99, 4})
}

func TestRateLimit_ErrorIncludesResetTime(t *testing.T) {
	t.Parallel()
	for name, kind := range rateLimitFaults {
		t.Run(name, func(t *testing.T) {
			server := githubtest.NewServer(t)
			server.InjectFault(githubtest.Fault{Kind: kind, Wait: time.Hour})
			f := server.NewClient()
			for range 2 {
				assertError(t, extractError(f.ListOpenIssues(t.Context())), forge.ErrUnavailable, "rate limited until")
			}
			assertEqual(t, "requests", len(server.Requests()), 1)
		})
	}
}

func TestFailedWrite_IsNotRetried(t *testing.T) {
	t.Parallel()
	for name, kind := range faults {
		t.Run(name, func(t *testing.T) {
			server := githubtest.NewServer(t)
			server.AddIssues(1, "ready")
			server.PushTopicBranch()
			server.InjectFault(githubtest.Fault{Kind: kind, Match: githubtest.IsWrite, Times: -1})
			f, ctx := server.NewClient(), t.Context()
			assertError(t, f.CreateComment(ctx, "1", newText("Hello")), forge.ErrUnavailable, "")
			assertError(t, f.UpdateIssueLabels(ctx, "1", nil, []string{"ready"}), forge.ErrUnavailable, "")
			assertError(t, extractError(f.CreatePullRequest(ctx, "topic", "main", newPullRequestContent(true))), forge.ErrUnavailable, "")
			assertEqual(t, "writes", countRequests(server, githubtest.IsWrite), 3)

			applied := 0
			if kind == githubtest.AppliedThen502 || kind == githubtest.PartialResult {
				applied = 1
			}
			comments, err := f.ListComments(ctx, "1")
			requireNoError(t, err)
			assertEqual(t, "comments and pull requests", []int{len(comments), len(server.ListPullRequests())}, []int{applied, applied})
		})
	}
}

// stubTransport is an in-memory github.com on which every comment succeeds.
type stubTransport struct{}

func (stubTransport) RoundTrip(*http.Request) (*http.Response, error) {
	const responseBody = `{"data": {"repository": {"one": {"id": "I_1"}}, "addComment": {}}}`
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(responseBody))}, nil
}

func TestWrites_AreThrottledOnlyOnGitHubCom(t *testing.T) {
	hello := newText("Hello")
	for server, expected := range map[string]time.Duration{"https://github.com": 2 * time.Second, "https://ghe.invalid": 0} {
		synctest.Test(t, func(t *testing.T) {
			f := newForge(t, github.Options{URL: server, Repo: "a/b", Token: "made-up", Client: &http.Client{Transport: stubTransport{}}})
			start := time.Now()
			for range 3 {
				requireNoError(t, f.CreateComment(t.Context(), "1", hello))
			}
			assertEqual(t, server, time.Since(start), expected)
		})
	}
}
