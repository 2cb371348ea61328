package job

import (
	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
)

// The functions in this file return edits for driver.resume.

func buildChecks(status CIStatus) []CICheck {
	if status == CIAbsent {
		return nil
	}
	return []CICheck{{Name: "build", RunID: "1", Status: status}}
}

// withCI sets the status of the check "build" on the head and on the base's tip.
func withCI(head, base CIStatus) func(*Observation) {
	return func(o *Observation) {
		o.PullRequest.Checks, o.PullRequest.BaseChecks = buildChecks(head), buildChecks(base)
	}
}

func withIssueLabels(holdLabels ...string) func(*Observation) {
	return func(o *Observation) { o.Activity.Issues = map[issue.Key]IssueActivity{"1": {HoldLabels: holdLabels}} }
}

func withPullRequestActivity(a PullRequestActivity) func(*Observation) {
	return func(o *Observation) { o.Activity.PullRequest = &a }
}

// withComments adds comments by a writer, each identified by its body.
func withComments(bodies ...string) func(*Observation) {
	return func(o *Observation) {
		for _, body := range bodies {
			o.Activity.Messages = append(o.Activity.Messages, newMessage(body, body))
		}
	}
}

func withPullRequestState(state board.PullRequestState) func(*Observation) {
	return func(o *Observation) { o.PullRequest.State = state }
}

// withUserPush moves the remote branch to tip, whose merge base with the base branch is baseCommit.
func withUserPush(tip, baseCommit string, containsHead bool) func(*Observation) {
	return func(o *Observation) {
		if o.Tip, o.BaseCommit, o.Ahead = tip, baseCommit, containsHead; o.PullRequest != nil {
			o.PullRequest.Commit = tip
		}
	}
}
