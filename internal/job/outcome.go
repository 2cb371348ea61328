package job

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
)

// maxFailures is the number of failed attempts without changes at which an issue is escalated to a user.
const maxFailures = 3

// Outcome describes how a job ended.
type Outcome struct {
	State State  `json:"state"` // Merged, Abandoned, Failed, Completed or Deferred
	Cause string `json:"cause,omitempty"`
	// RetryAt is the earliest time at which the scheduler may retry the issue after a failure.
	RetryAt time.Time `json:"retry_at,omitzero"`
	// KeepPullRequest prevents an open pull request from being closed.
	KeepPullRequest bool `json:"keep_pull_request,omitempty"`
	// BranchTipToDelete is the expected tip of the branch while its deletion is pending.
	BranchTipToDelete string `json:"branch_tip_to_delete,omitempty"`
	// IssuesClosed is set once the job's issues are closed, after which the claim is deleted.
	IssuesClosed bool `json:"issues_closed,omitempty"`
}

func (r *Record) setOutcome(e Outcome) {
	r.Outcome, r.Question, r.Halt, r.PendingComments = &e, nil, nil, nil
	if e.State == Abandoned {
		r.Released = false
	}
}

// HasEnded reports whether the job has an outcome and all resulting forge updates are complete.
func (r *Record) HasEnded() bool {
	if r.Outcome == nil {
		return false
	}
	if !r.LabelsApplied && !r.mayBePartiallyLabeled() { // no label needs to be removed
		return true
	}
	return len(r.Running) == 0 && len(r.FailedStepKinds) == 0 && len(r.collectSteps(publishPhases, Policy{})) == 0
}

// mayBePartiallyLabeled reports whether a failed Label step may have labeled some of several issues. It is false for a
// tombstone, which has no tasks.
func (r *Record) mayBePartiallyLabeled() bool {
	return len(r.ClaimedIssues) > 1 && len(r.Tasks) > 0 &&
		slices.ContainsFunc(r.ClaimedIssues, func(m ClaimedIssue) bool { return m.AppliedLabels.Status == statusUnknown })
}

// buildTombstone returns the minimal record that an ended claim stores.
func (r *Record) buildTombstone() *Record {
	outcome := *r.Outcome
	outcome.Cause = ""
	return &Record{
		Version: r.Version, LeaseID: r.LeaseID, Epoch: r.Epoch, Revision: r.Revision, UpdatedAt: r.UpdatedAt,
		Issue: r.Issue, ClaimedIssues: slices.Clone(r.ClaimedIssues), AttemptStats: r.AttemptStats, Outcome: &outcome,
	}
}

func (r *Record) hasChanges() bool { return r.Head != r.BaseCommit || len(r.listChangesets()) > 0 }

// endIfFailedWithoutChanges ends a failed job that has no changes to preserve, and schedules a retry with exponential
// backoff.
func (r *Record) endIfFailedWithoutChanges(policy Policy) {
	if r.Halt == nil || r.Halt.State != Failed || r.hasChanges() {
		return
	}
	r.Failures++
	wait := policy.Backoff << min(r.Failures-1, 10)
	r.setOutcome(Outcome{State: Failed, Cause: r.Halt.Cause, RetryAt: r.UpdatedAt.Add(wait)})
	r.FailedStepKinds = nil
	if r.Failures >= maxFailures {
		r.enqueueComment(PendingComment{Kind: CommentFailure})
	}
}

// Release abandons the job, returns its issues to the board and resets the failure count and usage.
func (r *Record) Release(now time.Time) {
	r.incrementRevision(now)
	r.resetTransientState()
	r.setOutcome(Outcome{State: Abandoned, Cause: "a person released it"})
	r.AttemptStats = AttemptStats{Attempt: r.Attempt, Released: true}
	r.LabelsApplied, r.ClaimedIssues[0].BlockedByUser = true, false
	// Replace the labels regardless of who added them, so that the issue becomes eligible again.
	r.ClaimedIssues[0].PreviousStatus, r.ClaimedIssues[0].AppliedLabels = StatusReady, LabelSet{Status: statusUnknown, BlockingLabel: cmp.Or(r.ClaimedIssues[0].AppliedLabels.BlockingLabel, NeedsHuman)}
}

