package gitea_test

import (
	"errors"
	"flag"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/gitea"
	"github.com/drover/drover/internal/forge/gitea/giteatest"
	"github.com/drover/drover/internal/httpclient"
	"github.com/drover/drover/internal/sanitize"
)

func TestMain(m *testing.M) {
	defer giteatest.StopSharedServer()
	// Many tests wait for Gitea's queues or for the next second. A -parallel flag overrides this default.
	if err := flag.Set("test.parallel", "4"); err != nil {
		panic(err)
	}
	m.Run()
}

func TestConformance(t *testing.T) {
	t.Parallel()
	forgetest.Run(t, giteatest.NewRepository)
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertError(t *testing.T, err, kind error, substring string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), substring) {
		t.Errorf("got %v, expected %q and %q", err, kind, substring)
	}
}

// repoFixture is a test repository with access to Gitea-specific APIs.
type repoFixture struct {
	forgetest.TestForge
	t      *testing.T
	server *giteatest.Server
	name   string
}

func newRepoFixture(t *testing.T) repoFixture {
	t.Parallel()
	return newSerialRepoFixture(t)
}

// newSerialRepoFixture is for a test that modifies the organization, which makes Gitea recompute every user's access.
func newSerialRepoFixture(t *testing.T) repoFixture {
	site := giteatest.NewRepository(t)
	return repoFixture{site, t, giteatest.SharedServer(t), path.Base(site.NewClient().Info().Repo)}
}

// newForgeWith returns a Forge whose default options are modified by change.
func (r repoFixture) newForgeWith(change func(*gitea.Options)) *gitea.Forge {
	o := gitea.Options{
		URL: r.server.URL(), Repo: r.NewClient().Info().Repo, Token: r.server.Token(giteatest.Bot),
		Client: httpclient.NewClient(httpclient.Options{Backoff: time.Millisecond, MaxWait: time.Millisecond, Base: r.server, Timeout: time.Hour}),
	}
	change(&o)
	f, err := gitea.New(o)
	requireNoError(r.t, err)
	return f
}

// newProxiedForge returns a Forge that connects through a proxy under a sub-path. The proxy forwards the requests that
// intercept does not handle.
func (r repoFixture) newProxiedForge(intercept func(http.ResponseWriter, *http.Request) (handled bool)) *gitea.Forge {
	return r.newForgeWith(func(o *gitea.Options) { o.URL = r.startProxy(intercept) })
}

func (r repoFixture) startProxy(intercept func(http.ResponseWriter, *http.Request) (handled bool)) (address string) {
	target, err := url.Parse(r.server.URL())
	requireNoError(r.t, err)
	reverseProxy := httputil.NewSingleHostReverseProxy(target)
	reverseProxy.Transport = r.server
	proxy := httptest.NewServer(http.StripPrefix("/git", http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if !intercept(w, req) {
			reverseProxy.ServeHTTP(w, req)
		}
	})))
	r.t.Cleanup(proxy.Close)
	return proxy.URL + "/git/"
}

func (r repoFixture) editSettings(option sdk.EditRepoOption) {
	_, _, err := r.server.AdminClient().EditRepo(giteatest.Organization, r.name, option)
	requireNoError(r.t, err)
}

