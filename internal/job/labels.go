package job

import (
	"cmp"
	"slices"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
)

// ClaimedIssue is an issue that a job has claimed.
type ClaimedIssue struct {
	Issue          issue.Key   `json:"issue"`
	PreviousStatus StatusLabel `json:"previous_status,omitempty"` // the status label before the job
	LabeledAt      time.Time   `json:"labeled_at,omitzero"`       // when a user applied the ready label
	AppliedLabels  LabelSet    `json:"applied_labels,omitzero"`   // the labels that drover last wrote
	// BlockedByUser is set if AppliedLabels.BlockingLabel was already present, and so was applied by a user.
	BlockedByUser bool `json:"blocked_by_user,omitempty"`
	// Blockers lists the open issues that caused a deferral. NonBlockers lists the issues that must not cause another.
	Blockers    []board.Ref `json:"blockers,omitempty"`
	NonBlockers []board.Ref `json:"non_blockers,omitempty"`
	// Reopened is set if a user reopened the issue after the merge, so the issue stays open.
	Reopened bool `json:"reopened,omitempty"`
}

// LabelSet is the subset of an issue's labels that drover manages.
type LabelSet struct {
	Status        StatusLabel `json:"status,omitempty"`
	BlockingLabel HoldLabel   `json:"blocking_label,omitempty"`
}

// StatusLabel identifies a status label, or the absence of one.
type StatusLabel string

// StatusLabel values.
const (
	StatusNone       StatusLabel = ""
	StatusReady      StatusLabel = "ready"
	StatusInProgress StatusLabel = "in-progress"
	StatusInReview   StatusLabel = "in-review"
	statusUnknown    StatusLabel = "?"
)

// HoldLabel identifies a label that requests user action.
type HoldLabel string

// The hold labels that drover applies.
const (
	NeedsHuman    HoldLabel = "needs-human"
	ReadyForHuman HoldLabel = "ready-for-human"
)

// LabelChange is a pending change to one issue's labels.
type LabelChange struct {
	Issue issue.Key
	To    LabelSet
	// LabelToRemove is a hold label that drover applied earlier. User-applied hold labels are never removed.
	LabelToRemove HoldLabel
}

// ComputeLabelChanges returns the changes needed to make the issues' labels match the job's state.
func (r *Record) ComputeLabelChanges() []LabelChange {
	var changes []LabelChange
	for _, m := range r.ClaimedIssues {
		if expected := r.computeLabels(m); expected != m.AppliedLabels {
			change := LabelChange{Issue: m.Issue, To: expected}
			if m.AppliedLabels.BlockingLabel != expected.BlockingLabel && !m.BlockedByUser {
				change.LabelToRemove = m.AppliedLabels.BlockingLabel
			}
			changes = append(changes, change)
		}
	}
	return changes
}

// NeedsPullRequestLabel reports whether the pull request should have the in-review label.
func (r *Record) NeedsPullRequestLabel() bool {
	return r.PullRequest != nil && r.Outcome == nil && !r.PullRequest.Draft
}

// AddsHoldLabel reports whether a pending label change sets a hold label.
func (r *Record) AddsHoldLabel() bool {
	return slices.ContainsFunc(r.ComputeLabelChanges(), func(c LabelChange) bool { return c.To.BlockingLabel != "" })
}

