package e2e

import (
	"path/filepath"
	"testing"

	"github.com/drover/drover/internal/issue"
)

// createReworkedJobWithOpenAncestor stacks #1, #2 and #3, closes the pull request of #2, and reworks #3 onto main. #1
// stays in review.
func (fx *fixture) createReworkedJobWithOpenAncestor() {
	fx.addIssueChain(3)
	for n := 1; n <= 3; n++ {
		fx.setAgentScriptForIssue("implementer", issue.FromNumber(n), `work`)
	}
	fx.setAgentScript("fixer", `echo adapted >adapted.txt`)
	fx.runDrover(0, "pickup", "--stack")
	fx.ClosePullRequest(fx.findPullRequest("2").Number)
	fx.runDrover(3, "pickup")
	fx.runDrover(0, "answer", 3, "rework")
	fx.runDrover(0, "run", 3)
}

func TestStack_PreservesAncestorChangesAfterManualMergeOfReworkedJob(t *testing.T) {
	fx := newLocalFixture(t)
	fx.createReworkedJobWithOpenAncestor()
	fx.editBranchAsUser(fx.findPullRequest("1").Head, func(dir string) {
		writeFile(t, filepath.Join(dir, "note.txt"), "a small fix\n")
		fx.RunGit("-C", dir, "add", ".")
		fx.RunGit("-C", dir, "commit", "--quiet", "-m", "Add a note")
	})
	fx.MergePullRequest(fx.findPullRequest("3").Number)

	fx.runDrover(0, "pickup", "--merge")

	assertContains(t, "main", fx.listMainFiles(), "issue-1.txt", "note.txt", "issue-3.txt")
}
