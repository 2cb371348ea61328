package snapshot

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/partition"
)

// parsedPlan is the parsed body of a plan, or the parse error.
type parsedPlan struct {
	plan partition.Plan
	err  error
}

// parsePlans parses each plan in issues, and lists the issues of its parts, whose states determine the plan's
// status.
func parsePlans(issues []board.Issue) (plans map[issue.Key]parsedPlan, parts []board.Ref) {
	plans = map[issue.Key]parsedPlan{}
	for _, issue := range issues {
		if !issue.IsPlan() {
			continue
		}
		plan, err := partition.Parse(issue.Body)
		plans[issue.Key] = parsedPlan{plan, err}
		for _, row := range plan.Rows {
			if row.Issue != "" {
				parts = append(parts, board.Ref{Key: row.Issue})
			}
		}
	}
	return plans, parts
}

// findUnmergedParts returns the parts that were closed without being merged. It fetches only closed parts whose rows
// are unchecked, which are few.
func (l *Loader) findUnmergedParts(ctx context.Context, data *forgeData) (parts []issue.Key, err error) {
	for _, plan := range slices.SortedFunc(maps.Keys(data.plans), issue.Compare) {
		for _, row := range data.plans[plan].plan.Rows {
			if row.Checked || data.states[board.Ref{Key: row.Issue}] != board.Closed {
				continue
			}
			issue, err := l.Tracker.GetIssue(ctx, row.Issue)
			if err != nil && !errors.Is(err, forge.ErrNotFound) { // a row may name a pull request
				return nil, err
			}
			if l.Jobs.IsClosedUnmerged(issue) {
				parts = append(parts, row.Issue)
			}
		}
	}
	return parts, nil
}

// ReconcilePlan compares the rows of plan with the snapshot s.
func (s *Snapshot) ReconcilePlan(plan board.Issue) (partition.ReconciledPlan, error) {
	parsed, ok := s.plans[plan.Key]
	if !ok { // the issue became a plan, or was closed, after the listing
		parsed.plan, parsed.err = partition.Parse(plan.Body)
	}
	if parsed.err != nil {
		return partition.ReconciledPlan{}, parsed.err
	}
	reconciler := partition.Reconciler{InReviewLabel: s.labels.InReview, Today: s.Board.Now.Format(time.DateOnly)}
	reconciler.GetIssue = func(key issue.Key) board.Issue {
		if issue, open := s.Board.FindIssue(key); open || s.Board.JobStatuses[key].MergedIntoWrongBase {
			return issue
		}
		return board.Issue{State: s.Board.States[board.Ref{Key: key}]}
	}
	reconciler.GetJobStatus = func(key issue.Key) board.JobStatus { return s.Board.JobStatuses[key] }
	return reconciler.Reconcile(parsed.plan, nil), nil
}

// CheckPlan returns the reason why a cycle must not act on plan, or "".
func (s *Snapshot) CheckPlan(plan board.Issue) string {
	return cmp.Or(s.Board.CheckPlanLabel(plan.Key), s.Board.Writers.CheckPlanTrust(plan))
}

// describePlans sets the status text of each plan in s: its next action, or what it waits for.
func (s *Snapshot) describePlans() {
	for _, plan := range s.Board.ListPlans() {
		status := s.Board.JobStatuses[plan.Key]
		reconciliation, err := s.ReconcilePlan(plan)
		status.PlanDetail = cmp.Or(s.CheckPlan(plan), reconciliation.Status.Description)
		if err != nil && s.Board.CheckPlanLabel(plan.Key) == "" {
			status.PlanDetail = "it cannot be read: " + err.Error()
		} else if hold := s.labels.FindHoldLabel(plan); hold != "" {
			status.PlanDetail += "; no pass opens a part while it is labelled " + hold
		} else if awaited := s.Board.NewGroup(plan.Key).ListPendingBlockerNames(); len(awaited) > 0 {
			status.PlanDetail += "; no part is opened before " + strings.Join(awaited, ", ")
		}
		for _, row := range reconciliation.Rows {
			if part := s.Board.JobStatuses[row.Issue]; row.Issue != "" {
				part.InPlan = true
				s.Board.JobStatuses[row.Issue] = part
			}
		}
		s.Board.JobStatuses[plan.Key] = status
	}
}

// HasOpenedPart reports whether a row of plan number has an issue.
func (s *Snapshot) HasOpenedPart(key issue.Key) bool {
	return slices.ContainsFunc(s.plans[key].plan.Rows, func(row partition.Row) bool { return row.Issue != "" })
}

// FindIdlePart returns the issue of the first part of plan number that is open and has no job, or 0.
func (s *Snapshot) FindIdlePart(key issue.Key) issue.Key {
	plan, _ := s.Board.FindIssue(key)
	reconciliation, _ := s.ReconcilePlan(plan) // an unparsable or closed plan has no rows
	for _, row := range reconciliation.Rows {
		if _, open := s.Board.FindIssue(row.Issue); open && s.Board.JobStatuses[row.Issue].ClaimDetail == "" {
			return row.Issue
		}
	}
	return ""
}
