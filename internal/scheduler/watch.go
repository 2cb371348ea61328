package scheduler

import (
	"context"
	"errors"
	"maps"
	"runtime/debug"
	"time"

	"github.com/drover/drover/internal/budget"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/retry"
	"github.com/drover/drover/internal/runner"
	"github.com/drover/drover/internal/snapshot"
)

// failureReportThreshold is the number of consecutive failed cycles after which Watch calls onReport.
const failureReportThreshold = 3

// Watch runs cycles until ctx is done, and calls onReport for each cycle that did work. It returns an error only if
// the first observation of the board fails.
func (s *Scheduler) Watch(ctx context.Context, policy job.Policy, onReport func(report.Cycle)) error {
	boardPoller := s.newPoller()
	boardPoller.Poll(ctx) // record the revision before the first read, so that no change between the two is missed
	history := newBoardHistory()
	var lastMessage string
	var failedCycleCount int // consecutive
	var failedAt time.Time
	for first := true; ctx.Err() == nil; first = false {
		issuesToday, err := s.Store.CountIssuesSince(budget.StartOfToday())
		if err != nil && first {
			return err
		} else if err != nil {
			s.Events.Warn(event.SchedulerError, "", "not starting new jobs: {cause}", err)
			_ = retry.Sleep(ctx, s.Limits.PollInterval.Duration)
			continue
		}
		// Consecutive job failures suspend dispatching only for the backoff duration.
		if history.consecutiveFailures >= s.Limits.MaxFailures && time.Since(failedAt) > s.Limits.Backoff.Duration {
			history.consecutiveFailures = 0
		}
		l, failuresBefore := s.newLoop(boardPoller), history.consecutiveFailures
		b := newBoardScope(l, policy, history)
		b.issueQuota, b.quotaDay = s.Limits.MaxIssues-issuesToday, budget.StartOfToday()
		l.result.Err = l.run(ctx, b)
		result := l.result
		if history.consecutiveFailures > failuresBefore {
			failedAt = time.Now()
		}
		maps.DeleteFunc(history.releases, func(_ issue.Key, last leaseRelease) bool { return time.Since(last.releasedAt) > snapshot.MaxCacheAge })

		message := result.StopReason
		switch {
		case !result.IsEmpty() || result.BaseStartedFailing:
			onReport(result)
		case result.Err != nil && first && !errors.Is(result.Err, runner.ErrNoRunner):
			return result.Err
		case result.Err != nil:
			message = result.Err.Error()
			if failedCycleCount++; failedCycleCount == failureReportThreshold {
				onReport(result)
			}
		}
		if result.Err == nil {
			failedCycleCount = 0
		}
		if message != lastMessage && message != "" {
			s.Events.Warn(event.SchedulerError, "", "not starting new jobs: {cause}", message)
		}
		lastMessage = message
		if first || !result.IsEmpty() {
			debug.FreeOSMemory() // the runtime would take minutes to return the cycle's memory to the OS
		}
		boardPoller.WaitForChange(ctx, b.needsPolling || result.Err != nil)
	}
	return nil
}
