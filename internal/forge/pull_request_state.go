package forge

import (
	"fmt"

	"github.com/drover/drover/internal/board"
)

// ToIssueState converts a pull request state to the state that GetIssueStates reports.
func ToIssueState(state board.PullRequestState) board.State {
	switch state {
	case board.PullRequestMerged:
		return board.Closed
	case board.PullRequestClosed:
		return board.NotPlanned
	default:
		return board.Open
	}
}

// SelectPullRequest returns the pull request from head that FindPullRequest must return: open before closed, then the
// highest number.
func SelectPullRequest(head string, pullRequests []PullRequest) (PullRequest, error) {
	var best PullRequest
	for _, pr := range pullRequests {
		open, bestOpen := pr.State == board.PullRequestOpen, best.State == board.PullRequestOpen
		if pr.Head == head && (open && !bestOpen || open == bestOpen && pr.Number > best.Number) {
			best = pr
		}
	}
	if best.Number == 0 {
		return PullRequest{}, fmt.Errorf("a pull request from %s: %w", head, ErrNotFound)
	}
	return best, nil
}