// Discard ends the job of a dropped part. The pull request is then closed, and the branch is deleted if it is still at
// tip.
func (r *Record) Discard(tip string, now time.Time) {
	r.incrementRevision(now)
	r.resetTransientState()
	r.setOutcome(Outcome{State: Abandoned, Cause: "its part was dropped", BranchTipToDelete: tip})
}

func listFinalizeSteps(r *Record, _ Policy) []Step {
	switch {
	case r.Outcome == nil:
	case r.Outcome.State == Merged && !r.Outcome.IssuesClosed:
		return []Step{{Kind: CloseIssues}}
	case r.PullRequest != nil && !r.PullRequest.Closed && !r.Outcome.KeepPullRequest:
		return []Step{{Kind: ClosePullRequest}}
	case r.Outcome.BranchTipToDelete != "":
		return []Step{{Kind: DeleteBranch}}
	}
	return nil
}

// IssuesToClose returns the issues that the job's pull request completes.
func (r *Record) IssuesToClose() []issue.Key {
	var issues []issue.Key
	complete := r.IsComplete()
	for _, m := range r.ClaimedIssues {
		if t := r.Task(m.Issue); !m.Reopened && (t == nil && complete || t != nil && t.State == TaskFinished) {
			issues = append(issues, m.Issue)
		}
	}
	return issues
}

// CloseIssuesResult is the result of CloseIssues.
type CloseIssuesResult struct{}

func (CloseIssuesResult) apply(r *Record, _ Step, _ Policy) { r.Outcome.IssuesClosed = true }

// ClosePullRequestResult is the result of ClosePullRequest.
type ClosePullRequestResult struct{}

func (ClosePullRequestResult) apply(r *Record, _ Step, _ Policy) { r.PullRequest.Closed = true }

// DeleteBranchResult is the result of DeleteBranch, even if the branch could not be deleted.
type DeleteBranchResult struct{}

func (DeleteBranchResult) apply(r *Record, _ Step, _ Policy) { r.Outcome.BranchTipToDelete = "" }

// detectExternalEnd ends the job if obs shows that its pull request or issues were merged or closed externally, and
// reports whether the job has ended.
func (r *Record) detectExternalEnd(obs Observation) bool {
	if p := obs.PullRequest; p != nil {
		switch {
		case p.State == board.PullRequestMerged && p.Base == r.Base:
			r.setOutcome(Outcome{State: Merged})
			r.recordReopenedIssues(obs.Reopened)
			if p.ContainedInBase {
				r.Outcome.BranchTipToDelete = obs.Tip
			} else if obs.Tip != "" {
				r.Outcome.Cause = fmt.Sprintf("The branch %s is kept: it has commits that are not in %s.", r.Branch, r.Base)
			}
		case p.State == board.PullRequestMerged:
			r.raiseWrongBaseQuestion(fmt.Sprintf("its pull request was merged into %s, so the change is not in %s", p.Base, r.Base))
			return false // some forges close the issues on a merge into any branch, so ignore obs.IssuesClosed
		case p.State == board.PullRequestClosed && p.BaseDeleted && r.Parent != nil && !obs.IssuesClosed:
			r.raiseWrongBaseQuestion(fmt.Sprintf("its pull request is closed, perhaps only because the branch of #%s was deleted", r.Parent.Issue))
			return false
		case p.State == board.PullRequestClosed && p.BaseDeleted && (p.Base == r.FormerBase || p.Base == r.Base) && !obs.IssuesClosed:
			r.raiseWrongBaseQuestion(fmt.Sprintf("its pull request is closed, perhaps only because the base branch %s was deleted or renamed", p.Base))
			return false
		case p.State == board.PullRequestClosed:
			r.setOutcome(Outcome{State: Abandoned, Cause: "its pull request was closed", IssuesClosed: obs.IssuesClosed})
		}
	}
	if r.Outcome == nil && obs.IssuesClosed && r.MistargetedPullRequest == 0 {
		r.setOutcome(Outcome{State: Abandoned, Cause: "its issue was closed", KeepPullRequest: !obs.NotPlanned, IssuesClosed: true})
	}
	return r.Outcome != nil
}

func (r *Record) raiseWrongBaseQuestion(text string) {
	if r.Question == nil || r.Question.Subject != SubjectWrongBase {
		r.clearQuestion()
		r.raiseQuestion(AskManual, text)
		r.Question.Subject = SubjectWrongBase
	}
}
