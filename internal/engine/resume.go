package engine

import (
	"context"
	"time"

	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/observe"
)

// Observe applies a rename of the base branch to r, and reads what has happened to the job.
func (e *Engine) Observe(ctx context.Context, r *job.Record, cache *observe.ReadCache, policy job.Policy) (job.Observation, error) {
	if err := e.Observer.ApplyBaseRename(ctx, r, cache); err != nil {
		return job.Observation{}, err
	}
	return e.Observer.Observe(ctx, r, cache, policy)
}

// PreviewResume returns the record of c as it would be if the job were resumed now, and whether the job would have
// work to do. It performs no writes.
func (e *Engine) PreviewResume(ctx context.Context, c claim.Claim, cache *observe.ReadCache, policy job.Policy, byUser bool) (*job.Record, bool, error) {
	r, err := e.Jobs.LoadRecord(c)
	if err != nil {
		return nil, false, err
	}
	observation, err := e.Observe(ctx, r, cache, policy)
	if err != nil {
		return nil, false, err
	}
	before, cause, previousLabel := r.State(), r.Cause(), r.HoldState.Label+r.PullRequestText.MergeBan
	// Store the clamped timestamps, or the CI wait would restart at every observation.
	hasClockSkew := before == job.InReview && r.HasFutureTimestamp(time.Now())
	// Store the baseline, or every observation would treat the issue's current text as the text that the agents received.
	needsBaseline := r.TracksActivity() && !r.IssueTracking.HasBaseline
	r.Resume(observation, job.ResumeOptions{ByUser: byUser, Takeover: c.State == claim.StateHeld}, policy, time.Now())
	// A new cause of a pause, or a new hold on a merge, is stored and so reported.
	newlyHeld := r.State() == job.Paused && r.Cause() != cause || r.HoldState.Label+r.PullRequestText.MergeBan != previousLabel && r.MergeMode(policy) != job.NoMerge
	canAsk := byUser && e.Prompter != nil && r.Question != nil && !r.HasChangesOnOtherMachine()
	return r, c.State == claim.StateHeld || r.Outcome != nil || r.State() != before || observation.Answer != nil || len(r.Next(policy)) > 0 || canAsk || hasClockSkew || needsBaseline || newlyHeld, nil
}
