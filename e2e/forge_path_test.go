package e2e

import (
	"strings"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
)

// This file holds the steps that the complete paths of the forges share.

// runDoctor returns doctor's report with all whitespace collapsed.
func (fx *fixture) runDoctor(exitCode int) string {
	fx.t.Helper()
	return strings.Join(strings.Fields(fx.runDrover(exitCode, "doctor").stdout()), " ")
}

// failCheckUntilRepaired reports a failed check on the pull request of issue 1. It asserts that drover first reruns
// the check, and after a second failure passes the log to the fixer.
func (fx *fixture) failCheckUntilRepaired(pr forge.PullRequest, countReruns func() int) {
	fx.t.Helper()
	fx.setAgentScript("fixer", `echo 5 >prices.txt`)
	fx.hostedForge().SetCheck(fx.resolveBranch("main"), ciCheckName, forge.CheckSuccess, "")
	for expectedFixerCalls := range 2 {
		fx.hostedForge().SetCheck(fx.resolveBranch(pr.Head), ciCheckName, forge.CheckFailure, "error: prices.txt is missing")
		fx.runDrover(0, "pickup")
		fx.assertCallCount("fixer", expectedFixerCalls)
		if actual := countReruns(); actual != 1 {
			fx.t.Fatalf("got %d reruns, expected 1", actual)
		}
	}
	assertContains(fx.t, "the fixer's prompt", fx.readPrompt("fixer", 1, 1), "prices.txt is missing")
}

// passCheckAndMerge reports a successful check on pr, lets drover merge it, and asserts that main has expectedFiles.
func (fx *fixture) passCheckAndMerge(pr forge.PullRequest, expectedFiles ...string) {
	fx.t.Helper()
	fx.assertNothingMerged()
	fx.hostedForge().SetCheck(fx.resolveBranch(pr.Head), ciCheckName, forge.CheckSuccess, "")
	fx.runDrover(0, "run", 1, "--merge")
	assertContains(fx.t, "main", fx.listMainFiles(), expectedFiles...)
	if actual := fx.requireSinglePullRequest().State; actual != board.PullRequestMerged {
		fx.t.Errorf("got the pull request state %s, expected %s", actual, board.PullRequestMerged)
	}
	fx.assertFinalized("1")
}