func TestNew_RejectsInvalidOptions(t *testing.T) {
	for expected, o := range map[string]gitea.Options{
		"forge.url":   {URL: "git.example.invalid", Repo: "a/b", Token: "t"},
		"no login":    {URL: "https://me:hunter2@git.example.invalid", Repo: "a/b", Token: "t"},
		"forge.repo":  {URL: "https://git.example.invalid", Repo: "a/..", Token: "t"},
		"GITEA_TOKEN": {URL: "https://git.example.invalid", Repo: "a/b"},
	} {
		_, err := gitea.New(o)
		if err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "hunter2") || errors.Is(err, forge.ErrDenied) != (o.Token == "") {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

func TestInvalidTokenOrRepository_ReturnsErrDenied(t *testing.T) {
	r := newRepoFixture(t)
	for expected, f := range map[string]*gitea.Forge{
		"rejected GITEA_TOKEN":    r.newForgeWith(func(o *gitea.Options) { o.Token = strings.Repeat("0", 40) }),
		"no repository acme/none": r.newForgeWith(func(o *gitea.Options) { o.Repo = "acme/none" }),
	} {
		ctx := t.Context()
		for _, err := range []error{
			discardValue(f.CheckAccess(ctx)), discardValue(f.ListOpenIssues(ctx)), discardValue(f.GetIssue(ctx, "1")), discardValue(f.ListLabels(ctx)), discardValue(f.CheckWriteAccess(ctx, nil)),
			discardValue(f.GetIssueStates(ctx, []board.Ref{{Key: "1"}})), discardValue(f.FindPullRequest(ctx, "a")), discardValue(f.CreatePullRequest(ctx, "a", "b", forge.PullRequestContent{})),
			f.UpdateIssueLabels(ctx, "1", nil, nil), f.ClosePullRequest(ctx, 1),
		} {
			assertError(t, err, forge.ErrDenied, expected)
		}
	}
}

func discardValue[T any](_ T, err error) error { return err }

func TestAccess_ReportsMissingRequirement(t *testing.T) {
	r := newRepoFixture(t)
	access := func(token string) error {
		return discardValue(r.newForgeWith(func(o *gitea.Options) { o.Token = token }).CheckAccess(t.Context()))
	}
	assertError(t, access(r.server.Token(string(forgetest.UntrustedUser))), forge.ErrDenied, "may not push")
	for expected, scopes := range map[string][]sdk.AccessTokenScope{
		"write access to issues":        {"write:repository", "read:issue", "read:user", "read:organization"},
		"write access to pull requests": {"read:repository", "write:issue", "read:user", "read:organization"},
		"organization's labels":         {"write:repository", "write:issue", "read:user"},
	} {
		token, err := r.server.NewToken(giteatest.Bot, scopes...)
		requireNoError(t, err)
		assertError(t, access(token), forge.ErrDenied, expected)
	}
	r.editSettings(sdk.EditRepoOption{HasPullRequests: new(false)})
	assertError(t, discardValue(r.NewClient().CheckAccess(t.Context())), forge.ErrDenied, "pull requests disabled")
	assertError(t, discardValue(r.NewClient().FindPullRequest(t.Context(), "a")), forge.ErrDenied, "pull requests disabled")
	r.editSettings(sdk.EditRepoOption{HasIssues: new(false)})
	assertError(t, discardValue(r.NewClient().GetIssue(t.Context(), "1")), forge.ErrDenied, "issues disabled")
}

func TestPersonalRepository_NeedsNoOrganizationScope(t *testing.T) {
	r := newRepoFixture(t)
	_, _, err := r.server.AdminClient().AdminCreateRepo(giteatest.Bot, sdk.CreateRepoOption{Name: r.name})
	requireNoError(t, err)
	token, err := r.server.NewToken(giteatest.Bot, "write:repository", "write:issue", "read:user")
	requireNoError(t, err)
	f := r.newForgeWith(func(o *gitea.Options) { o.Repo, o.Token = giteatest.Bot+"/"+r.name, token })
	requireNoError(t, discardValue(f.CheckAccess(t.Context())))
	writers, err := f.CheckWriteAccess(t.Context(), []string{giteatest.Bot})
	if err != nil || !writers[giteatest.Bot] {
		t.Errorf("the owner: got %v, %v", writers, err)
	}
}

func TestLabels_IncludeOrganizationLabels(t *testing.T) {
	r := newRepoFixture(t)
	org := "org-" + r.name
	_, _, err := r.server.AdminClient().AdminCreateOrg(giteatest.Bot, sdk.CreateOrgOption{Name: org})
	requireNoError(t, err)
	_, _, err = r.server.AdminClient().CreateOrgRepo(org, sdk.CreateRepoOption{Name: "shop"})
	requireNoError(t, err)
	_, _, err = r.server.AdminClient().CreateOrgLabel(org, sdk.CreateOrgLabelOption{Name: "In-Review", Color: "#00ff00"})
	requireNoError(t, err)
	for range 2 {
		_, _, err = r.server.AdminClient().CreateIssue(org, "shop", sdk.CreateIssueOption{Title: "Done", Closed: true})
		requireNoError(t, err)
	}
	f := r.newForgeWith(func(o *gitea.Options) { o.Repo = org + "/shop" })
	requireNoError(t, f.UpdateIssueLabels(t.Context(), "1", []string{"in-review"}, nil))
	if labels, err := f.ListLabels(t.Context()); err != nil || !slices.Equal(labels, []string{"In-Review"}) {
		t.Errorf("labels: got %v, %v", labels, err)
	}
	if closed, err := f.ListClosedIssues(t.Context(), []string{"in-review"}); err != nil || len(closed) != 1 {
		t.Errorf("closed issues: got %v, %v", closed, err)
	}
}

func TestDependencies_BlockCloseAndAreIgnoredWhenDisabled(t *testing.T) {
	r := newRepoFixture(t)
	blocker, blocked := r.AddIssue(forgetest.Writer, "Blocker", ""), r.AddIssue(forgetest.Writer, "Blocked", "")
	r.AddBlocker(blocked, blocker)
	if err := r.NewClient().CloseIssue(t.Context(), blocked); err == nil || errors.Is(err, forge.ErrUnavailable) || !strings.Contains(err.Error(), "close the blocker") {
		t.Errorf("closing a blocked issue: got %v", err)
	}
	r.editSettings(sdk.EditRepoOption{HasIssues: new(true), InternalTracker: &sdk.InternalTracker{}})
	if issue, err := r.NewClient().GetIssue(t.Context(), blocked); err != nil || len(issue.BlockedBy) > 0 {
		t.Errorf("with dependencies disabled: got %v, %v", issue.BlockedBy, err)
	}
}

func TestComment_CountsAsEditOnlyWhenEditHistoryIsHidden(t *testing.T) {
	r := newRepoFixture(t)
	key := r.AddIssue(forgetest.UntrustedUser, "Theirs", "")
	forgetest.WaitForNextSecond()
	r.AddComment(forgetest.UntrustedUser, key, "Any news?")
	if issue, err := r.NewClient().GetIssue(t.Context(), key); err != nil || len(issue.History) != 0 {
		t.Errorf("in a public repository: got %v, %v", issue.History, err)
	}
	r.editSettings(sdk.EditRepoOption{Private: new(true)})
	issue, err := r.NewClient().GetIssue(t.Context(), key)
	if err != nil || len(issue.History) != 1 || issue.History[0].Kind != board.EventEdited || issue.History[0].Actor != string(forgetest.UntrustedUser) {
		t.Errorf("in a private repository: got %v, %v", issue.History, err)
	}
}

func TestListOpenIssues_ReturnsAllPagesOrError(t *testing.T) {
	r := newRepoFixture(t)
	for range 5 {
		r.AddIssue(forgetest.Writer, "One of five", "")
	}
	var requests atomic.Int32
	// list reads the issues with a page size of 2, and calls onSecondPage for the second page.
	list := func(onSecondPage func(http.ResponseWriter) bool) ([]board.Issue, error) {
		return r.newProxiedForge(func(w http.ResponseWriter, req *http.Request) bool {
			requests.Add(1)
			req.URL.RawQuery = strings.Replace(req.URL.RawQuery, "limit=50", "limit=2", 1)
			return req.URL.Query().Get("page") == "2" && onSecondPage(w)
		}).ListOpenIssues(t.Context())
	}
	if issues, err := list(func(http.ResponseWriter) bool { return false }); err != nil || len(issues) != 5 || requests.Load() != 3 {
		t.Errorf("got %d issues in %d requests, %v", len(issues), requests.Load(), err)
	}
	for _, code := range []int{http.StatusBadGateway, http.StatusTooManyRequests} {
		_, err := list(func(w http.ResponseWriter) bool { w.WriteHeader(code); return true })
		assertError(t, err, forge.ErrUnavailable, "listing issues")
	}
	if issues, err := list(func(http.ResponseWriter) bool { r.SetIssueState("5", board.Closed); return false }); err != nil || len(issues) != 4 || issues[0].Key != "4" {
		t.Errorf("with an issue closed between pages: got %v, %v", issues, err)
	}
}

func TestServerErrors_AreClassifiedAndRedacted(t *testing.T) {
	r := newRepoFixture(t)
	key := r.AddIssue(forgetest.Writer, "First", "")
	var writes atomic.Int32
	err := r.newProxiedForge(func(w http.ResponseWriter, req *http.Request) bool {
		if req.Method != http.MethodGet {
			writes.Add(1)
			http.Error(w, req.Header.Get("Authorization"), http.StatusInternalServerError)
		}
		return req.Method != http.MethodGet
	}).CreateComment(t.Context(), key, sanitize.NewMarker("a"))
	assertError(t, err, forge.ErrUnavailable, "token [token]")
	if writes.Load() != 1 {
		t.Errorf("the write was sent %d times", writes.Load())
	}

	_, err = r.newProxiedForge(func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) }).ListOpenIssues(t.Context())
	assertError(t, err, forge.ErrUnavailable, "listing issues")
	_, err = r.newProxiedForge(func(w http.ResponseWriter, _ *http.Request) bool {
		return discardValue(w.Write([]byte("<html>"))) == nil
	}).ListOpenIssues(t.Context())
	if err == nil || !strings.Contains(err.Error(), "check forge.url") {
		t.Errorf("from a web page: got %v", err)
	}
}
