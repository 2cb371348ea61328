package app

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/engine"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/sanitize"
)

func newStaticHandler(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

var proxyHandlers = map[string]http.HandlerFunc{
	"plain 404":            http.NotFound,
	"empty 401":            newStaticHandler(http.StatusUnauthorized, ""),
	"JSON 401":             newStaticHandler(http.StatusUnauthorized, `{"message": "Unauthorized"}`),
	"HTML 403":             newStaticHandler(http.StatusForbidden, "<html>Forbidden</html>"),
	"one-line login page":  newStaticHandler(http.StatusOK, "<html>Log in</html>"),
	"multiline login page": newStaticHandler(http.StatusOK, "<html>\nLog in\n</html>\n"),
	"redirect to a login page": func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path != "/sso" {
			w.Header().Set("Location", "/sso")
			w.WriteHeader(http.StatusFound)
		}
		fmt.Fprint(w, "<html>Log in</html>")
	},
}

func TestNewForge_TreatsProxyResponsesAsTransient(t *testing.T) {
	for _, variable := range []string{"GH_ENTERPRISE_TOKEN", "GITLAB_TOKEN", "GITEA_TOKEN", "AZURE_DEVOPS_PAT"} {
		t.Setenv(variable, "made-up")
	}
	for name, handler := range proxyHandlers {
		proxy := httptest.NewServer(handler)
		t.Cleanup(proxy.Close)
		for _, kind := range []string{config.ForgeGitHub, config.ForgeGitLab, config.ForgeGitea, config.ForgeAzure} {
			settings := Settings{StateDir: t.TempDir()}
			settings.Config.Forge = config.Forge{Kind: kind, URL: proxy.URL, Repo: "acme/shop"}
			client, err := newForge(t.Context(), settings, func(event.Event) {})
			if err != nil {
				t.Fatal(err)
			}
			_, issueErr := client.GetIssue(t.Context(), "1")
			_, statusesErr := client.GetPullRequestStatuses(t.Context(), []int{2})
			_, openErr := client.CreateIssue(t.Context(), sanitize.NewMarker("title"), sanitize.NewMarker("body"), nil)
			for operation, actual := range map[string]error{"Issue": issueErr, "Standings": statusesErr, "OpenIssue": openErr} {
				if !engine.IsTransient(actual) || errors.Is(actual, forge.ErrNotFound) {
					t.Errorf("%s on %s with %s: expected a transient error, actual %v", operation, kind, name, actual)
				}
			}
		}
	}
}

func TestFetch_TreatsProxyRepliesAsUnreachable(t *testing.T) {
	for name, handler := range proxyHandlers {
		proxy := httptest.NewServer(handler)
		t.Cleanup(proxy.Close)
		mirror, err := git.OpenMirror(t.Context(), t.TempDir()+"/mirror.git", git.Checkout{Origin: proxy.URL + "/acme/shop.git"}, git.Credentials{})
		if err != nil {
			t.Fatal(err)
		}
		if refs, actual := mirror.Fetch(t.Context()); !errors.Is(actual, git.ErrUnreachable) {
			t.Errorf("%s: expected ErrUnreachable, actual refs %v and error %v", name, refs, actual)
		}
	}
}
