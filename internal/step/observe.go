package step

import (
	"context"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/observe"
)

// runObserve rereads a running job's issues and pull request, and caches the issues' current text for later agent
// calls.
func (e *Executor) runObserve(ctx context.Context, req Request) (job.Result, error) {
	result, err := e.readObservation(ctx, req.Record)
	if err != nil && req.Step.Optional {
		e.Events.Warn(event.StepError, req.Record.Issue, "cannot read the issue again, so the job continues: {error}", e.Redactor.Redact(err.Error()))
		return job.InterruptedResult{}, nil
	}
	return result, err
}

func (e *Executor) readObservation(ctx context.Context, r *job.Record) (result job.ObserveResult, err error) {
	var cache *observe.ReadCache
	validated := e.promptContext.GetValidatedIssues()
	if result.Validated = !r.IssueTracking.HasBaseline && len(validated) > 0; result.Validated {
		cache, err = e.Observer.ReadValidatedState(ctx, validated)
	} else {
		cache, err = e.Observer.ReadCurrentState(ctx, r)
	}
	if err != nil {
		return result, err
	}
	if result.Activity, err = e.Observer.ObserveActivity(ctx, r, cache); err != nil {
		return result, err
	}
	for key, issue := range result.Activity.Issues {
		if issue.UntrustedEditor != "" {
			continue
		}
		if err := e.promptContext.UpdateIssue(ctx, cache, key); err != nil {
			return result, err
		}
	}
	return result, nil
}
