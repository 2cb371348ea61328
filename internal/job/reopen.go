package job

import "github.com/drover/drover/internal/issue"

// ReopenedIssue is an issue that a user reopened before its merged job was finalized.
type ReopenedIssue struct {
	Issue   issue.Key
	IsReady bool // the issue has the ready label again
}

// recordReopenedIssues marks issues as reopened, so that finalization neither closes them nor removes their ready
// labels.
func (r *Record) recordReopenedIssues(issues []ReopenedIssue) {
	for _, issue := range issues {
		for index := range r.ClaimedIssues {
			if claimed := &r.ClaimedIssues[index]; claimed.Issue == issue.Issue {
				claimed.Reopened, claimed.PreviousStatus = true, StatusNone
				if issue.IsReady {
					claimed.PreviousStatus = StatusReady
				}
			}
		}
	}
}

// ResetAttempts resets the failure count and usage of a new job on a reopened issue, as Release does. earlierAttempts
// is the number of jobs that left a branch or a pull request.
func (r *Record) ResetAttempts(earlierAttempts int) {
	r.AttemptStats = AttemptStats{Attempt: max(r.Attempt, earlierAttempts+1), Released: true}
}
