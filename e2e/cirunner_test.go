package e2e

import (
	"testing"

	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/gitea/giteatest"
	"github.com/drover/drover/internal/issue"
)

// ciCheckName is the check name under which the tests report CI results.
const ciCheckName = "test"

func (fx *fixture) hostedForge() forgetest.HostedForge { return fx.TestForge.(forgetest.HostedForge) }

// newGiteaFixture returns a fixture on a real Gitea server.
func newGiteaFixture(t *testing.T) *fixture {
	t.Parallel()
	return newFixture(t, giteatest.NewRepository(t))
}

// configureMergeWithoutCI sets check as the only workspace check, and lets jobs merge without waiting for CI.
func (fx *fixture) configureMergeWithoutCI(check string) {
	fx.setConfig("merge.ci_grace", `"0s"`)
	fx.setConfig("workspace.checks", `['`+check+`']`)
}

// listMainFiles lists the files of the remote's main.
func (fx *fixture) listMainFiles() string {
	fx.fetchOrigin()
	return fx.RunGit("ls-tree", "-r", "--name-only", "origin/main")
}

func (fx *fixture) assertNothingMerged() {
	fx.t.Helper()
	assertNotContains(fx.t, "main", fx.listMainFiles(), "issue-")
}

// assertFinalized asserts that the issues are closed and unlabeled, and that the remote has no claims or job branches.
func (fx *fixture) assertFinalized(issues ...issue.Key) {
	fx.t.Helper()
	for _, n := range issues {
		if issue := fx.getIssue(n); issue.State == "open" || len(issue.Labels) > 0 {
			fx.t.Errorf("#%s: got the state %s and the labels %q, expected it closed and unlabeled", n, issue.State, issue.Labels)
		}
	}
	if remainingRefs := fx.RunGit("ls-remote", "origin", "refs/*drover[/-]claims/*", "refs/heads/drover/*"); remainingRefs != "" {
		fx.t.Errorf("got these remote refs, expected none:\n%s", remainingRefs)
	}
}
