package github_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/github"
	"github.com/drover/drover/internal/forge/github/githubtest"
)

func TestAccessDenied_ErrorNamesFix(t *testing.T) {
	t.Parallel()
	server := githubtest.NewServer(t)
	for substring, invalidate := range map[string]func(*github.Options){
		"no token was found":          func(o *github.Options) { o.Token = " \n" },
		"set GH_TOKEN":                func(o *github.Options) { o.Token = "expired-token" },
		"has no repository acme/shoe": func(o *github.Options) { o.Repo = "acme/shoe" },
	} {
		o := server.Options()
		invalidate(&o)
		f, ctx := newForge(t, o), t.Context()
		for _, err := range []error{
			extractError(f.CheckAccess(ctx)), extractError(f.ListOpenIssues(ctx)), extractError(f.GetIssue(ctx, "1")), extractError(f.GetRevision(ctx)),
			extractError(f.GetIssueStates(ctx, []board.Ref{{Key: "1"}})), extractError(f.FindPullRequest(ctx, "topic")), f.CreateComment(ctx, "1", newText("Hello")),
		} {
			assertError(t, err, forge.ErrDenied, substring)
		}
	}
}

func TestCheckAccess_NamesMissingScopeOrRole(t *testing.T) {
	t.Parallel()
	server := githubtest.NewServer(t, githubtest.WithScopes("public_repo", "repo:status"))
	assertError(t, extractError(server.NewClient().CheckAccess(t.Context())), forge.ErrDenied, "lacks the repo scope")

	server = githubtest.NewServer(t, githubtest.WithPermission("TRIAGE"))
	server.AddIssues(1)
	f := server.NewClient()
	assertError(t, extractError(f.CheckAccess(t.Context())), forge.ErrDenied, "Write role")
	assertError(t, extractError(f.CheckWriteAccess(t.Context(), []string{"writer"})), forge.ErrDenied, "push access")
	assertError(t, f.CloseIssue(t.Context(), "1"), forge.ErrDenied, "write access")
}

func TestCheckWriteAccess_TrustsOwnAppExceptActions(t *testing.T) {
	t.Parallel()
	o := githubtest.NewServer(t).Options()
	for app, trusted := range map[string]bool{"herder": true, "github-actions": false} {
		o.Token = githubtest.AppTokenPrefix + app
		f := newForge(t, o)
		writers, err := f.CheckWriteAccess(t.Context(), []string{app + "[bot]", "other[bot]"})
		requireNoError(t, err)
		assertEqual(t, "writers", writers, map[string]bool{app + "[bot]": trusted, "other[bot]": false})
		warning, err := f.CheckSetup(t.Context())
		requireNoError(t, err)
		assertEqual(t, "warned of "+app, strings.Contains(warning, "start no CI"), !trusted)
	}
}

// urlRecorder is an http.RoundTripper that records request URLs without sending the requests.
type urlRecorder []string

func (a *urlRecorder) RoundTrip(req *http.Request) (*http.Response, error) {
	*a = append(*a, req.URL.Scheme+"://"+req.URL.Host+req.URL.Path)
	return nil, errors.New("not sent")
}

func TestNew_DerivesAPIURLs(t *testing.T) {
	for server, expected := range map[string][3]string{
		"":                             {"https://github.com", "https://api.github.com", "https://api.github.com"},
		"https://WWW.GitHub.com/":      {"https://github.com", "https://api.github.com", "https://api.github.com"},
		"http://ghe.invalid":           {"http://ghe.invalid", "http://ghe.invalid/api", "http://ghe.invalid/api/v3"},
		"https://acme.ghe.com":         {"https://acme.ghe.com", "https://api.acme.ghe.com", "https://api.acme.ghe.com"},
		"https://git.example.com:8443": {"https://git.example.com:8443", "https://git.example.com:8443/api", "https://git.example.com:8443/api/v3"},
	} {
		var requestedURLs urlRecorder
		f := newForge(t, github.Options{URL: server, Repo: "a/b", Token: "made-up", Client: &http.Client{Transport: &requestedURLs}})
		assertEqual(t, "the server's URL", f.Info().URL, expected[0]+"/a/b")
		assertError(t, extractError(f.CheckAccess(t.Context())), nil, "not sent")
		assertError(t, extractError(f.GetRevision(t.Context())), nil, "not sent")
		assertEqual(t, "API addresses", requestedURLs, urlRecorder{expected[1] + "/graphql", expected[2] + "/repos/a/b/issues"})
	}
}

func TestNew_RejectsInvalidOptions(t *testing.T) {
	for substring, o := range map[string]github.Options{
		"only the server's URL": {URL: "https://github.com/a/b", Repo: "a/b"},
		"the server's URL":      {URL: "github.com", Repo: "a/b"},
		"with no login":         {URL: "https://me:hunter2@github.com", Repo: "a/b"},
		"owner/name":            {Repo: "a/b/c"},
		`"../b"`:                {Repo: "../b"},
		"forge.project":         {Repo: "a/b", Project: -1},
	} {
		_, err := github.New(o)
		assertError(t, err, nil, substring)
		if err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%v shows the password", err)
		}
	}
}

func TestFindToken_FollowsPrecedence(t *testing.T) {
	// go-gh reads its config directory once per process, so all cases share one directory.
	config := t.TempDir()
	requireNoError(t, os.WriteFile(filepath.Join(config, "hosts.yml"), []byte("known.example.com:\n  oauth_token: stored\n"), 0o600))
	t.Setenv("GH_CONFIG_DIR", config)
	t.Setenv("GH_PATH", filepath.Join(config, "no-gh"))
	for _, name := range []string{"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"} {
		t.Setenv(name, "")
	}
	tokens := func() []string {
		return []string{github.FindToken(""), github.FindToken("https://known.example.com"), github.FindToken("https://new.example.com")}
	}
	assertEqual(t, "with gh's login alone", tokens(), []string{"", "stored", ""})
	t.Setenv("GH_TOKEN", "general\r\n")
	assertEqual(t, "with GH_TOKEN", tokens(), []string{"general", "stored", "general"})
	t.Setenv("GH_ENTERPRISE_TOKEN", "enterprise")
	assertEqual(t, "with both", tokens(), []string{"general", "enterprise", "enterprise"})
}
