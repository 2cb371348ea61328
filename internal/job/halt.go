package job

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Halt describes why a job without an open question is not running.
type Halt struct {
	State State  `json:"state"` // Failed, Stopped or Paused
	Cause string `json:"cause"`
	// Expected is set for a pause that is not an error and requires no user action.
	Expected bool `json:"expected,omitempty"`
	// DailyBudgetExhausted is set if the daily budget caused the halt. The halt applies only on a machine whose own daily
	// budget is exhausted.
	DailyBudgetExhausted bool      `json:"daily_budget_exhausted,omitempty"`
	Until                time.Time `json:"until,omitzero"` // end time of a pause
	// LeaseID identifies the lease that `drover stop` interrupted.
	LeaseID string `json:"lease_id,omitempty"`
	// IsCheckedOut is set if `drover checkout` gave the branch to a person during this halt.
	IsCheckedOut bool `json:"is_checked_out,omitempty"`
}

// setHalt stores h unless the existing halt is at least as severe, and reports whether h was stored.
func (r *Record) setHalt(h Halt) bool {
	severityOrder := []State{Paused, Stopped, Failed}
	if r.Halt != nil && slices.Index(severityOrder, r.Halt.State) >= slices.Index(severityOrder, h.State) {
		return false
	}
	r.Halt = &h
	return true
}

func (r *Record) markFailed(cause string) {
	if r.setHalt(Halt{State: Failed, Cause: cause}) {
		r.enqueueComment(PendingComment{Kind: CommentFailure})
	}
}

// Stop halts the job, including reconciliation and merging, until a user runs the job again.
func (r *Record) Stop(now time.Time) {
	if r.Outcome == nil {
		r.incrementRevision(now)
		r.Consent.MergeRequested = false
		r.setHalt(Halt{State: Stopped, Cause: "it was stopped by `drover stop`", LeaseID: r.LeaseID})
	}
}

// AdoptStop handles a lost claim whose record is now remote. It reports whether remote only stopped r's lease, from a
// machine that lacked r's latest changes and usage. If so, it also stops r, so that r can replace remote.
func (r *Record) AdoptStop(remote *Record, now time.Time) bool {
	if remote.Halt == nil || remote.Halt.LeaseID != r.LeaseID {
		return false
	}
	// A cycle may have synchronized the labels and the pull request with remote in the meantime. Where the records differ,
	// the order of the writes is unknown.
	for i := range min(len(r.ClaimedIssues), len(remote.ClaimedIssues)) {
		m, other := &r.ClaimedIssues[i], remote.ClaimedIssues[i]
		if m.AppliedLabels.BlockingLabel == "" {
			m.BlockedByUser = other.BlockedByUser
		}
		if m.AppliedLabels != other.AppliedLabels {
			m.AppliedLabels = LabelSet{Status: statusUnknown, BlockingLabel: cmp.Or(m.AppliedLabels.BlockingLabel, other.AppliedLabels.BlockingLabel)}
		}
	}
	if r.PullRequest = cmp.Or(r.PullRequest, remote.PullRequest); remote.PullRequest != nil && *r.PullRequest != *remote.PullRequest {
		r.PullRequest.DescriptionKey, r.PullRequest.UnconfirmedWrites, r.PullRequest.Labeled = "", r.PullRequest.UnconfirmedWrites+1, !r.NeedsPullRequestLabel()
	}
	r.Stop(now)
	if remote.Halt.IsCheckedOut {
		r.MarkCheckedOut()
	}
	return true
}

// MarkCheckedOut records `drover checkout` in r.Halt, and reports whether r changed. A failure keeps its cause.
func (r *Record) MarkCheckedOut() bool {
	if !r.NeedsResume() || r.Halt.IsCheckedOut {
		return false
	}
	if r.Halt.IsCheckedOut = true; r.Halt.State == Stopped {
		r.Halt.Cause = "it was stopped by `drover checkout`; push before you hand it back"
	}
	return true
}

// NeedsResume reports whether r.Halt lasts until a person resumes the job.
func (r *Record) NeedsResume() bool {
	return r.Halt != nil && (r.Halt.State != Paused || r.Takeover.Active)
}

// DescribeResume returns a clause that names the commands which resume a halted job.
func (r *Record) DescribeResume() string {
	switch {
	case r.Takeover.Active:
		return "the comment `drover: resume` hands it back"
	case r.Halt != nil && r.Halt.IsCheckedOut:
		return fmt.Sprintf("push your commits, switch to %s, and run `drover run %s` or comment `drover: resume`", r.Base, r.Issue)
	}
	return fmt.Sprintf("`drover run %s` resumes it", r.Issue)
}

// DescribeHalt returns sentences with the state and cause of r.Halt, or "" if it is nil.
// State returns Waiting while a question is open, so whatever shows a question must show this too.
func (r *Record) DescribeHalt() string {
	if r.Halt == nil {
		return ""
	}
	text := fmt.Sprintf("The job is %s: %s.", r.Halt.State, strings.TrimRight(r.Halt.Cause, ".\n"))
	switch {
	case !r.NeedsResume():
		return text
	case r.Halt.State == Paused: // the cause of a takeover names the command
		return text + " It will not continue until it is resumed."
	}
	return fmt.Sprintf("%s It will not continue until it is resumed: %s.", text, r.DescribeResume())
}

// Interrupt halts a job whose process is exiting, unless the job has no remaining work. h.State is Stopped, or Paused
// if the next cycle should resume the job.
func (r *Record) Interrupt(h Halt, now time.Time) {
	if r.Outcome == nil && r.Question == nil && !r.IsApproved() {
		r.incrementRevision(now)
		r.setHalt(h)
	}
}
