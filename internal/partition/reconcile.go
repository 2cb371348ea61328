package partition

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
)

// DroppedPart identifies a part that a user has dropped.
type DroppedPart struct {
	Part   int    `json:"part"`
	Reason string `json:"reason"`
}

// PlanStatus is the result of reconciling a plan with the forge.
type PlanStatus struct {
	// Problem describes why the plan cannot be read or written.
	Problem string `json:"problem,omitempty"`
	// NextPart is the number of the next part to create, or 0. RequiresStacking is set if that part would have to be
	// stacked.
	NextPart         int  `json:"next_part,omitempty"`
	RequiresStacking bool `json:"requires_stacking,omitempty"`
	// RecentlyApproved is set if the partition was approved today and no part has started.
	RecentlyApproved bool `json:"recently_approved,omitempty"`
	// HasOrphanedParts is set if parts without an issue depend on the part just dropped.
	HasOrphanedParts bool   `json:"has_orphaned_parts,omitempty"`
	Digest           string `json:"digest,omitempty"` // hash of the partition
	// Description is a user-visible summary of the plan's status.
	Description string `json:"description,omitempty"`
}

// InProgressNote starts the note of a row whose part has an open issue.
const InProgressNote = "in-progress"

// ReconciledPlan is a plan whose rows have been updated with the state of their issues on the forge.
type ReconciledPlan struct {
	Plan
	// StaleRows holds the updated values of the rows whose text is outdated.
	StaleRows []Row
	Status    PlanStatus
	StackedOn issue.Key // the issue on which the next part would be stacked
}

// Reconciler compares plans with the state of their parts' issues.
type Reconciler struct {
	// GetIssue returns a part's issue, with an empty State if the issue cannot be read.
	GetIssue func(key issue.Key) board.Issue
	// GetJobStatus returns the stack position of an issue's job.
	GetJobStatus  func(key issue.Key) board.JobStatus
	InReviewLabel string
	Today         string // formatted as time.DateOnly
}

// Reconcile updates the rows of plan, and marks the part in drop, if any, as dropped.
func (c Reconciler) Reconcile(plan Plan, drop *DroppedPart) (r ReconciledPlan) {
	r.Plan = plan
	r.Rows = slices.Clone(plan.Rows)
	for i := range r.Rows {
		row := &r.Rows[i]
		before := *row
		if row.Checked && (row.Dropped || !strings.HasPrefix(row.Note, InProgressNote) || c.GetIssue(row.Issue).State != board.Open) {
			continue
		}
		row.Checked = false // a manually checked row does not complete a part whose issue is open
		var stackedOn int
		switch state := c.GetIssue(row.Issue).State; {
		case drop != nil && drop.Part == row.Number:
			row.Checked, row.Dropped, row.Note = true, true, fmt.Sprintf("%s (%s)", c.Today, drop.Reason)
		case row.Issue == "":
		case state == board.Closed:
			row.Checked, row.Note = true, "merged"
		case state == board.NotPlanned:
			row.Checked, row.Dropped, row.Note = true, true, c.Today+" (its issue was closed as not planned)"
		default:
			if _, err := fmt.Sscanf(row.Note, InProgressNote+" (stacked on #%d)", &stackedOn); err == nil && slices.Contains([]board.State{board.Closed, board.NotPlanned}, c.GetIssue(issue.FromNumber(stackedOn)).State) {
				row.Note = InProgressNote
			}
		}
		if row.Checked != before.Checked || row.Note != before.Note {
			r.StaleRows = append(r.StaleRows, *row)
		}
	}
	if r.Status = c.computeStatus(r.Plan, drop); !r.Status.RequiresStacking {
		return r
	}
	var unmerged []issue.Key
	hasMerged := false
	for _, n := range r.FindRow(r.Status.NextPart).DependsOn {
		if row := r.FindRow(n); !row.Checked {
			unmerged = append(unmerged, row.Issue)
		} else if !row.Dropped {
			hasMerged = true
		}
	}
	if r.StackedOn = board.FindStackTop(unmerged, hasMerged, c.GetJobStatus); r.StackedOn == "" {
		r.Status.Description = fmt.Sprintf("part %d waits for parts in review: no one stack holds all that it depends on", r.Status.NextPart)
		r.Status.NextPart, r.Status.RequiresStacking = 0, false
	}
	return r
}

func (c Reconciler) computeStatus(plan Plan, drop *DroppedPart) (s PlanStatus) {
	s.NextPart, s.RequiresStacking, s.Description = plan.NextPart(func(key issue.Key) Stage {
		if c.GetIssue(key).HasLabel(c.InReviewLabel) {
			return StageInReview
		}
		return StageOpen
	})
	switch {
	case plan.IsComplete():
		s.Description = "all its parts are done"
	case s.RequiresStacking:
		s.Description = fmt.Sprintf("part %d waits for work that is in review; with --stack it starts now", s.NextPart)
	case s.NextPart != 0:
		s.Description = fmt.Sprintf("part %d is next: %s", s.NextPart, plan.FindRow(s.NextPart).Scope)
	}
	for _, row := range plan.Rows {
		if !row.Checked && row.Issue != "" && c.GetIssue(row.Issue).State == "" {
			s.Description += fmt.Sprintf("; #%s is not found, or was not merged into the base: drop its part, or tick it if its work is there", row.Issue)
		}
	}
	s.Digest = plan.Digest()
	s.RecentlyApproved = plan.ApprovalDate == c.Today && !slices.ContainsFunc(plan.Rows, func(row Row) bool { return row.Issue != "" || row.Checked })
	s.HasOrphanedParts = drop != nil && slices.ContainsFunc(plan.Rows, func(row Row) bool {
		return !row.Checked && row.Issue == "" && slices.Contains(row.DependsOn, drop.Part)
	})
	return s
}
