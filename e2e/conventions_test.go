package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/testenv"
)

func TestConventions_EpicSatisfiesRealCommitlintAndPrettier(t *testing.T) {
	testenv.SkipIfShort(t)
	modules := testenv.RequireSetting(t, "node_modules")
	runOnForges(t, "gitea", func(t *testing.T, fx *fixture) {
		prettier := fmt.Sprintf("%s %s/prettier/bin/prettier.cjs", testenv.RequireProgram(t, "node"), modules)
		fx.commitFiles("commitlint.config.js", "module.exports = { extends: [\"@commitlint/config-conventional\"] };\n", "legacy.js", "var  old = 1\n")
		fx.RunGit("config", "user.name", "Writer")
		fx.RunGit("config", "user.email", "writer@example.com")
		base := fx.resolveBranch("main")
		fx.setConfig("workspace.format", strconv.Quote(prettier+" --write '*.js'"))
		fx.setConfig("sandbox.writable", fmt.Sprintf("[%q, %q]", fx.agentDir, modules))
		fx.setConfig("commit.sign_off", "true")
		fx.setConfig("merge.ci_grace", `"0s"`)
		epic := fx.addReadyIssue("[Bug]: Cart total is wrong", "## Sub-issues\n\n- [ ] #2\n- [ ] #3")
		fx.AddIssue(forgetest.Writer, "[Bug]: VAT is added twice.", "")
		fx.AddIssue(forgetest.Writer, "Round "+strings.Repeat("all of the prices and ", 6)+"totals", "", "bug")
		fx.setAgentScript("implementer", `echo "const  a=$DROVER_ISSUE" >"task-$DROVER_ISSUE.js"; result '{"status": "done", "summary": "`+strings.Repeat("It is a long line. ", 12)+`"}'`)
		fx.setAgentScript("reviewer", `[ "$N" != 1 ] || finding "The tax is not rounded."`)
		fx.setAgentScript("fixer", `echo "$N" >"fix-$N.txt"`)

		fx.runDrover(0, "run", epic)
		pr := fx.requireSinglePullRequest()
		fx.hostedForge().SetCheck(fx.resolveBranch(pr.Head), ciCheckName, forge.CheckFailure, "error: a test fails")
		fx.runDrover(0, "pickup")
		head := fx.resolveBranch(pr.Head)
		fx.fetchOrigin()
		fx.hostedForge().SetCheck(head, ciCheckName, forge.CheckSuccess, "")
		fx.runDrover(0, "run", epic, "--merge")

		fx.assertCallCount("fixer", 2)
		if actual := fx.readBranchFile("main", "task-2.js") + fx.readBranchFile("main", "legacy.js"); actual != "const a = 2;var  old = 1" {
			t.Errorf("got %q on main, expected only the new file to be formatted", actual)
		}
		fx.requireNoError(os.Symlink(modules, filepath.Join(fx.CheckoutDir(), "node_modules")))
		// One range holds the branch's commits, the squash, and the title as a subject.
		all := fx.RunGit("commit-tree", "-p", head, "-p", "origin/main", "-m", fx.requireSinglePullRequest().Title, head+"^{tree}")
		commitlint := exec.CommandContext(t.Context(), filepath.Join(modules, ".bin", "commitlint"), "--verbose", "--strict", "--from", base, "--to", all)
		commitlint.Dir = fx.CheckoutDir()
		if output, err := commitlint.CombinedOutput(); err != nil || strings.Count(string(output), "found 0 problems") != 6 {
			t.Errorf("got the error %v from commitlint, expected 6 valid messages:\n%s", err, output)
		}
		log := fx.RunGit("log", "--format=%s|%(trailers:key=Signed-off-by,valueonly)", base+".."+all+"^1", all+"^2")
		assertContains(t, "the log", log, "fix: cart total is wrong (#4)|", "fix: `VAT` is added twice (#2)|")
		if count := strings.Count(log, "<writer@example.com>"); count != 5 {
			t.Errorf("got %d sign-offs, expected 5:\n%s", count, log)
		}
	})
}
