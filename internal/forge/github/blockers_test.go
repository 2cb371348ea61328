package github_test

import (
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/github/githubtest"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/testenv"
)

func TestReadBlockers_FindsAMergeOnALaterPageOfMentions(t *testing.T) {
	testenv.SkipIfShort(t)
	server := githubtest.NewServer(t)
	client, blocker := server.NewClient(), server.AddIssue(forgetest.Writer, "Blocker", "")
	for range 100 {
		server.AddIssue(forgetest.Writer, "Dependent", "Blocked by #1")
	}
	for _, branch := range []string{"main", "develop", "topic"} {
		server.RunGit("commit", "--allow-empty", "--message", branch)
		server.RunGit("push", "origin", "HEAD:refs/heads/"+branch)
	}
	pr, err := client.CreatePullRequest(t.Context(), "topic", "develop", forge.PullRequestContent{Title: sanitize.FormatClosesLine(blocker), Body: sanitize.FormatClosesLine(blocker)})
	if err != nil {
		t.Fatal(err)
	}
	server.MergePullRequest(pr.Number)
	server.SetIssueState(blocker, board.Closed)

	actual, err := client.ReadBlockers(t.Context(), []board.Ref{{Key: blocker}})
	if merges := actual.Merges[blocker]; err != nil || len(merges) != 1 || merges[0].Base != "develop" {
		t.Errorf("expected one merge into develop, actual %+v (%v)", merges, err)
	}
}
