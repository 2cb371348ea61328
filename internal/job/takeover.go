package job

import (
	"fmt"

	"github.com/drover/drover/internal/board"
)

// Takeover records whether a user has taken over the job's pull request. While Active is set, drover writes neither to
// the pull request nor to the branch.
type Takeover struct {
	Active bool `json:"active,omitempty"`
	Count  int  `json:"count,omitempty"` // number of takeovers; each is acknowledged once
}

// PullRequestActivity is the current state of the job's open pull request.
type PullRequestActivity struct {
	Draft bool
	// WrittenAsReady is set if drover wrote the current body when marking the pull request ready.
	WrittenAsReady bool
	ReadyForHuman  bool // the pull request has the ready-for-human label
	HoldLabels     []string
	// CustomTitle is the pull request's title if drover did not write that title.
	CustomTitle string
	// Description is the summary in its body, and DescriptionDigest that of its text.
	Description, DescriptionDigest string
	// MergeBan names the part of it in which a person has written that it must not be merged, or is "".
	MergeBan string
}

// isUserDraft reports whether a user, and not drover, converted the pull request to a draft.
func (p *PullRequest) isUserDraft(a PullRequestActivity) bool {
	return a.Draft && (a.WrittenAsReady || p.DraftedByUser || !p.Draft && p.UnconfirmedWrites == 0)
}

// IsTakenOver reports whether the activity a indicates that a user has taken over the pull request.
func (p *PullRequest) IsTakenOver(a PullRequestActivity) bool {
	return !p.Reclaimed && (a.ReadyForHuman || p.isUserDraft(a))
}

func (r *Record) applyPullRequestActivity(a *PullRequestActivity) {
	if a == nil || r.PullRequest == nil {
		return
	}
	pr, wasActive := r.PullRequest, r.Takeover.Active
	r.applyUserEdits(*a)
	r.Takeover.Active, pr.DraftedByUser = pr.IsTakenOver(*a), pr.isUserDraft(*a)
	switch {
	case r.Takeover.Active:
		action := "labelling it " + board.ReadyForHuman
		if pr.DraftedByUser {
			action = "making it a draft"
		}
		r.setHalt(Halt{State: Paused, Expected: true, Cause: fmt.Sprintf("a person has taken its pull request over by %s; the comment `drover: resume` hands it back", action)})
		if !wasActive {
			r.Takeover.Count++
			r.Consent.MergeRequested = false
			r.enqueueAcknowledgement(CommentTakeover, fmt.Sprint("takeover ", r.Takeover.Count), "")
		}
	case wasActive: // the takeover has ended: adopt the draft state that the user set
		pr.Draft, pr.DescriptionKey = a.Draft, ""
		r.cancelComments(CommentTakeover)
		r.restartRepair()
	}
}

// restartRepair discards the changeset of a fixer that a takeover interrupted, which predates the user's commits and comments.
func (r *Record) restartRepair() {
	r.reopenRound()
	if p := r.Repair; p != nil && !p.Implemented && p.MergeParent == "" && len(p.Conflicts) == 0 {
		p.Changeset, p.Stale = Changeset{}, p.Stale || p.Cause == FailedChecks || p.Cause == FailedCI
	}
}

// TakeoverResult is the result of Push or WritePullRequest if a user has taken over the pull request, or has
// edited the description that the step would overwrite.
type TakeoverResult struct {
	PullRequest PullRequestObservation
	Activity    PullRequestActivity
}

func (t TakeoverResult) apply(r *Record, s Step, _ Policy) {
	if r.PullRequest == nil {
		r.syncPullRequest(&t.PullRequest)
	} else if s.Kind == WritePullRequest {
		r.PullRequest.UnconfirmedWrites-- // nothing was written
	}
	r.applyPullRequestActivity(&t.Activity)
}

// ShouldCancelCalls reports whether a takeover or a stop by a user requires canceling the running agent calls.
func (r *Record) ShouldCancelCalls() bool {
	return r.Takeover.Active || r.Halt != nil && r.Halt.State == Stopped
}
