package job

import (
	"fmt"
	"slices"
)

// PullRequest is the job's pull request.
type PullRequest struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	Base   string `json:"base"`
	Draft  bool   `json:"draft,omitempty"`
	Closed bool   `json:"closed,omitempty"`
	// DraftedByUser is set while the pull request is a draft because a user converted it.
	DraftedByUser bool `json:"drafted_by_user,omitempty"`
	// Reclaimed is set from a `drover: resume` comment until drover has reverted the draft flag and label of a takeover.
	Reclaimed bool `json:"reclaimed,omitempty"`
	// Title is the title that drover last wrote.
	Title string `json:"title,omitempty"`
	// DescriptionDigest is that of the summary in its body, when drover last wrote or read it.
	DescriptionDigest string `json:"description_digest,omitempty"`
	// UnconfirmedWrites counts the writes started since the last confirmed write.
	UnconfirmedWrites int `json:"unconfirmed_writes,omitempty"`
	// DescriptionKey is the value of Record.DescriptionKey when the body was written.
	DescriptionKey string `json:"description_key,omitempty"`
	// Labeled is set while the pull request has the in-review label.
	Labeled bool         `json:"labeled,omitempty"`
	Routing RoutingStage `json:"routing,omitempty"`
}

// RoutingStage records which of the configured labels, assignees and reviewers a pull request has received. drover adds
// each once, so that a user can remove them.
type RoutingStage string

// The stages of routing, in order.
const (
	NotRouted     RoutingStage = ""
	RoutedAsDraft RoutingStage = "draft" // has the labels and the assignees
	RoutedAsReady RoutingStage = "ready" // also has the reviewers, and is on the project board
)

// IsReadyForReview reports whether the pull request should be marked ready instead of draft.
func (r *Record) IsReadyForReview() bool {
	return r.IsApproved() && r.RemoteHead == r.Head && !r.Question.concernsChange() && (!r.IsEpic() || r.IsComplete())
}

// concernsChange reports whether q is about the change itself. A question about CI, comments or the merge leaves the
// pull request ready for review.
func (q *Question) concernsChange() bool {
	return q != nil && q.Kind != AskCI && q.Kind != AskManual && q.Subject != SubjectFeedback
}

// DescriptionKey returns a key that changes whenever the pull request's text needs updating.
func (r *Record) DescriptionKey() string {
	reason := ""
	if r.Question.concernsChange() {
		reason = string(r.Question.Kind)
	}
	if len(r.Checks.Flaky) > 0 {
		reason += fmt.Sprint(" flaky ", len(r.Checks.Flaky))
	}
	return fmt.Sprintf("%.12s %s %t %t %d %s", r.RemoteHead, r.TargetBranch(), r.IsApproved(), r.IsReadyForReview(), len(r.TasksInState(TaskSkipped, TaskManual)), reason) + r.PullRequestText.formatDigest()
}

func (r *Record) isPullRequestCurrent() bool {
	return r.PullRequest != nil && r.PullRequest.DescriptionKey == r.DescriptionKey()
}

// mustRevertToDraft reports whether a ready pull request must be converted to a draft immediately, because the head
// needs a repair or differs from the approved change.
func (r *Record) mustRevertToDraft() bool {
	if r.PullRequest == nil || r.PullRequest.Draft || r.PullRequest.Closed || r.IsApproved() {
		return false
	}
	unreviewed := r.Guards.ScannedCommit == r.Head && (r.Review.ApprovedCommit != r.Head && r.Review.EquivalentCommit != r.Head || len(r.Guards.Violations) > 0)
	return unreviewed || r.Repair != nil && r.Repair.Cause != Comments // a comment may need no change
}

// hasEmptyDiff reports whether a new pull request would contain no changes.
func (r *Record) hasEmptyDiff() bool {
	return r.PullRequest == nil && r.Guards.ScannedCommit == r.Head && r.Guards.Empty
}

func (r *Record) isReclaimed() bool { return r.PullRequest != nil && r.PullRequest.Reclaimed }

func listPullRequestSteps(r *Record, policy Policy) []Step {
	if r.Takeover.Active || r.PullRequest == nil && r.HoldState.Label != "" {
		return nil
	}
	if r.Outcome != nil || r.RemoteHead == "" || r.hasEmptyDiff() || r.PullRequest != nil && r.PullRequest.Closed || r.isPullRequestCurrent() && !r.mustRevertToDraft() {
		return nil
	}
	due := r.IsApproved() && r.State() != Stopped || r.State() == Failed
	if r.Question != nil {
		due = r.Question.Kind != AskConfirm
	}
	filing := len(r.FindingsInState(FindingToFile)) > 0 && !slices.Contains(r.FailedStepKinds, CreateIssue)
	if r.mustRevertToDraft() || r.isReclaimed() || due && !filing && r.isIdle(policy) {
		return []Step{{Kind: WritePullRequest}}
	}
	return nil
}

// WritePullRequestResult is the result of WritePullRequest.
type WritePullRequestResult struct {
	PullRequest PullRequest
	Existed     bool // the step did not create it
}

func (p WritePullRequestResult) apply(r *Record, _ Step, _ Policy) {
	if r.PullRequest != nil && r.PullRequest.Number == p.PullRequest.Number {
		p.PullRequest.Labeled = r.PullRequest.Labeled
	} else if r.IsEpic() {
		r.enqueueComment(PendingComment{Kind: CommentPullRequestLink})
	}
	if r.PullRequest == nil || r.PullRequest.Draft && !p.PullRequest.Draft { // CI may only start now
		r.CI.Since, r.CI.PushedAsDraft = r.UpdatedAt, r.PullRequest != nil
	}
	r.PullRequestText.Adopted = r.PullRequestText.Adopted || r.PullRequest == nil && p.Existed
	r.PullRequest = &p.PullRequest
}

// PullRequestEndedResult is the result of WritePullRequest if a user has already merged or closed the pull request.
type PullRequestEndedResult struct{}

// apply pauses the job with no delay. The next observation collects the data needed to finalize the job.
func (PullRequestEndedResult) apply(r *Record, s Step, _ Policy) {
	r.FailedStepKinds = append(r.FailedStepKinds, s.Kind)
	r.setHalt(Halt{State: Paused, Cause: "its pull request has been merged or closed", Expected: true, Until: r.UpdatedAt})
}
