package job

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// MergeMode specifies whether jobs are merged, and what authorized the merge.
type MergeMode int

// MergeMode values.
const (
	NoMerge       MergeMode = iota
	AutoMerge               // --merge
	ExplicitMerge           // a user ran `drover merge`
)

// unknownBlockedCode is the MergeGate.BlockedCode of a reason that version 1 has reported. It matches any code.
const unknownBlockedCode = "unknown"

// MergeGate holds the state of the job's merge attempts.
type MergeGate struct {
	// BehindHead is a head that cannot be merged until it contains the base's tip.
	BehindHead string `json:"behind_head,omitempty"`
	// BlockedReason is the forge's reason for the last rejected merge, and BlockedCode identifies it.
	BlockedReason string `json:"blocked_reason,omitempty"`
	BlockedCode   string `json:"blocked_code,omitempty"`
	Queued        bool   `json:"queued,omitempty"`
	// Rejected is set from the forge's rejection of a merge until the job is next resumed.
	Rejected bool `json:"rejected,omitempty"`
	// FailingBase is a base tip on which drover's local checks fail.
	FailingBase string `json:"failing_base,omitempty"`
	// CheckedMergeKey identifies the head and base whose merge result has passed the checks.
	CheckedMergeKey string `json:"checked_merge_key,omitempty"`
	// ConsecutiveErrors counts consecutive failures of steps required for the merge, up to maxMergeStepErrors.
	ConsecutiveErrors int `json:"consecutive_errors,omitempty"`
}

// maxMergeStepErrors is the value of ConsecutiveErrors at which a run or a cycle stops retrying.
const maxMergeStepErrors = 3

// MergeBlocker is a reason why a pull request cannot be merged.
type MergeBlocker struct {
	Text string // empty if the reason is unknown until the next observation
	// Transient is set if the blocker may clear without user action.
	Transient bool
}

// FindMergeBlocker evaluates the merge gate. It returns nil if the job may merge now.
func (r *Record) FindMergeBlocker(policy Policy) *MergeBlocker {
	o := r.PullRequestSnapshot
	switch {
	case r.Question != nil:
		return &MergeBlocker{Text: "it has an open question"}
	case r.IsEpic() && r.IsPublished() && !r.IsComplete():
		return &MergeBlocker{Text: fmt.Sprintf("#%s of the epic is left to do: close it, or merge the pull request by hand", r.listIncompleteTasks()[0])}
	case r.findNotPlannedTask() != "":
		return &MergeBlocker{Text: fmt.Sprintf("it contains the work of #%s, which was closed as not planned: reopen that, or have the rest redone with `drover release %s`", r.findNotPlannedTask(), r.Issue)}
	case r.PullRequest == nil || r.Halt != nil || !r.IsReadyForReview():
		return &MergeBlocker{Text: "it is not finished and approved"}
	case r.Parent != nil:
		return &MergeBlocker{Text: fmt.Sprintf("it is stacked on #%s, and waits for the pull request %s to be merged first", r.Parent.Issue, policy.PullRequestPrefix.FormatRef(r.Parent.PullRequest))}
	case r.PullRequest.Base != r.Base:
		return &MergeBlocker{Text: fmt.Sprintf("its pull request targets %s, not %s", r.PullRequest.Base, r.Base)}
	case r.HoldState.Label != "":
		return &MergeBlocker{Text: "it is labelled " + r.HoldState.Label}
	case r.Consent.Veto != "":
		return &MergeBlocker{Text: fmt.Sprintf("%s; the comment `drover: merge`, or `drover merge %s`, overrules that", r.Consent.Veto, r.Issue)}
	case r.PullRequestText.MergeBan != "":
		return &MergeBlocker{Text: fmt.Sprintf("the %s of its pull request says not to merge it", r.PullRequestText.MergeBan)}
	case r.IssueTracking.UntrustedEdit != "":
		return &MergeBlocker{Text: r.IssueTracking.UntrustedEdit + ": read it, and put the ready label on it again"}
	case r.HasMergeStepError():
		return &MergeBlocker{"the forge has failed a request that the merge needs", r.MergeGate.ConsecutiveErrors < maxMergeStepErrors}
	case len(r.Feedback.Open) > 0:
		return &MergeBlocker{"comments on it are still to be answered", true}
	case !r.isSnapshotCurrent() || r.needsBaseMerge() || !r.hasPassedChecks(policy) || r.Review.Outdated:
		return &MergeBlocker{Transient: true}
	case o.ChangesRequestedBy != "":
		return &MergeBlocker{Text: o.ChangesRequestedBy + " has requested changes, and must approve it or dismiss that review"}
	case o.HoldLabel != "":
		return &MergeBlocker{Text: "it is labelled " + o.HoldLabel}
	case o.Draft:
		return &MergeBlocker{Text: "someone has made its pull request a draft"}
	case r.MergeGate.Queued:
		return &MergeBlocker{"it is in the merge queue", true}
	case r.MergeGate.Rejected:
		return &MergeBlocker{Text: "the forge refuses: " + r.MergeGate.BlockedReason}
	}
	return r.findCIBlocker(policy)
}

// HasMergeStepError reports whether a step required for the merge has failed and may be retried.
func (r *Record) HasMergeStepError() bool {
	return r.Halt == nil && slices.ContainsFunc(r.FailedStepKinds, func(k StepKind) bool { return k.has(requiredForMerge) })
}

