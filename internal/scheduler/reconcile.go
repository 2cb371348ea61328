package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/engine"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/snapshot"
)

// retryDelay is how long a job with a failed step is not retried, unless another process changes its claim.
const retryDelay = time.Minute

// reconcileJobs resumes the jobs that have no lease holder and have a runnable step.
func (b *boardScope) reconcileJobs(ctx context.Context, view *snapshot.Snapshot, remaining *snapshot.Capacity) error {
	available := b.listAvailableJobs(view)
	if err := b.loop.recheckFailingBases(ctx, view, available...); err != nil {
		return err
	}
	// A permanent error may be specific to one job, and recurs when that job is resumed below.
	if err := b.scheduler.prefetchPullRequests(ctx, view, available); engine.IsTransient(err) {
		return err
	}
	var candidates, agentless []candidate
	var blockedByBase *job.Record // a job that waits for a failing base
	for _, c := range available {
		record, runnable, err := b.scheduler.Engine.PreviewResume(ctx, c, view.Cache, b.policy, false)
		if engine.IsTransient(err) || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		} else if err != nil {
			b.reportJobError(c.Record.Issue, err)
			continue
		}
		delete(b.history.reportedErrors, record.Issue)
		view.UpdateIssueStatus(record, runnable)
		if len(record.InheritedFailures()) > 0 {
			blockedByBase = record
		}
		switch {
		case !runnable || b.suppressMergeRetry(c, record):
			b.trackWaitingJob(view, c, record)
		case record.State() != job.Running && !slices.ContainsFunc(record.Next(b.policy), job.Step.MayLeadToCall) || record.IsApproved() && !record.IsPublished():
			agentless = append(agentless, candidate{record: record, policy: b.policy, isRetry: b.isRetry(c, record)})
		case remaining.Running <= 0 || b.scheduler.Budget.DescribeExhaustion() != "":
			b.needsPolling = true
		default:
			if allowed, err := b.canStart(ctx, view, record); err != nil {
				return err
			} else if allowed {
				remaining.Running--
				candidates = append(candidates, candidate{record: record, policy: b.policy})
			}
		}
	}
	// Finalizing, merging and fixing labels call no agent, so no limit applies.
	_, err := b.loop.startJobs(ctx, view, agentless...)
	if err == nil && blockedByBase != nil && b.policy.BaseFix && !b.loop.isDryRun() {
		var note string
		if note, err = b.startBaseFix(ctx, view, b.scheduler.newCIFailureDescriber(ctx, view, blockedByBase)); note != "" && note != b.lastBaseFixMessage {
			b.lastBaseFixMessage = note
			b.scheduler.Events.Info(event.BaseFailing, blockedByBase.Issue, "it waits for the failing base branch: {detail}", note)
		}
	}
	if err != nil {
		return err
	}
	return b.admitJobs(ctx, view, candidates)
}

// prefetchPullRequests reads the pull requests of the jobs in claims in one batch.
func (s *Scheduler) prefetchPullRequests(ctx context.Context, view *snapshot.Snapshot, claims []claim.Claim) error {
	records := make([]*job.Record, len(claims))
	for i, c := range claims {
		records[i] = c.Record
	}
	return s.Observer.PrefetchPullRequests(ctx, view.Cache, records)
}

// reportJobError reports, once per job, that the job of issue cannot be reconciled. Other jobs are unaffected.
func (b *boardScope) reportJobError(key issue.Key, err error) {
	if !b.history.reportedErrors[key] {
		b.history.reportedErrors[key] = true
		if !b.loop.isDryRun() { // a job's events are stored
			b.scheduler.Events.Warn(event.JobError, key, "the job cannot be reconciled: {error}", err)
		}
		b.loop.result.JobErrors = append(b.loop.result.JobErrors, fmt.Sprintf("#%s cannot be reconciled: %v", key, err))
	}
}

// isRetry reports whether the job is resumed only to retry a step that did not complete last time.
func (b *boardScope) isRetry(c claim.Claim, record *job.Record) bool {
	privateDirs := b.scheduler.Redactor.PrivateDirs
	same := c.Record.ChangeKey(privateDirs) == record.ChangeKey(privateDirs)
	return (len(c.Record.FailedStepKinds) > 0 || c.Record.MergeGate.Rejected || c.Record.State() == job.Stopped || !c.Record.IssueTracking.HasBaseline) && same
}

