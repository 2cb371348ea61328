package e2e

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/drover/drover/internal/issue"
)

// assertClaimState asserts the state of the issue's claim on the remote.
func (fx *fixture) assertClaimState(key issue.Key, state string) {
	fx.t.Helper()
	fx.RunGit("fetch", "--quiet", "origin", fmt.Sprint("refs/drover/claims/", key))
	_, claimJSON, _ := strings.Cut(fx.RunGit("log", "-1", "--format=%B", "FETCH_HEAD"), "{")
	var claim struct{ State string }
	if err := json.Unmarshal([]byte("{"+claimJSON), &claim); err != nil || claim.State != state {
		fx.t.Errorf("the claim of #%s is %q (%v), want %q", key, claim.State, err, state)
	}
}

func (fx *fixture) assertNoReadyPullRequest() {
	fx.t.Helper()
	for _, pr := range fx.ListPullRequests() {
		if !pr.Draft {
			fx.t.Errorf("a pull request is ready: %+v", pr)
		}
	}
}
