package runner

import (
	"context"
	"crypto/rand"
	"errors"
)

// ErrNoRunner indicates that no worker can currently run calls. It does not count against an issue.
var ErrNoRunner = errors.New("the fleet is unavailable")

// RemoteRunner runs calls and checks on other machines.
type RemoteRunner struct {
	// Send runs a request. A request that is resent with the same id after a crash is not run again.
	Send func(ctx context.Context, id string, request Request, callbacks Callbacks) (Response, error)
}

// RunAgent implements Runner.
func (r RemoteRunner) RunAgent(ctx context.Context, spec Spec, progress Progress) (Outcome, error) {
	response, err := r.Send(ctx, spec.getCacheKey(), Request{Call: &spec}, Callbacks{
		Output: progress.getOutput(), OnUsage: progress.reportUsage,
		StoreResponse: func(response Response) error { return progress.saveResult(response.Outcome, true) },
	})
	if err != nil {
		return Outcome{Changeset: spec.Draft}, err
	}
	return response.Outcome, nil
}

// RunChecks implements Runner.
func (r RemoteRunner) RunChecks(ctx context.Context, spec CheckSpec, progress Progress) (CheckResult, error) {
	response, err := r.Send(ctx, "checks-"+rand.Text(), Request{Checks: &spec}, Callbacks{
		Output: progress.getOutput(), OnUsage: progress.reportUsage, StoreResponse: func(Response) error { return nil },
	})
	return response.CheckResult, err
}
