package fleet

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/httpclient"
)

// The names include the protocol version, so that a worker never receives a request in an incompatible format.
const (
	workflowName = "drover.errand.v1"
	activityName = "drover.run.v1"
	// engineAddressName is the name of the signal that sets the engine's address, and of the query that returns it.
	engineAddressName = "engine"
)

const (
	maxAttempts = 5
	// workflowTimeout limits the lifetime of an abandoned workflow.
	workflowTimeout = 48 * time.Hour
	// maxPollerAge is the maximum time since a live worker's last poll. Each long poll lasts a minute.
	maxPollerAge = 75 * time.Second
)

// newTemporalClient returns a lazy client; it makes no network request.
func newTemporalClient(c config.Fleet, identity string) (client.Client, error) {
	options := client.Options{
		HostPort: c.Address, Namespace: c.Namespace, Identity: identity,
		Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler)),
	}
	key := os.Getenv("TEMPORAL_API_KEY")
	if key != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(key)
	}
	if c.TLS || cmp.Or(key, c.CAFile, c.CertFile) != "" {
		tlsConfig := &tls.Config{}
		var err error
		if c.CAFile != "" {
			if tlsConfig.RootCAs, err = httpclient.LoadCertPool(c.CAFile); err != nil {
				return nil, fmt.Errorf("fleet.ca_file: %w", err)
			}
		}
		if c.CertFile != "" {
			pair, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
			if err != nil {
				return nil, fmt.Errorf("fleet.cert_file and fleet.key_file: %w", err)
			}
			tlsConfig.Certificates = []tls.Certificate{pair}
		}
		options.ConnectionOptions.TLS = tlsConfig
	}
	return client.NewLazyClient(options)
}

// countWorkers returns the number of workers that poll the task queue. Busy workers still poll for workflow tasks,
// so they are included.
func countWorkers(ctx context.Context, temporal client.Client, c config.Fleet) (n int, err error) {
	ctx, cancel := context.WithTimeout(ctx, min(c.Heartbeat.Duration, 10*time.Second))
	defer cancel()
	queue, err := temporal.DescribeTaskQueue(ctx, c.TaskQueue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	if err != nil {
		return 0, fmt.Errorf("cannot use the namespace %s of Temporal at %s (%w): check that Temporal is running, and the [fleet] settings", c.Namespace, c.Address, err)
	}
	for _, poller := range queue.GetPollers() {
		if time.Since(poller.GetLastAccessTime().AsTime()) < maxPollerAge {
			n++
		}
	}
	return n, nil
}

// runRequestWorkflow runs a request on one worker at a time, and tracks the engine's current address.
func runRequestWorkflow(ctx workflow.Context, t workflowInput, heartbeat time.Duration) error {
	if err := workflow.SetQueryHandler(ctx, engineAddressName, func() (string, error) { return t.EngineAddress, nil }); err != nil {
		return err
	}
	workflow.Go(ctx, func(ctx workflow.Context) {
		for addressUpdates := workflow.GetSignalChannel(ctx, engineAddressName); ; {
			addressUpdates.Receive(ctx, &t.EngineAddress)
		}
	})
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: workflowTimeout, HeartbeatTimeout: heartbeat, DisableEagerExecution: true,
		// Without this the workflow ends immediately, and the worker gets only an unknown-activity error, as it does after
		// an outage.
		WaitForCancellation: true,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: maxAttempts},
	}), activityName, t).Get(ctx, nil)
}
