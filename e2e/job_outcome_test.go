package e2e

import "testing"

func TestTemporarilyMissingBoardFiles_DoNotEndJobs(t *testing.T) {
	fx := newLocalFixture(t)
	fx.runUntilPullRequest(`work`)
	waiting := fx.createBlockedJob()
	fx.RunGit("add", "--force", ".drover/issues", ".drover/pulls")
	fx.RunGit("stash", "--quiet")

	fx.startDrover("pickup").wait()
	fx.RunGit("stash", "pop", "--quiet")

	fx.assertState("1", "in-review")
	fx.assertQuestion(waiting, "blocked")
	fx.runDrover(0, "answer", waiting, "retry")
}
