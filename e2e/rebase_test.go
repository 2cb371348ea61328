package e2e

import (
	"path/filepath"
	"testing"
)

// The fixer resets its workspace, which reverts the base's cleanly merged change to README.md.
func TestRebase_MergesStackWithResolvedConflict(t *testing.T) {
	fx := newLocalFixture(t)
	fx.setConfig("merge.method", `"rebase"`)
	fx.configureMergeWithoutCI("true")
	fx.addReadyIssue("Add a cart", "")
	fx.addReadyIssue("Set the price", "Blocked by #1")
	fx.runDrover(0, "pickup", "--stack").assertOutput("2 in review")
	fx.editBranchAsUser(fx.ListPullRequests()[1].Head, func(directory string) {
		writeFile(t, filepath.Join(directory, "notes.txt"), "notes\n")
		fx.RunGit("-C", directory, "add", "notes.txt")
		fx.RunGit("-C", directory, "commit", "--quiet", "--message", "Add notes")
	})
	fx.commitFiles("issue-1.txt", "rival\n", "README.md", "# renamed shop\n")
	base := fx.resolveBranch("main")
	fx.setAgentScript("fixer", `grep -q '<<<<<<<' issue-1.txt && git reset -q --hard && echo resolved >issue-1.txt`)

	fx.runDrover(0, "merge", 1).assertOutput("drover put them back", "rebased the branch on main")
	fx.runDrover(0, "merge", 2)

	assertContains(t, "the files of main", fx.listMainFiles(), "issue-1.txt", "issue-2.txt", "notes.txt")
	assertContains(t, "the contents of main", fx.RunGit("show", "origin/main:issue-1.txt", "origin/main:README.md"), "resolved", "renamed shop")
	const expected = "Add a cart (#1)|Generated-by: drover\nSet the price (#2)|Generated-by: drover\nAdd notes|"
	if actual := fx.RunGit("log", "--reverse", "--format=%s|%(trailers:separator=)", base+"..origin/main"); actual != expected {
		t.Errorf("got the commits %q on main, expected %q", actual, expected)
	}
	fx.assertFinalized("1", "2")
}
