package e2e

import (
	"testing"

	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/github/githubtest"
	"github.com/drover/drover/internal/testenv"
)

func TestGitHub_MergesIssueAfterRepair(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	server := githubtest.NewServer(t)
	fx := newFixture(t, server)
	fx.setConfig("merge.ci_grace", `"0s"`)
	fx.setSpecialistsEnabled(true)
	server.ProtectBranch(forgetest.BranchProtection{RequiredChecks: []string{ciCheckName}})
	fx.addReadyIssue("Add a cart", "")

	fx.runDrover(0, "pickup")

	pr := fx.requireSinglePullRequest()
	fx.assertLabels("1", "in-review")
	fx.failCheckUntilRepaired(pr, func() int { return len(server.Reruns()) })
	fx.passCheckAndMerge(pr, "issue-1.txt", "prices.txt")
}
