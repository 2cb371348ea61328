package e2e

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
)

// raisePickupLimits raises the pickup limits, so that one cycle processes the entire board.
func (fx *fixture) raisePickupLimits() {
	for _, key := range []string{"limit", "max_open", "max_issues"} {
		fx.setConfig("pickup."+key, "30")
	}
}

// findPullRequest returns the pull request for the issue's branch, or the zero value if there is none.
func (fx *fixture) findPullRequest(key issue.Key) forge.PullRequest {
	for _, pr := range fx.ListPullRequests() {
		if strings.HasPrefix(pr.Head, fmt.Sprintf("drover/%s-", key)) {
			return pr
		}
	}
	return forge.PullRequest{}
}

func (fx *fixture) assertCalledFor(role string, issues ...issue.Key) {
	fx.t.Helper()
	if actual := slices.SortedFunc(slices.Values(fx.listCalls(role)), issue.Compare); !slices.Equal(actual, issues) {
		fx.t.Errorf("the %s was called for %v, want %v", role, actual, issues)
	}
}
