package forge

import (
	"fmt"

	"github.com/drover/drover/internal/board"
)

// NeedsRetarget reports whether pr.Base differs from base. It returns an error if it differs and pr is not open,
// because forges handle that case inconsistently.
func NeedsRetarget(pr PullRequest, base string) (bool, error) {
	if pr.Base != base && pr.State != board.PullRequestOpen {
		return false, fmt.Errorf("the pull request from %s is %s, and only an open pull request can be retargeted to %s", pr.Head, pr.State, base)
	}
	return pr.Base != base, nil
}
