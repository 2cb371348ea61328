package github_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/github/githubtest"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/testenv"
)

func TestListOpenIssues_MarksOnlyTruncatedIssuesShallow(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	server := githubtest.NewServer(t)
	server.AddIssues(3)
	for i := range 160 {
		server.AddLabel("1", fmt.Sprint("label ", i))
		server.EditIssue(forgetest.Writer, "2", fmt.Sprint("Version ", i))
	}
	f := server.NewClient()
	listed, err := f.ListOpenIssues(t.Context())
	requireNoError(t, err)
	assertEqual(t, "shallow", []bool{listed[0].Shallow, listed[1].Shallow, listed[2].Shallow}, []bool{true, true, false})
	assertEqual(t, "labels as listed", len(listed[0].Labels), 160)
	for number := 1; number <= 2; number++ {
		complete, err := f.GetIssue(t.Context(), issue.FromNumber(number))
		requireNoError(t, err)
		assertEqual(t, "shallow, and changes", []any{complete.Shallow, len(complete.History)}, []any{false, 160})
	}
}

func TestIssueHistory_RecordsEditors(t *testing.T) {
	t.Parallel()
	server := githubtest.NewServer(t)
	key := server.AddIssue(forgetest.UntrustedUser, "Cart", "First", "ready")
	for _, change := range []func(){
		func() { server.EditIssue("writer[bot]", key, "Second") },
		func() { server.RenameIssue(forgetest.UntrustedUser, key.Number(), "Basket") },
		func() { server.EditIssue(forgetest.Writer, key, "Third") },
	} {
		server.BackdateIssues(time.Hour, key.Number())
		change()
	}
	f := server.NewClient()
	issue, err := f.GetIssue(t.Context(), key)
	requireNoError(t, err)
	var actual []string
	for _, c := range issue.History {
		actual = append(actual, fmt.Sprint(c.Kind, " ", c.Actor))
	}
	assertEqual(t, "history", actual, []string{"labelled writer", "edited writer[bot]", "edited stranger", "edited writer"})

	writers, err := f.CheckWriteAccess(t.Context(), []string{"WRITER", "writer[bot]", "triager", "", `") {`})
	requireNoError(t, err)
	assertEqual(t, "writers", writers, map[string]bool{"WRITER": true, "writer[bot]": false, "triager": false, "": false, `") {`: false})
}

func TestGetIssueStates_ResolvesCrossRepositoryBlockers(t *testing.T) {
	t.Parallel()
	server := githubtest.NewServer(t)
	server.AddIssues(1)
	api := board.Ref{Repo: "acme/api", Key: "1"}
	server.AddForeignIssue(api, board.NotPlanned, 1)
	server.AddHiddenBlocker(1)
	f := server.NewClient()
	item, err := f.GetIssue(t.Context(), "1")
	requireNoError(t, err)
	hidden := board.Ref{Repo: "hidden"}
	assertEqual(t, "blockers", item.BlockedBy, []board.Ref{api, hidden})
	states, err := f.GetIssueStates(t.Context(), []board.Ref{
		api, api, {Key: "1"}, {Repo: "acme/api", Key: "2"}, {Repo: `a"/b`, Key: "1"}, hidden, {Key: issue.FromNumber(-1)}, {Key: issue.FromNumber(math.MaxInt)},
	})
	requireNoError(t, err)
	assertEqual(t, "states", states, map[board.Ref]board.State{api: board.NotPlanned, {Key: "1"}: board.Open})
	assertError(t, extractError(f.GetIssue(t.Context(), issue.FromNumber(math.MaxInt))), forge.ErrNotFound, "")
}

func TestListOpenIssues_ToleratesForbiddenLinks(t *testing.T) {
	t.Parallel()
	server := githubtest.NewServer(t)
	server.AddIssues(1)
	server.LinkSAMLProtectedIssue(1)
	issues, err := server.NewClient().ListOpenIssues(t.Context())
	requireNoError(t, err)
	actual := issues[0]
	assertEqual(t, "blockers", actual.BlockedBy, []board.Ref{{Repo: "hidden"}})
	assertEqual(t, "other links", []int{actual.Parent.Number(), len(actual.Children), len(actual.PullRequests)}, []int{0, 0, 0})
}

func TestGetIssue_MarksMannequinAuthor(t *testing.T) {
	t.Parallel()
	server := githubtest.NewServer(t)
	issue, err := server.NewClient().GetIssue(t.Context(), server.AddIssue("writer[mannequin]", "Cart", ""))
	requireNoError(t, err)
	assertEqual(t, "author", issue.Author, "writer[mannequin]")
}

func TestFindPullRequest_IgnoresForkWithSameBranchName(t *testing.T) {
	t.Parallel()
	server := githubtest.NewServer(t)
	server.AddIssues(1)
	number := server.AddForkPullRequest("drover/1-cart", "Fixes #1")
	f := server.NewClient()
	assertError(t, extractError(f.FindPullRequest(t.Context(), "drover/1-cart")), forge.ErrNotFound, "")
	issue, err := f.GetIssue(t.Context(), "1")
	requireNoError(t, err)
	assertEqual(t, "linked", issue.PullRequests, []board.LinkedPullRequest{{Number: number, State: board.PullRequestOpen, Closes: true}})
}

func TestUpdateIssueLabels_RefreshesStaleLabelCache(t *testing.T) {
	t.Parallel()
	server := githubtest.NewServer(t)
	server.AddIssues(1, "ready", "working")
	f := server.NewClient()
	requireNoError(t, extractError(f.ListOpenIssues(t.Context())))
	server.DeleteLabel("working")
	requireNoError(t, f.UpdateIssueLabels(t.Context(), "1", []string{"working"}, []string{"ready"}))
	server.AddLabel("1", "new")
	requireNoError(t, f.UpdateIssueLabels(t.Context(), "1", nil, []string{"new"}))
	issue, err := f.GetIssue(t.Context(), "1")
	requireNoError(t, err)
	assertEqual(t, "labels", issue.Labels, []string{"working"})
}
