package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/drover/drover/internal/event"
)

// errWorkerFailed is returned to Temporal instead of the worker's actual error, which might contain a secret.
var errWorkerFailed = errors.New("the worker cannot run the request; see the worker's log")

// runActivity is the Temporal activity. It occupies a slot until it returns; an execution that only waits for its
// engine continues without the slot. The execution does not use ctx, because the SDK also cancels ctx when Temporal
// is only unreachable.
func (w *Worker) runActivity(ctx context.Context, t workflowInput) error {
	info := activity.GetInfo(ctx)
	workCtx, stop := context.WithCancel(w.shutdownCtx)
	r := &execution{
		Worker: w, id: rand.Text(), workCtx: workCtx, cancelWork: stop, heartbeat: info.HeartbeatTimeout,
		engine: &engineClient{http: w.http, temporal: w.temporal, requestID: t.ID, address: t.EngineAddress, maxQueryInterval: info.HeartbeatTimeout / 2},
	}
	result := make(chan error, 1)
	w.runs.Go(func() {
		defer stop()
		// Send heartbeats directly: the SDK's heartbeats stop when the activity returns, and are throttled to 80% of the
		// timeout.
		defer startTicker(r.heartbeat/2, func() {
			ctx, cancel := context.WithTimeout(w.uploadCtx, r.heartbeat/2)
			defer cancel()
			if temporal.IsCanceledError(w.temporal.RecordActivityHeartbeat(ctx, info.TaskToken)) {
				stop()
			}
		})()
		inSlot := true
		r.releaseSlot = sync.OnceFunc(func() { inSlot = false; result <- activity.ErrResultPending })
		err := r.reportFailure(r.execute())
		if inSlot {
			result <- err
			return
		}
		ctx, cancel := context.WithTimeout(w.uploadCtx, r.heartbeat/2)
		defer cancel()
		_ = w.temporal.CompleteActivity(ctx, info.TaskToken, nil, err) // on error, the activity times out
	})
	return <-result
}

// reportFailure logs err and sends it to the engine. It returns the error that is safe to pass to Temporal.
func (r *execution) reportFailure(err error) error {
	if err == nil || errors.Is(err, errUnknownRequest) || errors.Is(err, errCompleted) || errors.Is(err, errAlreadyAssigned) {
		return nil // the engine starts another workflow if it needs one
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("the run was canceled")
	} else if r.Events.Warn(event.WorkerError, "", "{error}", err); errors.Is(err, errUnreachable) {
		return err
	}
	_, _ = r.sendReport(report{Error: err.Error(), Secrets: r.ListSecrets()}) // Temporal also notifies the engine of the failure
	return errWorkerFailed
}

// startTicker calls f every interval until stop is called. stop waits for a call in progress.
func startTicker(interval time.Duration, f func()) (stop func()) {
	stopped, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		for ticks := time.Tick(interval); ; {
			select {
			case <-ticks:
				f()
			case <-stopped:
				return
			}
		}
	}()
	return func() { close(stopped); <-done }
}
