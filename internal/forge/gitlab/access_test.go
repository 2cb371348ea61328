package gitlab_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/gitlab"
	"github.com/drover/drover/internal/forge/gitlab/gitlabtest"
)

func TestAccess_ReportsMissingRequirement(t *testing.T) {
	t.Parallel()
	for substring, misconfigure := range map[string]func(*gitlabtest.Settings){
		"has the scopes read_api":  func(s *gitlabtest.Settings) { s.Scopes = []string{"read_api", "write_repository"} },
		"needs the scope api":      func(s *gitlabtest.Settings) { s.Scopes = []string{"write_repository"} },
		"lacks the role Developer": func(s *gitlabtest.Settings) { s.Roles[gitlabtest.Login] = sdk.ReporterPermissions },
		"has no project":           func(s *gitlabtest.Settings) { delete(s.Roles, gitlabtest.Login) },
		"is archived":              func(s *gitlabtest.Settings) { s.Archived = true },
		"issues disabled":          func(s *gitlabtest.Settings) { s.NoIssues = true },
	} {
		t.Run(substring, func(t *testing.T) {
			f := newFixture(t, gitlabtest.Free)
			f.UpdateSettings(misconfigure)
			_, err := f.forge.CheckAccess(f.ctx)
			f.assertError(err, forge.ErrDenied, substring)
		})
	}
}

func TestListOpenIssues_FailsWhenProjectIsUnreadable(t *testing.T) {
	f := newFixture(t, gitlabtest.Free)
	list := func(change func(*gitlab.Options)) error {
		options := f.Options()
		change(&options)
		client, err := gitlab.New(options)
		if err == nil {
			_, err = client.ListOpenIssues(f.ctx)
		}
		return err
	}
	f.assertError(list(func(o *gitlab.Options) { o.Token += "-expired" }), forge.ErrDenied, "rejected GITLAB_TOKEN")
	f.assertError(list(func(o *gitlab.Options) { o.Token = " " }), forge.ErrDenied, "is empty or")
	f.assertError(list(func(o *gitlab.Options) { o.Repo = "acme/other" }), forge.ErrDenied, "has no project acme/other")
	f.assertError(list(func(o *gitlab.Options) { o.Repo = "shop" }), nil, "full path")
	f.assertError(list(func(o *gitlab.Options) { o.URL += "/elsewhere" }), nil, "check forge.url")
	f.assertError(list(func(o *gitlab.Options) { o.URL = strings.Replace(o.URL, "//", "//me:"+o.Token+"@", 1) }), nil, "with no login")
	f.UpdateSettings(func(s *gitlabtest.Settings) { s.NoIssues = true })
	f.assertError(list(func(*gitlab.Options) {}), forge.ErrDenied, "disabled")
	f.UpdateSettings(func(s *gitlabtest.Settings) { delete(s.Roles, gitlabtest.Login) })
	_, err := f.forge.GetPullRequest(f.ctx, 1)
	f.assertError(err, forge.ErrDenied, "has no project")
}

func TestRetry_AppliesToReadsOnly(t *testing.T) {
	f := newFixture(t, gitlabtest.Premium)
	n := f.addIssue()
	f.FailOnce("/graphql", http.StatusServiceUnavailable)
	f.assertEqual("the title", f.mustGetIssue(n).Title, "Task")
	f.FailOnce("/notes", http.StatusBadGateway)
	f.assertError(f.forge.CreateComment(f.ctx, n, f.filter.SanitizeBody("Hello")), forge.ErrUnavailable, "502")
	f.assertEqual("requests", len(f.Requests()), 3)
}

func TestRedirect_DoesNotForwardToken(t *testing.T) {
	f := newFixture(t, gitlabtest.Free)
	headers := make(chan string, 1)
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		headers <- fmt.Sprint(r.Header)
		fmt.Fprint(w, "the log")
	}))
	defer storage.Close()
	server := httptest.NewServer(http.RedirectHandler(storage.URL, http.StatusFound))
	defer server.Close()
	options := f.Options()
	options.URL = server.URL
	client, err := gitlab.New(options)
	f.requireNoError(err)
	var log strings.Builder
	f.requireNoError(client.WriteCheckLog(f.ctx, forge.Check{RunID: "job/1"}, &log))
	f.assertEqual("the log", log.String(), "the log")
	f.assertEqual("the token was forwarded", strings.Contains(<-headers, gitlabtest.Token), false)
}

func TestWriters_MinimizeRequestsInLargeGroup(t *testing.T) {
	f := newFixture(t, gitlabtest.Free)
	all := map[string]bool{}
	f.UpdateSettings(func(s *gitlabtest.Settings) {
		for i := range 900 {
			login := fmt.Sprint("member", i)
			s.Roles[login], all[login] = []sdk.AccessLevelValue{sdk.DeveloperPermissions, sdk.PlannerPermissions}[i%2], i%2 == 0
		}
	})
	// A search for member89 also finds member890, who is a Developer.
	for _, expected := range []map[string]bool{{"member89": false, "writer": true, string(gitlabtest.Reporter): false}, all} {
		before := len(f.Requests())
		actual, err := f.forge.CheckWriteAccess(f.ctx, slices.Collect(maps.Keys(expected)))
		f.requireNoError(err)
		f.assertEqual("writers", actual, expected)
		f.assertEqual("requests", len(f.Requests())-before, 1+min(len(expected), 10))
	}
}
