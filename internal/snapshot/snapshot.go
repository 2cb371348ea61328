// Package snapshot reads the board and the claims together, and polls for changes to them. It never writes.
package snapshot

import (
	"github.com/drover/drover/internal/basebranch"
	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/observe"
)

// Snapshot is the board and the claims, read together.
type Snapshot struct {
	Board  *board.Board
	Claims claim.Snapshot
	// Base is the name of the base branch for new jobs.
	Base string
	// Cache lets the observations of jobs reuse what the snapshot has read.
	Cache *observe.ReadCache

	labels board.Labels
	plans  map[issue.Key]parsedPlan
}

// GetBaseTip returns the tip of the base branch, from which new jobs start.
func (s *Snapshot) GetBaseTip() (string, error) { return basebranch.FindTip(s.Claims.Branches, s.Base) }

// UpdateIssueStatus applies the observed state of record to s, for the issues that this iteration dispatches.
func (s *Snapshot) UpdateIssueStatus(record *job.Record, runnable bool) {
	status := s.Board.JobStatuses[record.Issue]
	status.MergedIntoWrongBase = record.IsMergedIntoWrongBase() || status.MergedIntoWrongBase && record.State() == job.Abandoned
	if runnable {
		status.InReviewJob = ""
	}
	s.Board.JobStatuses[record.Issue] = status
}
