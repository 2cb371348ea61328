package scheduler

import (
	"context"
	"math"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/budget"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/snapshot"
)

// boardScope is one scheduling cycle. It lasts from the first observation of the board until none of its jobs is
// running and no job can be started.
type boardScope struct {
	loop      *loop
	scheduler *Scheduler
	policy    job.Policy
	history   *boardHistory

	// issueQuota is the number of issues that may still be started. isOverQuota is set if more issues were Ready.
	issueQuota  int
	isOverQuota bool
	// quotaDay is set if issueQuota applies to a day and not to the cycle.
	quotaDay time.Time
	// attempted holds the issues that were started or declined; they are not offered again.
	attempted map[issue.Key]bool
	confirmed map[issue.Key]bool
	// planFingerprints holds the fingerprint of each plan when this cycle last started a job on it.
	planFingerprints   map[issue.Key]planFingerprint
	baseFixCount       int
	lastBaseFixMessage string
	cleanedUp          bool

	// The remaining fields describe the current iteration.
	observedAt  time.Time
	baseFailure string
	// nextObserveAt is when to next observe a job that only waits to be merged, or zero if there is none.
	nextObserveAt time.Time
	// needsPolling is set if a job or issue may become runnable without a change on the board.
	needsPolling bool
}

// boardHistory is the state that Watch carries from one cycle to the next.
type boardHistory struct {
	consecutiveFailures int // reset when a job reaches review or is merged
	// reportedReasons holds the last reason logged for each skipped issue.
	reportedReasons map[issue.Key]board.IneligibleReason
	// reportedErrors holds the jobs for which a reconciliation error has been logged.
	reportedErrors map[issue.Key]bool
	// releases holds the last lease release of each job by this process.
	releases map[issue.Key]leaseRelease
	// idleJobs holds the fingerprint of each job that has a pull request and nothing to run or wait for. It is cleared
	// whenever the tracker is reread.
	idleJobs map[issue.Key]jobFingerprint
	// cleanedAt is when closed issues were last listed. openAtCleanup holds the issues that were open at the last cleanup.
	cleanedAt     time.Time
	openAtCleanup []issue.Key
}

type leaseRelease struct {
	leaseID     string
	releasedAt  time.Time
	changeCount int // Poller.ChangeCount at the time of the release
}

func newBoardHistory() *boardHistory {
	return &boardHistory{reportedReasons: map[issue.Key]board.IneligibleReason{}, reportedErrors: map[issue.Key]bool{}, releases: map[issue.Key]leaseRelease{}, idleJobs: map[issue.Key]jobFingerprint{}}
}

func newBoardScope(l *loop, policy job.Policy, history *boardHistory) *boardScope {
	return &boardScope{
		loop: l, scheduler: l.scheduler, policy: policy, history: history, issueQuota: l.scheduler.Limits.MaxIssues,
		attempted: map[issue.Key]bool{}, confirmed: map[issue.Key]bool{}, planFingerprints: map[issue.Key]planFingerprint{},
	}
}

func (b *boardScope) iterate(ctx context.Context) error {
	err := b.startJobs(ctx)
	b.scheduler.Heartbeat.RecordObservation(err, b.loop.result.StopReason)
	return err
}

// startJobs observes the board once, and starts every job that can be started.
func (b *boardScope) startJobs(ctx context.Context) error {
	s, l := b.scheduler, b.loop
	// Reset nextObserveAt first: if the observation fails, a time in the past would cause a busy loop instead of a wait
	// for the next poll.
	b.observedAt, b.nextObserveAt, b.needsPolling = time.Now(), time.Time{}, true
	if !l.isDryRun() {
		if err := s.Store.CheckDiskSpace(); err != nil {
			return err
		}
	}
	view, isFresh, err := l.poller.Load(ctx, snapshot.Query{AllowStacking: b.policy.Stack})
	if err != nil {
		return err
	}
	if view.Cache.Unchanged = !isFresh; isFresh {
		clear(b.history.idleJobs)
	}
	if isFresh && !b.cleanedUp && !l.isDryRun() {
		b.cleanUp(ctx, view)
		b.cleanedUp = true
	}
	b.needsPolling, b.baseFailure, l.result.StopReason, l.result.SkippedIssues = false, "", "", nil
	for _, j := range l.active {
		j.applySnapshot(view, s.Labels, l.poller.ChangeCount())
	}
	if today := budget.StartOfToday(); !b.quotaDay.IsZero() && today.After(b.quotaDay) {
		b.quotaDay, b.issueQuota = today, s.Limits.MaxIssues
	}
	if s.Fleet != nil && !l.isDryRun() { // without a worker, a new job would pause immediately
		if _, err := s.Fleet.CountWorkers(ctx); err != nil {
			return err
		}
	}
	remaining := snapshot.ComputeCapacity(view.Claims, s.Jobs.Claims, s.Limits)
	if l.isDryRun() && remaining.Running > 0 { // the cycle would start the other jobs as the first ones finish
		remaining.Running = math.MaxInt
	}
	if err := b.reconcileJobs(ctx, view, &remaining); err != nil {
		return err
	}
	if err := b.reconcilePlans(ctx, view, remaining); err != nil {
		return err
	}
	return b.dispatchIssues(ctx, view, remaining)
}

// getWakeup returns the earliest time at which a job of this cycle can resume from a short pause or be merged. It
// ignores pauses that ended before the last observation.
func (b *boardScope) getWakeup() wakeup {
	next := wakeup{at: b.nextObserveAt, everyPoll: b.needsPolling}
	for _, outcome := range b.loop.result.Outcomes {
		if at, shouldWait := outcome.GetResumeTime(); shouldWait && b.loop.active[outcome.Record.Issue] == nil && at.After(b.observedAt) && (next.at.IsZero() || at.Before(next.at)) {
			next.at = at
		}
	}
	return next
}

func (b *boardScope) recordOutcome(outcome report.Outcome) {
	b.history.releases[outcome.Record.Issue] = leaseRelease{outcome.Record.LeaseID, time.Now(), b.loop.poller.ChangeCount()}
	switch state := outcome.Record.State(); {
	case outcome.Unchanged:
	case state == job.Failed:
		b.history.consecutiveFailures++
	case state == job.InReview, state == job.Merged:
		b.history.consecutiveFailures = 0
	}
}