func (r *Record) computeLabels(m ClaimedIssue) LabelSet {
	isPrimary, task := m.Issue == r.Issue, r.Task(m.Issue)
	holdLabel := selectHoldLabel(isPrimary && (r.Question != nil || r.Outcome == nil && r.State() == Failed && r.hasChanges()))
	switch {
	case r.Kind == PlanJob && r.State() == Abandoned && !r.Released && !r.Outcome.IssuesClosed: // otherwise the next cycle would raise the question again
		return LabelSet{BlockingLabel: ReadyForHuman}
	case r.Kind == PlanJob && r.State() != Failed:
		return LabelSet{Status: r.Plan.StatusLabel, BlockingLabel: holdLabel}
	case task != nil && task.State == TaskManual && (!isPrimary || !r.Released || r.Outcome == nil): // only a release of the task's own issue reclaims a manual task
		return LabelSet{BlockingLabel: cmp.Or(holdLabel, ReadyForHuman)}
	case r.Outcome != nil && (r.Released && r.Outcome.State == Abandoned || r.Outcome.State == Completed || r.Outcome.State == Deferred || m.Reopened):
		return LabelSet{Status: m.PreviousStatus}
	case r.Outcome != nil && r.Outcome.State == Failed:
		return LabelSet{Status: m.PreviousStatus, BlockingLabel: selectHoldLabel(isPrimary && r.Failures >= maxFailures)}
	case r.Outcome != nil, task != nil && (task.State == TaskSkipped || task.Closed != ""):
		return LabelSet{BlockingLabel: holdLabel}
	case r.isInReview() && (task != nil || r.IsComplete()):
		return LabelSet{Status: StatusInReview}
	}
	return LabelSet{Status: StatusInProgress, BlockingLabel: holdLabel}
}

// isInReview reports whether the job is in review or its pull request is still ready, which includes a base merge and
// a stop by a user.
func (r *Record) isInReview() bool {
	return r.State() == InReview || r.PullRequest != nil && !r.PullRequest.Draft && r.Question == nil && r.State() != Failed
}

func selectHoldLabel(needed bool) HoldLabel {
	if needed {
		return NeedsHuman
	}
	return ""
}

func listLabelSteps(r *Record, _ Policy) []Step {
	if len(r.ComputeLabelChanges()) == 0 && (r.PullRequest == nil || r.PullRequest.Labeled == r.NeedsPullRequestLabel()) {
		return nil
	}
	s := Step{Kind: Label}
	for _, m := range r.ClaimedIssues {
		if m.AppliedLabels.BlockingLabel == "" && r.computeLabels(m).BlockingLabel != "" {
			s.Tasks = append(s.Tasks, m.Issue)
		}
	}
	return []Step{s}
}

// invalidateLabels marks the labels that are about to be written as unknown, because after a crash the write may or
// may not have happened.
func (r *Record) invalidateLabels() {
	for i, m := range r.ClaimedIssues {
		if expected := r.computeLabels(m); expected != m.AppliedLabels {
			r.ClaimedIssues[i].AppliedLabels = LabelSet{Status: statusUnknown, BlockingLabel: cmp.Or(m.AppliedLabels.BlockingLabel, expected.BlockingLabel)}
		}
	}
}

// invalidateStatusLabels makes the next Label step rewrite the labels of all issues. A process that has crashed may
// have changed them after its last write of the claim.
func (r *Record) invalidateStatusLabels() {
	for i := range r.ClaimedIssues {
		r.ClaimedIssues[i].AppliedLabels.Status = statusUnknown
	}
}

// LabelResult is the result of Label.
type LabelResult struct {
	Changes            []LabelChange
	BlockedByUser      []issue.Key // the issues that already had the requested hold label
	PullRequestLabeled bool        // the pull request has the in-review label
}

func (l LabelResult) apply(r *Record, _ Step, _ Policy) {
	r.LabelsApplied = true
	for _, change := range l.Changes {
		i := slices.IndexFunc(r.ClaimedIssues, func(m ClaimedIssue) bool { return m.Issue == change.Issue })
		m := &r.ClaimedIssues[i]
		m.BlockedByUser = slices.Contains(l.BlockedByUser, m.Issue) || m.BlockedByUser && change.To.BlockingLabel == m.AppliedLabels.BlockingLabel
		m.AppliedLabels = change.To
		if change.LabelToRemove != "" {
			r.PullRequestSnapshot = PullRequestSnapshot{} // the snapshot contains the removed hold label
		}
	}
	if r.PullRequest != nil {
		r.PullRequest.Labeled = l.PullRequestLabeled
	}
}
