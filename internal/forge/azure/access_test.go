package azure_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/azure"
	"github.com/drover/drover/internal/forge/azure/azuretest"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/httpclient"
	"github.com/drover/drover/internal/tracker"
)

func assertError(t *testing.T, err, kind error, substring string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), substring) || strings.Contains(err.Error(), "made-up") || strings.Contains(err.Error(), "DOCTYPE") {
		t.Errorf("got %v, expected %v with %q and no token", err, kind, substring)
	}
}

func TestNew_RejectsInvalidOptions(t *testing.T) {
	for substring, o := range map[string]azure.Options{
		"with no login":      {URL: "https://me:made-up@dev.azure.com/acme", Repo: "a/b", Token: "t"},
		"project/repository": {URL: "https://dev.azure.com/acme", Repo: "acme/a/b", Token: "t"},
		"is empty or":        {URL: "https://dev.azure.com/acme", Repo: "a/b", Token: " \n"},
	} {
		_, err := azure.New(o)
		assertError(t, err, nil, substring)
	}
}

func TestAccess_DeniedErrorIncludesRemedy(t *testing.T) {
	for name, c := range map[string]struct {
		server      azuretest.Option
		token, repo string
		substring   string
	}{
		"a 401":             {azuretest.WithSignIn(0), "made-up-wrong", azuretest.Repo, "_usersSettings/tokens"},
		"the sign-in page":  {azuretest.WithSignIn(azuretest.SignInPage), "made-up-wrong", azuretest.Repo, "sign-in page"},
		"a redirect to it":  {azuretest.WithSignIn(azuretest.SignInRedirect), "made-up-wrong", azuretest.Repo, "sign-in page"},
		"a read-only token": {azuretest.WithReadOnlyToken(), azuretest.Token, azuretest.Repo, "Work Items (read and write)"},
		"another project":   {azuretest.WithSignIn(0), azuretest.Token, "Other/shop", "check forge.url, forge.repo"},
	} {
		t.Run(name, func(t *testing.T) {
			server := azuretest.NewServer(t, c.server)
			o, n := server.Options(), server.AddIssue(writer, "Cart", "")
			o.Token, o.Repo = c.token, c.repo
			f, err := azure.New(o)
			requireNoError(t, err)
			_, err = f.CheckAccess(t.Context())
			assertError(t, err, forge.ErrDenied, c.substring)
			if c.token != azuretest.Token {
				_, err = f.ListOpenIssues(t.Context())
				assertError(t, err, forge.ErrNoAccess, "AZURE_DEVOPS_PAT")
				assertError(t, err, forge.ErrNoAccess, "_usersSettings/tokens")
			}
			assertError(t, f.CreateComment(t.Context(), n, filter.SanitizeBody("Hello")), forge.ErrDenied, c.substring)
		})
	}
}

func TestListOpenIssues_FailsOnUnexpectedResponse(t *testing.T) {
	for _, c := range []struct {
		status    int
		body      string
		kind      error
		substring string
	}{
		{http.StatusOK, "<html>Welcome</html>", nil, "check forge.url"},
		{http.StatusOK, "{}", nil, "check forge.url"},
		{http.StatusServiceUnavailable, `{"message": "made-up is busy"}`, forge.ErrUnavailable, "[token] is busy"},
		{http.StatusBadRequest, `{"typeKey": "VssVersionOutOfRangeException"}`, nil, "Server 2022"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		t.Cleanup(server.Close)
		f, err := azure.New(azure.Options{URL: server.URL, Repo: "a/b", Token: "made-up", Client: httpclient.NewClient(httpclient.Options{Backoff: time.Millisecond})})
		requireNoError(t, err)
		_, err = f.ListOpenIssues(t.Context())
		assertError(t, err, c.kind, c.substring)
	}
}

func TestWriters_RequirePushWithinThirtyDays(t *testing.T) {
	const day = 24 * time.Hour
	for name, c := range map[string]struct {
		ref    string
		ago    time.Duration
		writes bool
	}{
		"recent":              {"refs/heads/topic", 29 * day, true},
		"too old":             {"refs/heads/topic", 31 * day, false},
		"only a pull request": {"refs/pull/7/merge", day, false},
	} {
		t.Run(name, func(t *testing.T) {
			server := azuretest.NewServer(t)
			server.RecordPushes(untrustedUser, c.ref, c.ago, 1)
			server.RecordPushes("busy", "refs/heads/main", 0, 1200)
			f := server.NewClient()
			authors := []string{mustGetIssue(t, f, server.AddIssue(writer, "A", "")).Author, mustGetIssue(t, f, server.AddIssue(untrustedUser, "B", "")).Author}
			actual, err := f.CheckWriteAccess(t.Context(), append(authors, "busy", "drover", "nobody"))
			requireNoError(t, err)
			assertEqual(t, "writers", actual, map[string]bool{string(writer): true, string(untrustedUser): c.writes, "busy": true, "drover": true, "nobody": false})
		})
	}
}

func TestWriters_AvoidRequestPerNonPusher(t *testing.T) {
	server := azuretest.NewServer(t)
	server.RecordPushes("busy", "refs/heads/main", time.Hour, 1200)
	f := server.NewClient()
	var logins []string
	for i := range 30 {
		logins = append(logins, mustGetIssue(t, f, server.AddIssue(forgetest.User(fmt.Sprint("tester", i)), "A", "")).Author)
	}
	assertWriters := func(expectedRequests int, expectedWriter bool) {
		t.Helper()
		before := len(server.Requests())
		actual, err := f.CheckWriteAccess(t.Context(), logins)
		requireNoError(t, err)
		assertEqual(t, "requests, and writers", []any{len(server.Requests()) - before, actual["tester0"], actual["tester1"]}, []any{expectedRequests, expectedWriter, false})
	}
	server.RecordPushes("busy", "refs/heads/main", 0, 1)
	assertWriters(5, false)
	server.RecordPushes("tester0", "refs/heads/topic", 0, 1)
	assertWriters(2, true)
}

func TestTags_AreCreatedOnFirstUseWithoutTaggingAPI(t *testing.T) {
	server := azuretest.NewServer(t, azuretest.WithoutTagging())
	f, n := server.NewClient(), server.AddIssue(writer, "Cart", "")
	created, err := f.EnsureLabels(t.Context(), []tracker.Label{{Name: "in-review"}})
	requireNoError(t, err)
	requireNoError(t, f.UpdateIssueLabels(t.Context(), n, []string{"in-review"}, nil))
	assertEqual(t, "created labels and issue labels", [][]string{created, mustGetIssue(t, f, n).Labels}, [][]string{nil, {"in-review"}})
}

func TestCheckSetup_WarnsOfMissingBuildScope(t *testing.T) {
	warning, err := azuretest.NewServer(t, azuretest.WithoutBuildScope()).NewClient().(forge.SetupChecker).CheckSetup(t.Context())
	if err != nil || !strings.Contains(warning, "Build (read and execute)") {
		t.Errorf("got %q, %v, expected a warning that names the Build scope", warning, err)
	}
}
