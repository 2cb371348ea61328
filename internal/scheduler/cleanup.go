package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/snapshot"
)

// maxRelabeledIssues is the maximum number of closed issues that one cleanup relabels. A large backlog is spread
// over several cycles to stay below the forge's write rate limits.
const maxRelabeledIssues = 25

// cleanUp removes the claims and labels of closed issues and ends their stale records. Unfinished jobs on closed
// issues are finalized by reconcileJobs.
func (b *boardScope) cleanUp(ctx context.Context, view *snapshot.Snapshot) {
	if err := errors.Join(b.scheduler.deleteEndedClaims(ctx, view), b.scheduler.Jobs.Claims.RemoveStaleMergeLock(ctx, view.Claims), b.unlabelClosedIfDue(ctx, view), b.scheduler.closeStaleRecords(ctx, view, b.policy)); err != nil && ctx.Err() == nil {
		b.scheduler.Events.Warn(event.SchedulerError, "", "the cleanup is incomplete: {error} (the next pass retries)", err)
	}
}

func (s *Scheduler) deleteEndedClaims(ctx context.Context, view *snapshot.Snapshot) error {
	var refs []board.Ref
	for key, c := range view.Claims.ByIssue {
		if _, open := view.Board.FindIssue(key); !open && c.State == claim.StateEnded {
			refs = append(refs, board.Ref{Key: key})
		}
	}
	if len(refs) == 0 {
		return nil
	}
	states, err := s.Tracker.GetIssueStates(ctx, refs)
	if err != nil {
		return err
	}
	var closed []issue.Key
	for _, ref := range refs {
		if states[ref] == board.Closed || states[ref] == board.NotPlanned {
			closed = append(closed, ref.Key)
		}
	}
	if err := s.Jobs.Claims.Remove(ctx, view.Claims, closed); !errors.Is(err, claim.ErrLost) {
		return err
	}
	return nil
}

// unlabelClosedIfDue calls unlabelClosed only if an issue was closed since the last cleanup or snapshot.MaxCacheAge has
// elapsed, which saves Watch a listing of closed issues.
func (b *boardScope) unlabelClosedIfDue(ctx context.Context, view *snapshot.Snapshot) error {
	closed := slices.ContainsFunc(b.history.openAtCleanup, func(key issue.Key) bool { _, open := view.Board.FindIssue(key); return !open })
	if closed || time.Since(b.history.cleanedAt) > snapshot.MaxCacheAge {
		b.history.cleanedAt = time.Time{}
		if err := b.scheduler.unlabelClosed(ctx, view); err != nil {
			return err
		}
		b.history.cleanedAt = time.Now()
	}
	b.history.openAtCleanup = view.Board.IssueNumbers()
	return nil
}

func (s *Scheduler) unlabelClosed(ctx context.Context, view *snapshot.Snapshot) error {
	issues, err := s.Tracker.ListClosedIssues(ctx, s.Labels.Statuses())
	if err != nil {
		return err
	}
	issues = slices.DeleteFunc(issues, func(i board.Issue) bool {
		c, claimed := view.Claims.ByIssue[i.Key]
		return claimed && c.State != claim.StateEnded && c.Err == nil && len(c.Record.ClaimedIssues) == 1
	})
	for _, issue := range issues[:min(len(issues), maxRelabeledIssues)] {
		if err := s.Tracker.UpdateIssueLabels(ctx, issue.Key, nil, s.Labels.Statuses()); err != nil {
			return err
		}
	}
	return nil
}

// closeStaleRecords ends the local records of jobs that another machine has finalized.
func (s *Scheduler) closeStaleRecords(ctx context.Context, view *snapshot.Snapshot, policy job.Policy) error {
	records, err := s.Store.ListOpenJobs()
	if err != nil {
		return err
	}
	for _, record := range records {
		_, claimed := view.Claims.ByIssue[record.Issue]
		if _, open := view.Board.FindIssue(record.Issue); claimed || open {
			continue
		}
		if _, err := s.finalizeRecord(ctx, view, record.Issue, policy); err != nil && !errors.Is(err, forge.ErrNotFound) {
			return err
		}
	}
	return nil
}

// finalizeRecord updates and ends the local record of a job whose claim has ended.
func (s *Scheduler) finalizeRecord(ctx context.Context, view *snapshot.Snapshot, key issue.Key, policy job.Policy) (*job.Record, error) {
	record, err := s.Jobs.Store.GetJob(key)
	if err != nil || record == nil {
		return nil, cmp.Or(err, fmt.Errorf("the job of #%s was ended by another drover process", key))
	}
	observation, err := s.Engine.Observe(ctx, record, view.Cache, policy)
	if err != nil {
		return nil, err
	}
	record.Resume(observation, job.ResumeOptions{}, policy, time.Now())
	record.Outcome = cmp.Or(record.Outcome, &job.Outcome{State: job.Abandoned, Cause: "it was ended elsewhere"})
	return record, s.Jobs.Store.SaveJob(record)
}
