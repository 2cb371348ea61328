package fleet

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/runner"
)

// shutdownTimeout is how long a worker has to upload its partial work after a stop request.
const shutdownTimeout = time.Minute

// Dispatcher sends an engine's requests to the fleet. It connects lazily, on first use.
type Dispatcher struct {
	Config config.Fleet
	Mirror *git.Mirror
	// Machine is included in request IDs to distinguish them from those of other state directories.
	Machine           string
	GetRepositorySpec func() (RepositorySpec, error)

	mu              sync.Mutex // guards start and Close
	temporal        client.Client
	endpoint        *endpoint
	pending         sync.Map // id → *dispatch
	completed       sync.Map // IDs of recently completed requests and runs
	secrets         sync.Map
	lastWorkerCount atomic.Pointer[workerCount] // the last nonzero count
}

type workerCount struct {
	count     int
	countedAt time.Time
}

// start creates the Temporal client and the endpoint if needed. It is retried after a failure, because DNS and port
// errors can be transient.
func (d *Dispatcher) start() (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.temporal == nil {
		if d.temporal, err = newTemporalClient(d.Config, "drover-engine-"+d.Machine); err != nil {
			return err
		}
	}
	if d.endpoint == nil {
		d.endpoint, err = d.startEndpoint()
	}
	return err
}

// Close shuts down the endpoint and the Temporal client.
func (d *Dispatcher) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.endpoint != nil {
		d.endpoint.close()
	}
	if d.temporal != nil {
		d.temporal.Close()
	}
}

// ListSecrets lists the credentials that the workers' agents have used.
func (d *Dispatcher) ListSecrets() (values []string) {
	for value := range d.secrets.Range {
		values = append(values, value.(string))
	}
	return values
}

// CountWorkers returns the number of workers. If there is no worker or no server, it returns an error that names the
// fix.
func (d *Dispatcher) CountWorkers(ctx context.Context) (int, error) {
	if err := d.start(); err != nil {
		return 0, err
	}
	// Cache the count: every queued call requests it, and Temporal's response lists every worker.
	if last := d.lastWorkerCount.Load(); last != nil && time.Since(last.countedAt) < d.Config.Heartbeat.Duration/2 {
		return last.count, nil
	}
	n, err := countWorkers(ctx, d.temporal, d.Config)
	if err == nil && n == 0 {
		err = fmt.Errorf("no worker listens on the task queue %s at %s: start a worker with `drover worker`", d.Config.TaskQueue, d.Config.Address)
	}
	if err != nil {
		return 0, fmt.Errorf("%w: %w", runner.ErrNoRunner, err)
	}
	d.lastWorkerCount.Store(&workerCount{n, time.Now()})
	return n, nil
}

// Send runs request on a worker. If ctx is canceled, it waits for the worker's partial result.
func (d *Dispatcher) Send(ctx context.Context, id string, request runner.Request, p runner.Callbacks) (runner.Response, error) {
	if err := d.start(); err != nil {
		if !errors.Is(err, runner.ErrNoRunner) {
			err = fmt.Errorf("%w: %w", runner.ErrNoRunner, err)
		}
		return runner.Response{}, err
	}
	id = url.PathEscape("drover-" + d.Machine + "-" + id)
	e := newPendingRequest(request, p, d.Config.Heartbeat.Duration)
	d.pending.Store(id, e)
	d.completed.Delete(id)
	defer d.pending.Delete(id)
	defer e.close()

	response, err := d.waitForResponse(ctx, id, e)
	if err == nil {
		d.markCompleted(e.close())
		if !response.Outcome.Interrupted {
			d.markCompleted(id)
		}
	}
	return response, err
}

// markCompleted makes the endpoint return errCompleted for id during resultRetention, which is how long a worker
// retries sending a result.
func (d *Dispatcher) markCompleted(id string) {
	d.completed.Store(id, true)
	time.AfterFunc(resultRetention, func() { d.completed.Delete(id) })
}

func (d *Dispatcher) waitForResponse(ctx context.Context, id string, e *pendingRequest) (runner.Response, error) {
	superviseCtx, stop := context.WithCancel(ctx)
	defer stop()
	failed := make(chan error, 1)
	go func() { failed <- d.superviseWorkflow(superviseCtx, id, e) }()
	select {
	case response := <-e.responses:
		return response, nil
	case err := <-failed:
		go d.cancelWorkflow(id)
		for deadline := time.Now().Add(shutdownTimeout); e.requestStop() && time.Now().Before(deadline); {
			select {
			case response := <-e.responses:
				return response, nil
			case <-time.After(reportInterval):
			}
		}
		d.cancelWorkflow(id) // synchronously, because this process may be about to exit
		return runner.Response{}, err
	}
}

func (d *Dispatcher) cancelWorkflow(id string) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	_ = d.temporal.CancelWorkflow(ctx, id, "") // on error, a worker that receives the task gets no assignment
}

// superviseWorkflow keeps a workflow running for the request, and returns only on failure or cancellation. While a
// worker sends reports, it ignores Temporal's state, because Temporal may have been restarted.
func (d *Dispatcher) superviseWorkflow(ctx context.Context, id string, e *pendingRequest) error {
	heartbeat := d.Config.Heartbeat.Duration
	var ended chan error
	var failure error // error of the last attempt
	var failedAt time.Time
	for lastHealthyAt := time.Now(); ; {
		var err error
		switch {
		case e.isAssigned():
		case failure != nil && !e.hasReportSince(failedAt):
			return fmt.Errorf("%w: %w", runner.ErrNoRunner, e.wrapError(failure))
		case ended == nil:
			ended, err = d.startWorkflow(ctx, id)
		default:
			_, err = d.CountWorkers(ctx)
		}
		if err == nil {
			lastHealthyAt = time.Now()
		} else if time.Since(lastHealthyAt) > 3*heartbeat && ctx.Err() == nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(heartbeat / 2):
		case failure = <-ended:
			ended, failedAt = nil, time.Now()
		}
	}
}

// startWorkflow starts the request's workflow, or signals this engine's address to a workflow that an earlier
// process started. The channel receives nil, or the activity error if all attempts failed.
func (d *Dispatcher) startWorkflow(ctx context.Context, id string) (chan error, error) {
	startCtx, cancel := context.WithTimeout(ctx, d.Config.Heartbeat.Duration)
	defer cancel()
	address := d.endpoint.address
	run, err := d.temporal.SignalWithStartWorkflow(startCtx, id, engineAddressName, address,
		client.StartWorkflowOptions{TaskQueue: d.Config.TaskQueue, WorkflowExecutionTimeout: workflowTimeout},
		workflowName, workflowInput{id, address}, d.Config.Heartbeat.Duration)
	if err != nil {
		return nil, fmt.Errorf("%w: cannot reach Temporal at %s: %w", runner.ErrNoRunner, d.Config.Address, err)
	}
	ended := make(chan error, 1)
	go func() {
		failure, _ := errors.AsType[*temporal.ActivityError](run.Get(ctx, nil))
		if failure != nil && !temporal.IsCanceledError(failure) {
			ended <- failure.Unwrap()
			return
		}
		// The request was not pending when a worker received it, or Temporal lost the workflow. Sleep to avoid a busy loop.
		time.Sleep(reportInterval)
		ended <- nil
	}()
	return ended, nil
}
