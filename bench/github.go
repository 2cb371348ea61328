package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/drover/drover/internal/forge/github/githubtest"
)

const noGitHubMessage = "not run: set DROVER_TEST_OCTOKIT, which the fake GitHub needs"

func hasFakeGitHub() bool { return os.Getenv("DROVER_TEST_OCTOKIT") != "" }

// proxiedGitHub is the fake GitHub server behind a proxy that counts and delays every request, including git's.
type proxiedGitHub struct {
	*githubtest.Server
	url          string
	delay        atomic.Int64
	requestCount atomic.Int64
}

func (s *proxiedGitHub) Config() string { return strings.ReplaceAll(s.Server.Config(), s.URL(), s.url) }

func (b *bench) newGitHubFixture() (*fixture, *proxiedGitHub) {
	testForge := &proxiedGitHub{Server: githubtest.NewServer(b)}
	target, err := url.Parse(testForge.URL())
	b.requireNoError(err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	testForge.url = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		testForge.requestCount.Add(1)
		time.Sleep(time.Duration(testForge.delay.Load()))
		proxy.ServeHTTP(w, r)
	})).URL
	testForge.RunGit("remote", "set-url", "origin", testForge.url+"/"+githubtest.Repo+".git")
	return b.newFixture(testForge, b.createSmallTree()), testForge
}

// benchAPIRequests lists the API requests that a cycle makes for one issue, after an earlier cycle has created the
// labels. Issue listings, and any other request that `board` also makes, count as shared reads.
func benchAPIRequests(b *bench) {
	if !hasFakeGitHub() {
		printMetric("drover", noGitHubMessage)
		return
	}
	w, testForge := b.newGitHubFixture()
	w.runPickup(1)
	testForge.MergePullRequest(testForge.ListPullRequests()[0].Number)
	w.runUntilPullRequests(0, "pickup") // finalizes the first job, so that nothing is left to reconcile
	w.addSimpleIssue()
	testForge.ResetRequests()
	w.startDrover("board").assertExitCode(0)
	shared := testForge.Requests()
	testForge.ResetRequests()
	testForge.requestCount.Store(0)
	w.runUntilPullRequests(1, "pickup")

	all, issueRequestCount := testForge.Requests(), 0
	for _, r := range all {
		category := "board"
		// A cycle reads the board again after checking the base branch, and when a job ends.
		if !isIssueListRequest(r) && !slices.ContainsFunc(shared, func(s githubtest.Request) bool { return reflect.DeepEqual(s, r) }) {
			category = "issue"
			issueRequestCount++
		}
		fmt.Printf("  %s  %d %-5s %s %.90s\n", category, r.Status, r.Method, r.Path, strings.Join(r.Fields, " "))
	}
	b.reportAtMost("API requests for the issue", "%.0f", float64(issueRequestCount), 9)
	printMetric("reads of the board, which all issues share", "%d", len(all)-issueRequestCount)
	printMetric("git's requests, which are not the API's", "%d", int(testForge.requestCount.Load())-len(all))
}

func isIssueListRequest(r githubtest.Request) bool {
	return !r.Write && (slices.Contains(r.Fields, "issues") || strings.HasSuffix(r.Path, "/issues"))
}
