package scheduler

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/panichook"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/snapshot"
)

// claimJobs claims candidates concurrently and returns the successful ones, in order. In a dry run it adds them to the
// preview instead, and returns none.
func (l *loop) claimJobs(ctx context.Context, view *snapshot.Snapshot, candidates []candidate) (claimed []candidate, claimErr error) {
	if l.isDryRun() {
		for _, c := range candidates {
			l.preview.jobs = append(l.preview.jobs, forecastPlan(view, c))
		}
		return nil, nil
	}
	errs := make([]error, len(candidates))
	var claims errgroup.Group
	claims.SetLimit(maxParallelClaims)
	for i, c := range candidates {
		claims.Go(func() error {
			candidates[i].job, errs[i] = l.scheduler.Engine.ClaimJob(ctx, view.Claims, c.record, c.validated, c.policy)
			return nil
		})
	}
	_ = claims.Wait()
	for i, c := range candidates {
		switch {
		case errs[i] == nil:
			claimed = append(claimed, c)
		case errors.Is(errs[i], claim.ErrLost):
			l.contended = true
		default:
			claimErr = fmt.Errorf("cannot claim #%s: %w", c.record.Issue, errs[i])
		}
	}
	return claimed, claimErr
}

// startJobs claims candidates, and starts and returns the successful ones. It applies no limit.
func (l *loop) startJobs(ctx context.Context, view *snapshot.Snapshot, candidates ...candidate) (started []issue.Key, err error) {
	claimed, err := l.claimJobs(ctx, view, candidates)
	for _, c := range claimed {
		started = append(started, c.record.Issue)
		l.startJob(ctx, view, c)
	}
	return started, err
}

// startJob runs a claimed job in the background. From then on, only that job may access c.record.
func (l *loop) startJob(ctx context.Context, view *snapshot.Snapshot, c candidate) {
	ctx, cancel := context.WithCancelCause(ctx)
	l.active[c.record.Issue] = newActiveJob(view, c, cancel, l.poller.ChangeCount())
	panichook.Go(func() {
		defer cancel(nil)
		l.finished <- l.scheduler.runJob(ctx, c)
	})
}

// runJob runs a claimed job until it is idle.
func (s *Scheduler) runJob(ctx context.Context, c candidate) report.Outcome {
	record := c.record
	before, changeKey := record.TotalUsage(), record.ChangeKey(s.Redactor.PrivateDirs)
	if record.State() == job.Running && record.Kind == job.ChangeJob {
		s.Events.Info(event.JobStarted, record.Issue, "working on {title:q} in {branch}", record.Title, record.Branch)
	}
	after, err := c.job.Run(ctx)
	outcome := report.NewOutcome(after, c.policy)
	outcome.Err, outcome.Usage = err, after.TotalUsage().Sub(before)
	outcome.Unchanged = c.isRetry && after.ChangeKey(s.Redactor.PrivateDirs) == changeKey
	if err == nil {
		outcome.Err = s.Store.DeleteJobResults(after.Issue)
	} else if errors.Is(err, claim.ErrLost) {
		detachedCtx := context.WithoutCancel(ctx)
		if remote, err := s.Jobs.Fetch(detachedCtx, after.Issue); err == nil && after.AdoptStop(remote.Record, time.Now()) {
			outcome.Err = s.Jobs.Save(detachedCtx, remote.Snapshot, after)
		}
	}
	if !outcome.Unchanged || outcome.MergeBlocker != nil {
		s.Events.Emit(outcome.ToEvent())
	}
	return outcome
}