func (g *MergeGate) updateErrorCount(result Result) {
	if _, isError := result.(StepError); isError {
		g.ConsecutiveErrors = min(g.ConsecutiveErrors+1, maxMergeStepErrors)
	} else {
		g.ConsecutiveErrors = 0
	}
}

func (r *Record) findCIBlocker(policy Policy) *MergeBlocker {
	elapsed := r.UpdatedAt.Sub(r.CI.Since)
	switch o := r.PullRequestSnapshot; {
	// More checks may start after the first check has passed.
	case o.CI == CISuccess && (elapsed < policy.CIGrace && (o.HasMissingChecks || r.CI.PushedAsDraft) || elapsed < policy.CIGrace/4 && o.NoBaseChecks):
		return &MergeBlocker{"more CI checks may still start", true}
	case o.CI == CISuccess:
		return nil
	case o.CI == CIPending:
		return &MergeBlocker{"CI is running", true}
	case o.CI == CIFailure:
		return &MergeBlocker{Text: "CI failed: " + strings.Join(slices.Concat(o.OwnFailures, o.InheritedFailures), ", ")}
	case elapsed < policy.CIGrace || o.BaseHasCI:
		return &MergeBlocker{"CI has not started", true}
	case len(policy.Checks) == 0 && r.MergeMode(policy) != ExplicitMerge:
		return &MergeBlocker{Text: fmt.Sprintf("there is no CI and no workspace.checks, so only `drover merge %s` merges it", r.Issue)}
	}
	return nil
}

// listMergeSteps is evaluated after all other phases, so that the merge gate reads drover's final labels and pull
// request.
func listMergeSteps(r *Record, policy Policy) []Step {
	if r.MergeMode(policy) == NoMerge || policy.PrepareOnly || r.FindMergeBlocker(policy) != nil || !r.isPullRequestCurrent() || len(r.Running) > 0 {
		return nil
	}
	return []Step{{Kind: Merge}}
}

// listDequeueSteps returns a Dequeue step if a queued pull request no longer satisfies the merge gate.
func listDequeueSteps(r *Record, policy Policy) []Step {
	o := r.PullRequestSnapshot
	objection := cmp.Or(o.HoldLabel, o.ChangesRequestedBy, r.Consent.Veto, r.IssueTracking.UntrustedEdit, r.PullRequestText.MergeBan)
	blocked := objection != "" || r.Halt != nil || len(r.Feedback.Open) > 0 || r.needsAnotherReview(policy)
	if r.Outcome != nil || !r.MergeGate.Queued || o.RemovedFromQueue || !blocked {
		return nil
	}
	return []Step{{Kind: Dequeue}}
}

// DequeueResult is the result of Dequeue.
type DequeueResult struct{}

func (DequeueResult) apply(r *Record, _ Step, _ Policy) { r.MergeGate.Queued = false }

// NextPollDelay returns the delay before the next observation of a job that is waiting to merge, and whether to poll
// at all. The delay grows with the time since r.CI.Since.
func (r *Record) NextPollDelay(policy Policy, now time.Time) (time.Duration, bool) {
	blocked := slices.ContainsFunc(r.FailedStepKinds, func(k StepKind) bool { return !k.has(requiredForMerge) && !k.has(auxiliary) })
	if r.MergeMode(policy) == NoMerge || policy.PrepareOnly || r.State() != InReview || blocked {
		return 0, false
	}
	blocker := r.FindMergeBlocker(policy)
	return max(now.Sub(r.CI.Since)/4, 250*time.Millisecond), blocker == nil || blocker.Transient
}

// MergeResult is the result of Merge. If no field other than CheckedMergeKey and FlakyCommand is set, the state
// changed since the last observation, and the job is observed again.
type MergeResult struct {
	CheckedMergeKey string
	// FlakyCommand is a check that passed only on its rerun. The pull request body reports it before the merge.
	FlakyCommand string
	Merged       bool
	Queued       bool
	Behind       bool
	FailingBase  string
	// Rebased is set if the remote branch has been replaced by one without merge commits.
	Rebased bool
	// BlockedReason is why the forge rejected the merge. Manual is set if only a user on this machine can fix the cause.
	BlockedReason string
	Manual        bool
	// BlockedCode identifies BlockedReason independently of its wording.
	BlockedCode string
}

func (g MergeResult) apply(r *Record, s Step, _ Policy) {
	r.MergeGate.CheckedMergeKey, r.MergeGate.Queued = g.CheckedMergeKey, g.Queued
	r.Checks.addFlaky(g.FlakyCommand)
	if g.Rebased {
		r.recordRebase()
	}
	switch {
	case g.Merged:
		r.PullRequest.Closed = true
		r.setOutcome(Outcome{State: Merged, BranchTipToDelete: s.Commit})
	case g.Manual:
		r.raiseQuestion(AskManual, "the pull request cannot be merged: "+g.BlockedReason)
	case g.BlockedReason != "":
		if reported := r.MergeGate.BlockedCode; r.MergeGate.BlockedReason == "" || reported != g.BlockedCode && reported != unknownBlockedCode {
			r.enqueueComment(PendingComment{Kind: CommentMergeBlocked})
		}
		r.MergeGate.Rejected, r.MergeGate.BlockedReason, r.MergeGate.BlockedCode = true, g.BlockedReason, g.BlockedCode
	case g.Behind:
		r.MergeGate.BehindHead, r.PullRequestSnapshot = s.Commit, PullRequestSnapshot{}
	default:
		r.MergeGate.FailingBase, r.PullRequestSnapshot = g.FailingBase, PullRequestSnapshot{}
	}
}
