package fleet

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/runner"
	"github.com/drover/drover/internal/store"
)

// Repository is a worker's state for one RepositorySpec.
type Repository struct {
	Runner runner.Runner
	Mirror *git.Mirror
	Store  *store.Store // holds the cached results of Runner
}

// Worker runs the requests of any number of engines.
type Worker struct {
	Config   config.Fleet
	Parallel int
	// AcquireRunner returns the local runner for a repository's requests. It is valid until release is called.
	AcquireRunner func(context.Context, RepositorySpec) (local Repository, release func(), err error)
	// ListSecrets lists the credentials of this machine's agents.
	ListSecrets func() []string
	Events      event.Sink

	name     string
	http     *http.Client
	temporal client.Client
	runs     sync.WaitGroup
	// Canceling shutdownCtx stops the executions, and canceling uploadCtx stops the upload of their results.
	shutdownCtx, uploadCtx context.Context
}

// Run processes requests until ctx is done. It then stops the executions and uploads their partial results.
func (w *Worker) Run(ctx context.Context) error {
	tlsConfig, err := newMutualTLSConfig()
	if err != nil {
		return err
	}
	host, _ := os.Hostname() // used only as the worker's name in logs
	w.name = fmt.Sprintf("%s/%d", host, os.Getpid())
	w.http = &http.Client{Transport: &http.Transport{
		TLSClientConfig: tlsConfig, DialContext: (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second, IdleConnTimeout: time.Minute, MaxIdleConnsPerHost: 2 * w.Parallel,
	}}
	if w.temporal, err = newTemporalClient(w.Config, w.name); err != nil {
		return err
	}
	defer w.temporal.Close()
	if _, err := countWorkers(ctx, w.temporal, w.Config); err != nil {
		return err
	}

	shutdownCtx, cancelWork := context.WithCancel(ctx)
	defer cancelWork()
	uploadCtx, cancelUploads := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelUploads()
	w.shutdownCtx, w.uploadCtx = shutdownCtx, uploadCtx

	fatal := make(chan error, 1)
	// A cached workflow would tie its later tasks to this worker, and make them wait if it died.
	worker.SetStickyWorkflowCacheSize(0)
	queue := worker.New(w.temporal, w.Config.TaskQueue, worker.Options{
		MaxConcurrentActivityExecutionSize: w.Parallel, WorkerStopTimeout: shutdownTimeout,
		OnFatalError: func(err error) { fatal <- err },
	})
	queue.RegisterWorkflowWithOptions(runRequestWorkflow, workflow.RegisterOptions{Name: workflowName})
	queue.RegisterActivityWithOptions(w.runActivity, activity.RegisterOptions{Name: activityName})
	if err := queue.Start(); err != nil {
		return err
	}
	w.Events.Info(event.WorkerStarted, "", "{worker} runs up to {parallel} concurrent calls from the task queue {task_queue} at {address}", w.name, w.Parallel, w.Config.TaskQueue, w.Config.Address)
	select {
	case <-ctx.Done():
	case err = <-fatal:
	}
	cancelWork()
	defer time.AfterFunc(shutdownTimeout, cancelUploads).Stop()
	queue.Stop()
	w.runs.Wait()
	return err
}
