package e2e

import (
	"os"
	"slices"

	"github.com/drover/drover/internal/forge"
)

// runUntilPullRequest runs a new issue with script as the implementer, and returns its ready pull request.
func (fx *fixture) runUntilPullRequest(script string) forge.PullRequest {
	fx.t.Helper()
	n := fx.addReadyIssue("Do the work", "")
	fx.setAgentScriptForIssue("implementer", n, script)
	fx.runDrover(0, "run", n)
	prs := fx.ListPullRequests()
	pr := prs[len(prs)-1]
	if pr.Draft {
		fx.t.Fatalf("got a draft: %+v", pr)
	}
	return pr
}

func (fx *fixture) assertChangedFiles(branch string, expected ...string) {
	fx.t.Helper()
	if actual := fx.listChangedFiles(branch); !slices.Equal(actual, expected) {
		fx.t.Errorf("%s changes %q, want %q", branch, actual, expected)
	}
}

// readSharedFile returns the content of the named file in the directory shared with agent scripts.
func (fx *fixture) readSharedFile(name string) string {
	text, _ := os.ReadFile(fx.sharedPath(name))
	return string(text)
}
