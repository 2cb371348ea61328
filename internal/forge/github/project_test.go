package github_test

import (
	"testing"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/github/githubtest"
	"github.com/drover/drover/internal/tracker"
)

func TestMoveIssue_MatchesColumnAliases(t *testing.T) {
	t.Parallel()
	for _, names := range [][]string{
		{"Todo", "In Progress", "In Review", "Done"},
		{"🔖 READY", "in-progress", "Code review", "✅ done", "Backlog"},
	} {
		server := githubtest.NewServer(t, githubtest.WithProject(names...))
		server.AddIssues(2)
		f := newForge(t, server.Options())
		requireNoError(t, f.CheckProject(t.Context()))
		for i, column := range []tracker.Column{tracker.ColumnReady, tracker.ColumnInProgress, tracker.ColumnInReview, tracker.ColumnDone} {
			for range 2 {
				requireNoError(t, f.MoveIssue(t.Context(), "1", column))
			}
			assertEqual(t, "columns", []string{server.Column(1), server.Column(2)}, []string{names[i], ""})
		}
		assertEqual(t, "one write to add the item, and one for each move", countRequests(server, githubtest.IsWrite), 5)
		assertError(t, f.MoveIssue(t.Context(), "9", tracker.ColumnDone), forge.ErrNotFound, "")
	}
}

func TestMoveIssue_IsNoOpWithoutProject(t *testing.T) {
	t.Parallel()
	server := githubtest.NewServer(t)
	f := newForge(t, server.Options())
	requireNoError(t, f.MoveIssue(t.Context(), "1", tracker.ColumnDone))
	requireNoError(t, f.CheckProject(t.Context()))
	assertEqual(t, "requests", server.Requests(), nil)
}

func TestProject_ErrorsNameFix(t *testing.T) {
	t.Parallel()
	for substring, options := range map[string][]githubtest.Option{
		"gh auth refresh --scopes project":               {githubtest.WithProject(), githubtest.WithScopes("repo")},
		"acme has no project 3":                          nil,
		"(the columns are Todo, In Progress, Done): add": {githubtest.WithProject("Todo", "In Progress", "Done")},
	} {
		server := githubtest.NewServer(t, options...)
		server.AddIssues(1)
		o := server.Options()
		o.Project = githubtest.ProjectNumber
		assertError(t, newForge(t, o).MoveIssue(t.Context(), "1", tracker.ColumnInReview), nil, substring)
		assertError(t, newForge(t, o).CheckProject(t.Context()), nil, substring)
		assertEqual(t, "writes", countRequests(server, githubtest.IsWrite), 0)
	}
}

func TestUpdateIssueLabels_IgnoresProjectErrors(t *testing.T) {
	t.Parallel()
	for _, option := range []githubtest.Option{githubtest.WithScopes("repo"), githubtest.WithFullProject()} {
		server := githubtest.NewServer(t, githubtest.WithProject(), option)
		server.AddIssues(1, "ready")
		f := newForge(t, server.Options())
		requireNoError(t, f.UpdateIssueLabels(t.Context(), "1", []string{"working"}, []string{"ready", "review"}))
		issue, err := f.GetIssue(t.Context(), "1")
		requireNoError(t, err)
		assertEqual(t, "labels", issue.Labels, []string{"working"})
		assertError(t, f.MoveIssue(t.Context(), "1", tracker.ColumnInProgress), nil, "project")
	}
}
