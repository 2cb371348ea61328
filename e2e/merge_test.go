package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

func TestMerge_FastForwardsCheckoutWithoutOrigin(t *testing.T) {
	fx := newLocalFixture(t)
	fx.RunGit("remote", "remove", "origin")
	fx.setConfig("workspace.checks", `["true"]`)
	fx.setConfig("merge.ci_grace", `"1h"`) // the local board has no CI to wait for
	n := fx.addReadyIssue("Show prices", "")
	conflictingPath := filepath.Join(fx.CheckoutDir(), "issue-1.txt")
	writeFile(t, conflictingPath, "my notes\n")
	writeFile(t, filepath.Join(fx.CheckoutDir(), "README.md"), "# my shop\n")

	run := fx.runDrover(3, "run", fx.getIssue(n).URL, "--merge").assertOutput("issue-1.txt")
	assertNotContains(t, "stderr", run.stderr(), " CI ")
	fx.assertQuestion(n, "manual")
	if err := os.Rename(conflictingPath, conflictingPath+".mine"); err != nil {
		t.Fatal(err)
	}
	fx.runDrover(0, "answer", n, "retry")
	fx.runDrover(0, "merge", n)

	assertContains(t, "the checkout's head", fx.RunGit("show", "HEAD:issue-1.txt"), "work on 1")
	if actual := fx.RunGit("status", "--short"); actual != "M README.md\n?? issue-1.txt.mine" {
		t.Errorf("got the status %q, expected only the user's changes", actual)
	}
	if remainingRefs := fx.RunGit("for-each-ref", "refs/drover/claims", "refs/heads/drover"); remainingRefs != "" {
		t.Errorf("got the refs %q, expected none", remainingRefs)
	}
}
