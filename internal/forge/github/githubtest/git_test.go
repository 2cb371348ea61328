package githubtest_test

import (
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/github/githubtest"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/testenv"
)

func TestDeleteBranch_ClosesPullRequestsTargetingBranch(t *testing.T) {
	testenv.SkipIfShort(t)
	server := githubtest.NewServer(t)
	for _, branch := range []string{"main", "parent", "child"} {
		server.RunGit("commit", "--allow-empty", "--message", branch)
		server.RunGit("push", "origin", "HEAD:refs/heads/"+branch)
	}
	if _, err := server.NewClient().CreatePullRequest(t.Context(), "child", "parent", forge.PullRequestContent{Title: sanitize.FormatRelatesToLine("1")}); err != nil {
		t.Fatal(err)
	}
	server.RunGit("push", "origin", "--delete", "parent")
	if actual := server.ListPullRequests()[0].State; actual != board.PullRequestClosed {
		t.Errorf("the pull request is %s", actual)
	}
}
