package e2e

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
)

// addIssueChain creates count ready issues, each blocked by the previous issue. Each issue's implementer adds a file
// and overwrites the line that its parent wrote in price.txt.
func (fx *fixture) addIssueChain(count int) {
	fx.raisePickupLimits()
	fx.configureMergeWithoutCI("true")
	body := ""
	for range count {
		n := fx.addReadyIssue("Set the price", body)
		fx.setAgentScriptForIssue("implementer", n, setPriceScript)
		body = fmt.Sprintf("Blocked by #%s", n)
	}
}

const setPriceScript = `work; echo "price $DROVER_ISSUE" >price.txt`

// assertReadyPullRequest asserts that issue has an open, non-draft pull request that targets base and changes exactly
// files.
func (fx *fixture) assertReadyPullRequest(key issue.Key, base string, files ...string) forge.PullRequest {
	fx.t.Helper()
	pr := fx.findPullRequest(key)
	if pr.State != board.PullRequestOpen || pr.Draft || pr.Base != base {
		fx.t.Fatalf("#%s: want a ready pull request for %s, got %+v", key, base, pr)
	}
	fx.fetchOrigin()
	if actual := strings.Fields(fx.RunGit("diff", "--name-only", "origin/"+base+"...origin/"+pr.Head)); !slices.Equal(actual, files) {
		fx.t.Errorf("#%s shows %q, want %q", key, actual, files)
	}
	if stacked := strings.Contains(pr.Body, "Stacked on"); stacked != (base != "main") {
		fx.t.Errorf("the pull request of #%s is for %s, and says:\n%s", key, base, pr.Body)
	}
	return pr
}

// assertMainContents asserts that main contains exactly README.md, files and price.txt, and that price.txt contains
// price.
func (fx *fixture) assertMainContents(price issue.Key, files ...string) {
	fx.t.Helper()
	expected := slices.Concat([]string{"README.md"}, files, []string{"price.txt"})
	if actual := strings.Fields(fx.listMainFiles()); !slices.Equal(actual, expected) {
		fx.t.Errorf("main holds %q, want %q", actual, expected)
	}
	assertContains(fx.t, "the price", fx.readBranchFile("main", "price.txt"), fmt.Sprint("price ", price))
}
