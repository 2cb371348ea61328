package job

import "github.com/drover/drover/internal/board"

// PullRequestObservation is the observed state of the job's pull request on the forge.
type PullRequestObservation struct {
	// BaseDeleted is set if the pull request's target branch has been deleted.
	BaseDeleted bool
	Number      int
	URL         string
	Base        string
	State       board.PullRequestState
	// ContainedInBase is set if the base contains all changes of the branch, so the branch can be deleted safely.
	ContainedInBase bool
	// MergedOutsideForge is set if the branch was merged with git and the forge still reports the pull request as open.
	MergedOutsideForge bool

	// The following fields are set only for an open pull request.

	// Commit is the head to which the following fields refer. It is empty until the forge has processed the last push.
	Commit        string
	Draft, Queued bool
	// HoldLabel is a hold label on the pull request or on one of the job's issues.
	HoldLabel string
	// ChangesRequestedBy is a writer whose latest review requests changes.
	ChangesRequestedBy string

	BaseTip   string
	Conflicts bool // the branch conflicts with BaseTip
	// BaseRewritten is set if a force-push has removed the job's base commit from the base branch.
	BaseRewritten bool
	Checks        []CICheck
	// BaseChecks and BaseCommitChecks are the checks on BaseTip and on Record.BaseCommit, read if a check fails.
	// BaseChecks is also read during the CI grace period.
	BaseChecks, BaseCommitChecks []CICheck
	// BaseHasCI is read if there are no checks and the job may be merged.
	BaseHasCI bool
}

// PullRequestSnapshot is the last observed state of an open pull request. The job acts on a snapshot only if Commit is
// the current head.
type PullRequestSnapshot struct {
	Commit             string `json:"commit,omitempty"`
	BaseTip            string `json:"base_tip,omitempty"`
	Conflicts          bool   `json:"conflicts,omitempty"`
	Draft              bool   `json:"draft,omitempty"`
	HoldLabel          string `json:"hold_label,omitempty"`
	ChangesRequestedBy string `json:"changes_requested_by,omitempty"`
	// HasMissingChecks is set if a check seen on the base or on a previous head has not appeared. NoBaseChecks is set if
	// the base has no checks to compare with.
	HasMissingChecks bool `json:"has_missing_checks,omitempty"`
	NoBaseChecks     bool `json:"no_base_checks,omitempty"`
	RemovedFromQueue bool `json:"removed_from_queue,omitempty"` // removed from the merge queue by the forge

	CI CIStatus `json:"ci,omitempty"`
	// OwnFailures lists the failed checks that the job caused, and InheritedFailures the checks that also fail on the
	// base.
	OwnFailures       []string `json:"own_failures,omitempty"`
	InheritedFailures []string `json:"inherited_failures,omitempty"`
	// BaseRecovered is set if a check failed because of the base, and the base passes again.
	BaseRecovered bool `json:"base_recovered,omitempty"`
	BaseHasCI     bool `json:"base_has_ci,omitempty"`
}

// IsPublished reports whether the approved head is in the pull request.
func (r *Record) IsPublished() bool {
	return r.PullRequest != nil && r.Outcome == nil && r.IsApproved() && r.RemoteHead == r.Head
}

// isSnapshotCurrent reports whether the job is published and r.PullRequestSnapshot refers to the head.
func (r *Record) isSnapshotCurrent() bool {
	return r.IsPublished() && r.PullRequestSnapshot.Commit == r.Head
}

// updatePullRequestSnapshot rebuilds r.PullRequestSnapshot from p.
func (r *Record) updatePullRequestSnapshot(p *PullRequestObservation, policy Policy) {
	r.PullRequestSnapshot = PullRequestSnapshot{}
	r.handleBaseRewrite(p != nil && p.BaseRewritten)
	if p == nil || p.State != board.PullRequestOpen || !r.IsPublished() || r.Halt != nil {
		return
	}
	if p.Commit == r.Head {
		o := PullRequestSnapshot{Commit: p.Commit, BaseTip: p.BaseTip, Conflicts: p.Conflicts, Draft: p.Draft, HoldLabel: p.HoldLabel, ChangesRequestedBy: p.ChangesRequestedBy, BaseHasCI: p.BaseHasCI || len(r.CI.SeenChecks) > 0}
		o.RemovedFromQueue = r.MergeGate.Queued && !p.Queued
		r.evaluateCI(p, &o, policy)
		r.PullRequestSnapshot, r.MergeGate.Queued = o, r.MergeGate.Queued || p.Queued
	}
	if q := r.Question; q != nil && q.Kind == AskCI && r.isSnapshotCurrent() && r.describeCIProblem(policy) == "" {
		r.clearQuestion()
	}
}
