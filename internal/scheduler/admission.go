package scheduler

import (
	"cmp"
	"context"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/snapshot"
)

// admitJobs claims candidates and starts them. Other machines may claim concurrently, so it recounts afterward and
// releases the claims that exceed the limits. The last machine to claim sees all other claims, so the limits are
// never exceeded.
func (b *boardScope) admitJobs(ctx context.Context, view *snapshot.Snapshot, candidates []candidate) error {
	claimed, claimErr := b.loop.claimJobs(ctx, view, candidates)
	if len(claimed) == 0 {
		return claimErr
	}
	latest, err := b.scheduler.Jobs.Claims.FetchSnapshot(ctx)
	remaining := snapshot.ComputeCapacity(latest, b.scheduler.Jobs.Claims, b.scheduler.Limits)
	for len(claimed) > 0 {
		last := claimed[len(claimed)-1]
		if err == nil && remaining.Running >= 0 && (remaining.Open >= 0 || last.validated == nil) {
			break
		}
		if err := last.job.UndoClaim(ctx); err != nil {
			b.scheduler.Events.Warn(event.ClaimError, last.record.Issue, "cannot release the claim: {error}", err)
		}
		claimed, b.loop.contended = claimed[:len(claimed)-1], true
		remaining.Running++
		remaining.Open++
	}
	for _, c := range claimed {
		if c.validated != nil {
			b.issueQuota -= c.issueCount
			for _, key := range c.record.Issues() {
				b.attempted[key] = true
			}
		}
		b.loop.startJob(ctx, view, c)
	}
	return cmp.Or(err, claimErr)
}
