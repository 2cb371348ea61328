package fleet

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/retry"
	"github.com/drover/drover/internal/runner"
)

const (
	reportInterval = 250 * time.Millisecond
	// maxOutputBytes is the size of the buffer for unacknowledged output. Further output is dropped.
	maxOutputBytes = 4 << 20
	// An agent continues for orphanRunTimeout without an acknowledgment from its engine. Its result is retained for
	// resultRetention.
	orphanRunTimeout, resultRetention = 10 * time.Minute, time.Hour
)

// execution is one worker's attempt to run a request.
type execution struct {
	*Worker
	engine      *engineClient
	id          string
	heartbeat   time.Duration
	startedAt   time.Time // zero until the request is assigned
	workCtx     context.Context
	cancelWork  func() // cancels workCtx
	releaseSlot func()

	reportMu                 sync.Mutex // serializes reports, so that they arrive in order
	mu                       sync.Mutex
	output                   []byte
	usage, acknowledgedUsage job.Usage
}

func (r *execution) execute() error {
	o, err := r.acquireAssignment()
	if err != nil {
		return err
	}
	r.startedAt = time.Now()
	lastAckAt := r.startedAt
	defer startTicker(reportInterval, func() {
		ack, err := r.sendReport(report{})
		if err == nil {
			lastAckAt = time.Now()
		}
		// While the engine is unreachable, only agent calls continue; checks stop after one heartbeat timeout.
		if ack.Stop || errors.Is(err, errAlreadyAssigned) || errors.Is(err, errCompleted) ||
			time.Since(lastAckAt) > orphanRunTimeout || o.Request.Call == nil && time.Since(lastAckAt) > r.heartbeat {
			r.cancelWork()
		}
	})()

	local, release, err := r.AcquireRunner(r.workCtx, o.Repository)
	if err != nil {
		return err
	}
	defer release()
	if err := r.engine.fetchObjects(r.workCtx, o, local.Mirror); err != nil {
		return err
	}
	response, err := o.Request.Execute(r.workCtx, local.Runner, runner.Progress{Output: r, OnUsage: func(total job.Usage) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.usage = total
		if total.USD >= o.Request.Call.BudgetUSD { // enforce the budget locally, in case the engine is unreachable
			r.cancelWork()
		}
	}})
	if err != nil {
		return err
	}
	r.Events.Info(event.WorkerFinished, "", "{repository}: {result}", o.Repository.Name, o.Request.Describe(response))

	if o.Request.Call == nil {
		return r.sendResponse(response, local.Mirror)
	}
	if err := r.sendResponseWithRetry(response, local.Mirror); err != nil {
		return err
	}
	if err := runner.DeleteCachedResult(local.Store, *o.Request.Call); err != nil {
		r.Events.Warn(event.WorkerError, "", "{error}", err)
	}
	return nil
}

// acquireAssignment verifies that the request is not assigned to another run, and fetches its assignment.
func (r *execution) acquireAssignment() (o assignment, err error) {
	ack, err := r.sendReport(report{})
	if errors.Is(err, errUnreachable) || errors.Is(err, errUnknownRequest) { // the first attempt may have refreshed the engine's address
		ack, err = r.sendReport(report{})
	}
	// The engine detects a dead worker up to one heartbeat timeout later than Temporal, so retry for that long. A worker
	// that is still assigned afterward is alive.
	for deadline := time.Now().Add(r.heartbeat); errors.Is(err, errAlreadyAssigned) && r.workCtx.Err() == nil && time.Now().Before(deadline); {
		time.Sleep(reportInterval)
		ack, err = r.sendReport(report{})
	}
	switch {
	case err != nil:
		return o, err
	case ack.Stop:
		return o, context.Canceled
	}
	err = r.engine.sendRequest(r.workCtx, http.MethodGet, "", nil, newJSONDecoder(&o))
	return o, err
}

// sendResponseWithRetry retries sendResponse for up to resultRetention, because a lost result means paying for the
// call again.
func (r *execution) sendResponseWithRetry(response runner.Response, m *git.Mirror) error {
	deadline := time.Now().Add(resultRetention)
	err := r.sendResponse(response, m)
	for delay := reportInterval; err != nil && !errors.Is(err, errCompleted); delay = min(2*delay, r.heartbeat/4) {
		if errors.Is(err, errAlreadyAssigned) || time.Now().After(deadline) || r.shutdownCtx.Err() != nil {
			return err
		}
		if delay == reportInterval {
			r.Events.Warn(event.WorkerError, "", "cannot upload a result; retrying for an hour: {error}", err)
			fmt.Fprintf(r, "[the result could not be uploaded: %v]\n", err)
			r.releaseSlot()
		}
		_ = retry.Sleep(r.shutdownCtx, delay) // during shutdown, make one more attempt
		// Probe with an empty report first, which is cheaper than uploading a pack that is rejected.
		if _, err = r.sendReport(report{}); err == nil || errors.Is(err, errAlreadyAssigned) {
			err = r.sendResponse(response, m)
		}
	}
	return nil
}

func (r *execution) sendResponse(response runner.Response, m *git.Mirror) error {
	if err := r.engine.uploadChangeset(r.uploadCtx, response.Outcome.Changeset, m); err != nil {
		return err
	}
	_, err := r.sendReport(report{Response: &response, Secrets: r.ListSecrets()})
	return err
}

// Write buffers p for the next report.
func (r *execution) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.output = append(r.output, p[:min(len(p), maxOutputBytes-len(r.output))]...)
	return len(p), nil
}

// sendReport adds the unacknowledged output and usage to message, and sends it to the engine.
func (r *execution) sendReport(message report) (ack reportAck, err error) {
	r.reportMu.Lock()
	defer r.reportMu.Unlock()
	ctx, cancel := context.WithTimeout(r.uploadCtx, shutdownTimeout)
	defer cancel()
	if !r.startedAt.IsZero() && r.workCtx.Err() == nil {
		message.Age = time.Since(r.startedAt)
	}
	r.mu.Lock()
	message.RunID, message.Worker, message.Output, message.Usage, message.AcknowledgedUsage = r.id, r.name, r.output, r.usage, r.acknowledgedUsage
	r.mu.Unlock()
	err = r.engine.sendRequest(ctx, http.MethodPost, "/reports", encodeJSON(message), newJSONDecoder(&ack))
	if err == nil || errors.Is(err, errAlreadyAssigned) { // the engine also counts the usage of a rejected run
		r.mu.Lock()
		defer r.mu.Unlock()
		r.output, r.acknowledgedUsage = r.output[len(message.Output):], message.Usage
	}
	return ack, err
}
