package board

import "github.com/drover/drover/internal/issue"

// IsReopenedSinceJob reports whether the issue was reopened after a job last put a status label on it.
func (l Labels) IsReopenedSinceJob(issue Issue) bool {
	reopenIndex := issue.findLatestIndex(func(c IssueEvent) bool { return c.Kind == EventReopened })
	return issue.isEventLater(reopenIndex, issue.findLatestIndex(matchLabels(l.InProgress, l.InReview)))
}

// IsRestarted reports whether an open issue was reopened after its last job and a writer has labeled it ready. The
// branches and pull requests of earlier jobs are then ignored.
func (b *Board) IsRestarted(key issue.Key) bool {
	n := b.nodes[key]
	if n == nil || !b.isReadyByWriter(n) {
		return false
	}
	if len(n.History) == 0 {
		// Only closing an issue removes its claim, so a pull request without one implies a reopening.
		return !b.JobStatuses[key].HasClaim && len(b.ListOwnPullRequests(n.Issue)) > 0
	}
	return n.reopened
}

// ListOwnPullRequests returns the pull requests from the branches of the issue's jobs.
func (b *Board) ListOwnPullRequests(issue Issue) (pullRequests []LinkedPullRequest) {
	for _, pr := range issue.PullRequests {
		if b.IssueForBranch(pr.Head) == issue.Key {
			pullRequests = append(pullRequests, pr)
		}
	}
	return pullRequests
}
