package report

import (
	"context"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/partition"
	"github.com/drover/drover/internal/snapshot"
)

// BoardState is the most recent state of the board and the claims that a BoardWatcher has read.
type BoardState struct {
	// ObservedAt is when the board was last read successfully. Err is the error of the latest attempt.
	ObservedAt time.Time
	Err        error

	Labels  board.Labels
	Entries []board.Entry
	Plans   []Plan
	Claimed []Status
	// Capacity is the capacity that the pickup limits left at that time.
	Capacity Capacity
}

// Capacity is the number of Ready issues that a cycle can start under pickup.limit and pickup.max_open.
type Capacity struct {
	IssueCount int
	// Reason names the limit that defers the issues after the first IssueCount.
	Reason string
}

// Plan is an open plan with the actual state of its parts.
type Plan struct {
	Issue board.Issue
	Rows  []partition.Row
	// Status describes the plan's next action or what the plan waits for.
	Status string
}

// BoardWatcher polls the board, with the same caching as the scheduler. It is not safe for concurrent use.
type BoardWatcher struct {
	Reader *Reader
	// NewLoader is called until it succeeds once. It may need the tracker, to detect the label scheme.
	NewLoader     func(context.Context) (*snapshot.Loader, error)
	Limits        config.Pickup
	AllowStacking bool

	poller *snapshot.Poller
	last   BoardState
}

// Read reads the current BoardState. Data that cannot be read retains its previous value.
func (w *BoardWatcher) Read(ctx context.Context) BoardState {
	s, err := w.loadSnapshot(ctx)
	w.last.Err = err
	if err != nil {
		// The git remote may be reachable although the tracker is not, and its claims contain the questions.
		if view, err := w.Reader.Jobs.Claims.FetchSnapshot(ctx); err == nil {
			w.readClaims(view)
		}
		return w.last
	}
	w.last = BoardState{ObservedAt: time.Now(), Labels: w.poller.Loader.Labels, Entries: s.Board.ListEntries()}
	w.readClaims(s.Claims)
	for _, plan := range s.Board.ListPlans() {
		reconciled, _ := s.ReconcilePlan(plan) // Plan.Status reports a parse error
		w.last.Plans = append(w.last.Plans, Plan{plan, reconciled.Rows, s.Board.JobStatuses[plan.Key].PlanDetail})
	}
	return w.last
}

func (w *BoardWatcher) loadSnapshot(ctx context.Context) (*snapshot.Snapshot, error) {
	if w.poller == nil {
		loader, err := w.NewLoader(ctx)
		if err != nil {
			return nil, err
		}
		w.poller = &snapshot.Poller{Loader: loader, Signals: w.Reader.Store}
	}
	w.poller.Poll(ctx)
	s, _, err := w.poller.Load(ctx, snapshot.Query{AllowStacking: w.AllowStacking})
	return s, err
}

func (w *BoardWatcher) readClaims(view claim.Snapshot) {
	w.last.Claimed = nil
	w.last.Capacity.IssueCount, w.last.Capacity.Reason = snapshot.ComputeCapacity(view, w.Reader.Jobs.Claims, w.Limits).CountStartableIssues()
	for _, c := range view.Jobs() {
		status, err := w.Reader.getStatus(c)
		if err != nil {
			w.last.Err = err
			continue
		}
		w.last.Claimed = append(w.last.Claimed, status)
	}
}
