package github_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/github"
	"github.com/drover/drover/internal/forge/github/githubtest"
)

func TestApp_ReusesTokenUntilItIsRejected(t *testing.T) {
	t.Parallel()
	server := githubtest.NewServer(t, githubtest.WithApp())
	server.AddIssues(1)
	f, ctx := newForge(t, server.Options()), t.Context()
	login, err := f.CheckAccess(ctx)
	requireNoError(t, err)
	writers, err := f.CheckWriteAccess(ctx, []string{login})
	requireNoError(t, err)
	assertEqual(t, "writers", writers, map[string]bool{githubtest.AppLogin: true})
	requireNoError(t, extractError(f.ListOpenIssues(ctx)))
	assertEqual(t, "tokens", server.CountTokens(), 1)

	server.ExpireTokens()
	requireNoError(t, f.CreateComment(ctx, "1", newText("Hello")))
	comments, err := f.ListComments(ctx, "1")
	requireNoError(t, err)
	assertEqual(t, "comments, issued tokens and redacted tokens", []int{len(comments), server.CountTokens(), len(f.ListTokens())}, []int{1, 2, 2})
}

func TestApp_RenewsTokenBeforeItExpires(t *testing.T) {
	t.Parallel()
	server := githubtest.NewServer(t, githubtest.WithApp())
	server.SetTokenLifetime(9 * time.Minute)
	f := newForge(t, server.Options())
	getToken := func() string {
		token, err := f.GetToken(t.Context(), "")
		requireNoError(t, err)
		return strings.TrimPrefix(token, githubtest.InstallationTokenPrefix)
	}
	assertEqual(t, "tokens", []string{getToken(), getToken()}, []string{"0", "1"})
	server.InjectFault(githubtest.Fault{Kind: githubtest.BadGateway, Times: -1})
	assertEqual(t, "token while the renewal fails", getToken(), "1")
}

func TestApp_LoginErrorsNameCauseAndFix(t *testing.T) {
	t.Parallel()
	server := githubtest.NewServer(t, githubtest.WithApp())
	malformedKey := filepath.Join(t.TempDir(), "key.pem")
	requireNoError(t, os.WriteFile(malformedKey, []byte("a client secret"), 0o600))
	valid := server.Options().App
	for _, c := range []struct {
		app      github.App
		state    githubtest.InstallationState
		expected string
	}{
		{github.App{ID: valid.ID, PrivateKeyFile: malformedKey + ".missing"}, githubtest.Installed, "cannot read forge.private_key_file"},
		{github.App{ID: valid.ID, PrivateKeyFile: malformedKey}, githubtest.Installed, "contains no RSA private key"},
		{github.App{ID: 1, PrivateKeyFile: valid.PrivateKeyFile}, githubtest.Installed, "check forge.app_id"},
		{valid, githubtest.NotInstalled, "is not installed on acme/shop"},
		{valid, githubtest.Suspended, "has been suspended"},
	} {
		server.SetInstallation(c.state)
		options := server.Options()
		options.App = c.app
		f := newForge(t, options)
		assertError(t, extractError(f.CheckAccess(t.Context())), forge.ErrNoAccess, c.expected)
		// Rerun ignores a 403 or 404 of its own request, but not of the login.
		assertError(t, extractError(f.RerunCheck(t.Context(), forge.Check{RunID: "job 1 CR_1 0", RerunGroup: "1"})), forge.ErrNoAccess, c.expected)
	}
}

func TestCheckAccess_NamesMissingAppPermissions(t *testing.T) {
	t.Parallel()
	server := githubtest.NewServer(t, githubtest.WithApp("issues", "contents"))
	assertError(t, extractError(server.NewClient().CheckAccess(t.Context())), forge.ErrDenied, `lacks "Contents: write", "Issues: write": add that in the App's settings`)
}

func TestCheckSetup_DescribesLimitsOfLogin(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		option          githubtest.Option
		token, expected string
	}{
		{githubtest.WithApp(), "", ""},
		{githubtest.WithApp("checks", "actions"), "", `lacks "Checks: read", "Actions: write"`},
		{githubtest.WithScopes("repo"), githubtest.AppTokenPrefix + "herder", "expires within an hour"},
		{githubtest.WithFineGrainedToken(), githubtest.FineGrainedToken, "one combined state"},
		{githubtest.WithFineGrainedToken("actions"), githubtest.FineGrainedToken, "Actions: read and write"},
	} {
		options := githubtest.NewServer(t, c.option).Options()
		options.Token = c.token
		warning, err := newForge(t, options).CheckSetup(t.Context())
		requireNoError(t, err)
		if !strings.Contains(warning, c.expected) || c.expected == "" && warning != "" {
			t.Errorf("got the warning %q, expected %q", warning, c.expected)
		}
	}
}
