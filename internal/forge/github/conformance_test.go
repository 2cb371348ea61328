package github_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/github"
	"github.com/drover/drover/internal/forge/github/githubtest"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/secret"
	"github.com/drover/drover/internal/testenv"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	forgetest.Run(t, func(t testing.TB) forgetest.TestForge { return githubtest.NewServer(t) })
}

func TestConformance_LegacySchema(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	forgetest.Run(t, func(t testing.TB) forgetest.TestForge { return githubtest.NewServer(t, githubtest.WithLegacySchema()) })
}

func TestDraft_FallsBackToTitlePrefix(t *testing.T) {
	t.Parallel()
	server := githubtest.NewServer(t, githubtest.WithoutDrafts())
	server.PushTopicBranch()
	f := server.NewClient()
	check := func(actual forge.PullRequest, err error, draft bool, stored string) {
		t.Helper()
		requireNoError(t, err)
		assertEqual(t, "as read back", []any{actual.Title, actual.Draft}, []any{"Cart", draft})
		assertEqual(t, "stored title", server.ListPullRequests()[0].Title, stored)
	}
	pr, err := f.CreatePullRequest(t.Context(), "topic", "main", newPullRequestContent(true))
	check(pr, err, true, "[Draft, do not merge] Cart")
	pr, err = f.EditPullRequest(t.Context(), pr.Number, newPullRequestContent(false))
	check(pr, err, false, "Cart")
	pr, err = f.EditPullRequest(t.Context(), pr.Number, newPullRequestContent(true))
	check(pr, err, true, "[Draft, do not merge] Cart")
}

func newText(s string) sanitize.Text { return sanitize.NewFilter(secret.NewFinder()).SanitizeBody(s) }

func newPullRequestContent(draft bool) forge.PullRequestContent {
	return forge.PullRequestContent{Title: newText("Cart"), Body: sanitize.FormatClosesLine("1"), Draft: draft}
}

func newForge(t *testing.T, o github.Options) *github.Forge {
	t.Helper()
	f, err := github.New(o)
	requireNoError(t, err)
	return f
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertEqual[T any](t *testing.T, description string, actual, expected T) {
	t.Helper()
	if diff := cmp.Diff(expected, actual, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-expected +got):\n%s", description, diff)
	}
}

// assertError asserts that err contains substring and, unless target is nil, matches target.
func assertError(t *testing.T, err, target error, substring string) {
	t.Helper()
	if err == nil || target != nil && !errors.Is(err, target) || !strings.Contains(err.Error(), substring) {
		t.Errorf("got %v, expected %v with %q", err, target, substring)
	}
}
