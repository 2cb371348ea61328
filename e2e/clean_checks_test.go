package e2e

import (
	"fmt"
	"testing"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/testenv"
)

func TestChecks_IgnoreGoTestResultsOfTheBase(t *testing.T) {
	testenv.SkipUnlessThorough(t) // it compiles the standard library in an empty cache
	fx := newLocalFixture(t)
	fx.commitFiles("go.mod", "module m\n", "value.txt", "good\n", "m_test.go", `package m
import ("os/exec"; "testing")
func TestValue(t *testing.T) { if err := exec.Command("grep", "good", "value.txt").Run(); err != nil { t.Fatal(err) } }
`)
	fx.setConfig("workspace.checks", `["GOFLAGS=-mod=readonly go test ./..."]`)
	fx.setAgentScript("implementer", "echo bad >value.txt")
	key := fx.addReadyIssue("Break the value", "")
	fx.runDrover(3, "pickup", "--merge")
	assertContains(t, "the question", fx.assertQuestion(key, "blocked").Question.Text, "the checks fail")
}

func TestCommit_IncludesIntendedFilesAndReportsExcludedFiles(t *testing.T) {
	fx := newLocalFixture(t)
	fx.commitFiles(".gitignore", "lib/\n", "gradlew.bat", "a\r\nb\r\n")
	fx.commitFiles(".gitattributes", "*.bat text eol=crlf\n", "Pull_Request_Template.MD", "## Checklist\n")
	fx.RunGit("tag", "--annotate", "--message=First", "v1.0.0")
	fx.RunGit("push", "--quiet", "--tags")
	fx.setConfig("workspace.setup", fmt.Sprintf("%q", "mkdir -p data; echo >>"+fx.sharedPath("setups")))
	fx.setConfig("workspace.setup_inputs", `[".gitignore"]`)
	fx.setConfig("workspace.checks", `["git describe --tags && git merge-base --is-ancestor origin/main HEAD", "test ! -e app.py || test -e src/lib/late.sh"]`)
	idle := fx.addReadyIssue("Do nothing", "")
	fx.setAgentScriptForIssue("implementer", idle, `touch gradlew.bat`)
	fx.runDrover(1, "run", idle).assertOutput("changed nothing")
	if count := len(fx.readSharedFile("setups")); count > 2 { // without overlays, once for each pool
		t.Errorf("got %d runs of setup, expected at most 2", count)
	}

	fx.setAgentScript("fixer", `mkdir -p src/lib; echo a >src/lib/late.sh; git add -f src/lib/late.sh`)
	pr := fx.runUntilPullRequest(`mkdir -p __pycache__ src/lib; touch gradlew.bat app.py __pycache__/app.pyc data/seed.sql src/lib/util.sh src/lib/late.sh; git add -f src/lib/util.sh`)

	fx.assertChangedFiles(pr.Head, "app.py", "data/seed.sql", "src/lib/late.sh", "src/lib/util.sh")
	assertContains(t, "the fixer's brief", fx.readPrompt("fixer", issue.FromNumber(idle.Number()+1).Number(), 1), "`src/lib/late.sh`: matched by a .gitignore rule", "git add -f")
	assertContains(t, "the log", fx.runDrover(0, "logs", issue.FromNumber(idle.Number()+1)).stdout(), "not committed: `__pycache__/app.pyc`: a build artifact")
	assertContains(t, "the pull request", pr.Body, "## Checklist", "not committed", "`__pycache__/app.pyc`")
	assertNotContains(t, "the pull request", pr.Body, "- `src/lib/late.sh`")
}
