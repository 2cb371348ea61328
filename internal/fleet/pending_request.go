package fleet

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/runner"
)

// pendingRequest is a request whose response the engine is waiting for.
type pendingRequest struct {
	request          runner.Request
	responses        chan runner.Response
	heartbeatTimeout time.Duration // a worker that sends no report for this long counts as lost

	mu           sync.Mutex
	callbacks    *runner.Callbacks // nil once the engine has stopped waiting
	runID        string            // the run that the request is assigned to
	runAge       time.Duration     // age of that run at its last report
	lastReportAt time.Time
	rejectionErr error                // returned for reports that arrive after the engine has stopped waiting
	usageByRun   map[string]job.Usage // keyed by run ID
	totalUsage   job.Usage
	stopping     bool
	workerError  string
}

func newPendingRequest(request runner.Request, p runner.Callbacks, heartbeatTimeout time.Duration) *pendingRequest {
	return &pendingRequest{request: request, callbacks: &p, heartbeatTimeout: heartbeatTimeout, rejectionErr: errUnknownRequest, responses: make(chan runner.Response, 1), usageByRun: map[string]job.Usage{}}
}

// close stops waiting, and returns the ID of the run that the request was last assigned to.
func (e *pendingRequest) close() (runID string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.callbacks = nil
	return e.runID
}

func (e *pendingRequest) hasReportSince(t time.Time) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.lastReportAt.After(t)
}

// isAssigned reports whether a worker has sent a report within heartbeatTimeout.
func (e *pendingRequest) isAssigned() bool {
	return e.hasReportSince(time.Now().Add(-e.heartbeatTimeout))
}

// requestStop makes the next acknowledgment tell the worker to stop, and reports whether a worker is assigned.
func (e *pendingRequest) requestStop() bool {
	e.mu.Lock()
	e.stopping = true
	e.mu.Unlock()
	return e.isAssigned()
}

var (
	// errUnknownRequest can be transient: a restarted engine has no pending request until it resumes the job.
	errUnknownRequest  = errors.New("the engine has no pending request with the given ID")
	errCompleted       = errors.New("the request is already completed")
	errAlreadyAssigned = errors.New("the request is assigned to another worker")
)

// handleReport processes a worker's report. A request is assigned to a run from its first report until
// heartbeatTimeout passes without one. Other runs are rejected meanwhile, because Temporal starts a new run whenever
// it misses a heartbeat, even during its own outage. Only an older or finished run takes over, which discards the
// least paid work.
func (e *pendingRequest) handleReport(r report) (reportAck, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.callbacks == nil {
		return reportAck{}, e.rejectionErr
	}
	// Count the usage of every run, including a rejected one.
	counted, known := e.usageByRun[r.RunID]
	if !known {
		counted = r.AcknowledgedUsage
	}
	e.usageByRun[r.RunID], e.totalUsage = r.Usage, e.totalUsage.Add(r.Usage.Sub(counted))
	e.callbacks.OnUsage(e.totalUsage)

	if r.RunID != e.runID {
		finished := r.Response != nil && !r.Response.Outcome.Interrupted
		if sinceLastReport := time.Since(e.lastReportAt); sinceLastReport < e.heartbeatTimeout && !finished && r.Age <= e.runAge+sinceLastReport {
			return reportAck{}, errAlreadyAssigned
		}
		e.workerError = ""
		fmt.Fprintf(e.callbacks.Output, "[on the worker %s]\n", r.Worker)
	}
	e.runID, e.runAge, e.lastReportAt = r.RunID, r.Age, time.Now()
	_, _ = e.callbacks.Output.Write(r.Output)
	switch {
	case r.Error != "":
		e.workerError, e.lastReportAt = fmt.Sprintf("the worker %s cannot run it: %s", r.Worker, r.Error), time.Time{}
		fmt.Fprintf(e.callbacks.Output, "[%s]\n", e.workerError)
	case r.Response != nil:
		// Store the response first, because the worker deletes its copy on acknowledgment.
		if err := e.callbacks.StoreResponse(*r.Response); err != nil {
			return reportAck{}, err
		}
		e.responses <- *r.Response
		e.callbacks, e.rejectionErr = nil, errCompleted
	}
	return reportAck{Stop: e.stopping}, nil
}

// wrapError returns the error that the worker reported, if any, and otherwise wraps Temporal's less detailed err.
func (e *pendingRequest) wrapError(err error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.workerError != "" {
		return errors.New(e.workerError)
	}
	return fmt.Errorf("%d attempts on workers have failed, the last with: %w", maxAttempts, err)
}
