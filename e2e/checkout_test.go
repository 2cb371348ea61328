package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (fx *fixture) assertBranchSubjects(branch, expected string) {
	fx.t.Helper()
	fx.fetchOrigin()
	if actual := fx.RunGit("log", "--reverse", "--topo-order", "--format=%s", "origin/main..origin/"+branch); actual != expected {
		fx.t.Errorf("commits of %s:\n%s\nexpected:\n%s", branch, actual, expected)
	}
}

func TestCheckout_ExportsInterruptedCallAndResumesAfterPush(t *testing.T) {
	fx := newLocalFixture(t)
	fx.setAgentScript("implementer", `if [ $N = 1 ]; then echo draft >draft.txt; reach started; await never; fi; work`)
	run := fx.startDrover("run", fx.addReadyIssue("Add a cart", ""))
	fx.waitForCheckpoint("started")
	writeFile(t, filepath.Join(fx.CheckoutDir(), "README.md"), "edited\n")
	fx.runDrover(1, "checkout", 1).assertOutput("uncommitted changes", "README.md")
	fx.assertState("1", "running")
	fx.RunGit("restore", "README.md")

	branch := strings.TrimSpace(fx.runDrover(0, "checkout", 1).assertOutput("unpushed work", "git push -u origin", "drover run 1").stdout())
	run.wait()
	fx.assertState("1", "stopped")
	fx.RunGit("switch", "--quiet", "main")
	fx.runDrover(0, "checkout", 1)
	assertContains(t, "the draft", fx.RunGit("show", "HEAD"), "Unfinished: Add a cart (#1)", "Generated-by: drover", "+draft")
	writeFile(t, filepath.Join(fx.CheckoutDir(), "draft.txt"), "mine\n")
	fx.RunGit("commit", "--quiet", "--all", "--amend", "--no-edit")
	fx.RunGit("push", "--quiet", "-u", "origin", branch)
	fx.runDrover(0, "run", 1)

	fx.assertBranchSubjects(branch, "Unfinished: Add a cart (#1)\nAdd a cart (#1)")
	assertContains(t, "draft.txt", fx.readBranchFile(branch, "draft.txt"), "mine")
	fx.assertCallCount("fixer", 0)
	fx.assertState("1", "in-review")
}

func TestCheckout_AllowsUserToRemoveWithheldSecret(t *testing.T) {
	fx := newLocalFixture(t)
	fx.useLFS()
	issueKey, key := fx.addReadyIssue("Call the API", ""), generateFakeKey("checkout")
	fx.setAgentScript("implementer", `echo picture >logo.big; echo `+key+` >settings.txt`)
	fx.runDrover(3, "run", issueKey)

	var result struct {
		Branch   string
		Withheld []struct{ Kind, Path string }
	}
	fx.RunGit("config", "filter.lfs.required", "true")
	fx.RunGit("config", "filter.lfs.process", "git-lfs filter-process")
	checkout := fx.runDrover(0, "checkout", issueKey, "--json").assertOutput("settings.txt:1", "secret", "amend")
	checkout.decodeJSON(&result)
	assertNotContains(t, "the output", checkout.stderr()+checkout.stdout(), key)
	if logo, err := os.ReadFile(filepath.Join(fx.CheckoutDir(), "logo.big")); string(logo) != "picture\n" || len(result.Withheld) != 1 {
		t.Errorf("logo.big = %q (%v) and withheld = %v, expected the unpushed LFS object and one hit", logo, err, result.Withheld)
	}
	resumeInstructions := []string{"stopped by `drover checkout`", "will not continue until it is resumed", "push your commits"}
	assertContains(t, "the status", fx.runDrover(0, "status").stdout(), resumeInstructions...)
	fx.RunGit("rm", "--quiet", "settings.txt")
	fx.RunGit("commit", "--quiet", "--amend", "--message", "Add a logo")
	fx.RunGit("push", "--quiet", "origin", result.Branch)
	fx.runDrover(0, "run", issueKey)

	fx.assertBranchSubjects(result.Branch, "Add a logo")
	fx.assertUnpublished(issueKey, key)
	fx.assertCallCount("implementer", 1)
	fx.assertState(issueKey, "in-review")
}