// listAvailableJobs lists the jobs that this cycle can claim.
func (b *boardScope) listAvailableJobs(view *snapshot.Snapshot) []claim.Claim {
	return slices.DeleteFunc(view.Claims.Jobs(), func(c claim.Claim) bool {
		if c.State == claim.StateEnded || b.loop.active[c.Record.Issue] != nil {
			return true
		}
		if err := b.scheduler.Jobs.Claims.ValidateExpiry(c); err != nil {
			b.reportJobError(c.Record.Issue, err)
		}
		state := c.Record.State()
		b.needsPolling = b.needsPolling || c.State == claim.StateHeld || len(c.Record.FailedStepKinds) > 0 || state != job.InReview && state != job.Failed && state != job.Stopped
		if b.isInRetryDelay(c) {
			if _, isWaiting := c.Record.NextPollDelay(b.policy, time.Now()); isWaiting && c.State != claim.StateHeld {
				b.scheduleObservation(b.history.releases[c.Record.Issue].releasedAt.Add(retryDelay))
			}
			return true
		}
		// If this process holds the claim of an inactive job, it failed to release the lease and may reclaim it.
		return b.scheduler.Jobs.Claims.IsActive(c) && c.Owner != b.scheduler.Jobs.Claims.Self || b.history.idleJobs[c.Record.Issue] == computeFingerprint(view, c)
	})
}

// trackWaitingJob schedules the next observation of a job that has no runnable step.
func (b *boardScope) trackWaitingJob(view *snapshot.Snapshot, c claim.Claim, record *job.Record) {
	// A CI result does not change the forge's revision, so pending CI must be polled.
	ci := record.PullRequestSnapshot.CI
	isCIPending := record.IsPublished() && ci != job.CISuccess && (ci != job.CIAbsent || time.Since(record.CI.Since) < b.policy.CIGrace)
	wait, isWaiting := record.NextPollDelay(b.policy, time.Now())
	if isCIPending || isWaiting {
		b.needsPolling = true
	} else if record.Halt == nil && record.PullRequest != nil {
		b.history.idleJobs[record.Issue] = computeFingerprint(view, c)
	}
	if isWaiting {
		b.scheduleObservation(time.Now().Add(min(wait, b.scheduler.Limits.PollInterval.Duration)))
	}
	b.loop.result.UpdateMergeBlocker(report.NewOutcome(record, b.policy))
}

// scheduleObservation keeps the cycle alive for a job that waits to be merged, and sets the next observation to no
// later than at.
func (b *boardScope) scheduleObservation(at time.Time) {
	if b.nextObserveAt.IsZero() || at.Before(b.nextObserveAt) {
		b.nextObserveAt = at
	}
}

// isInRetryDelay reports whether a stalled job was released less than retryDelay ago. It prevents a busy retry loop.
func (b *boardScope) isInRetryDelay(c claim.Claim) bool {
	last := b.history.releases[c.Record.Issue]
	isStalled := len(c.Record.FailedStepKinds) > 0 && (c.Record.Halt == nil || !c.Record.Halt.Expected) || c.State == claim.StateHeld
	isStalled = isStalled || c.Record.State() == job.Paused && !c.Record.Halt.Expected
	return isStalled && last.leaseID == c.Record.LeaseID && time.Since(last.releasedAt) < retryDelay
}

// suppressMergeRetry reports whether the job's only next step is to retry a merge that the forge rejected, with no
// change since. It stores the result in record's merge gate.
func (b *boardScope) suppressMergeRetry(c claim.Claim, record *job.Record) bool {
	last, next := b.history.releases[c.Record.Issue], record.Next(b.policy)
	record.MergeGate.Rejected = c.Record.MergeGate.Rejected && len(next) == 1 && next[0].Kind == job.Merge &&
		last.leaseID == c.Record.LeaseID && last.changeCount == b.loop.poller.ChangeCount() && time.Since(last.releasedAt) < snapshot.MaxCacheAge
	return record.MergeGate.Rejected
}

// jobFingerprint changes whenever a job's claim, branch or base changes.
type jobFingerprint struct{ claimSerial, branchTip, baseTip, targetTip string }

func computeFingerprint(view *snapshot.Snapshot, c claim.Claim) jobFingerprint {
	return jobFingerprint{c.Serial, view.Claims.Branches[c.Record.Branch], view.Claims.Branches[c.Record.Base], view.Claims.Branches[c.Record.TargetBranch()]}
}
