package fleet

import (
	"context"
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"go.temporal.io/api/failure/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/runner"
)

const testHeartbeat = 20 * time.Second

// fakeRecorder records the cost that the engine's callbacks receive for a request.
type fakeRecorder struct {
	usd      float64
	storeErr error
}

func (b *fakeRecorder) newCallbacks() runner.Callbacks {
	return runner.Callbacks{Output: io.Discard, OnUsage: func(s job.Usage) { b.usd = s.USD }, StoreResponse: func(runner.Response) error { return b.storeErr }}
}

func assertReportError(t *testing.T, e *pendingRequest, r report, expected error) {
	t.Helper()
	if _, err := e.handleReport(r); !errors.Is(err, expected) {
		t.Fatalf("%+v got %v, expected %v", r, err, expected)
	}
}

func TestHandleReport_PrefersOlderRunAndCountsUsageOnce(t *testing.T) {
	var b fakeRecorder
	e := newPendingRequest(runner.Request{}, b.newCallbacks(), testHeartbeat)
	older := report{RunID: "older", Age: time.Hour, Usage: job.Usage{USD: 5}, AcknowledgedUsage: job.Usage{USD: 3}}

	assertReportError(t, e, report{RunID: "younger", Age: time.Second, Usage: job.Usage{USD: 1}}, nil)
	assertReportError(t, e, report{RunID: "standby"}, errAlreadyAssigned)
	assertReportError(t, e, older, nil)
	assertReportError(t, e, older, nil) // resent after a lost acknowledgment
	assertReportError(t, e, report{RunID: "younger", Age: 2 * time.Second, Usage: job.Usage{USD: 1.5}}, errAlreadyAssigned)

	if b.usd != 3.5 {
		t.Errorf("counted $%v", b.usd)
	}
}

func TestHandleReport_AcknowledgesResultAfterStoring(t *testing.T) {
	b := fakeRecorder{storeErr: errors.New("the disk is full")}
	e := newPendingRequest(runner.Request{}, b.newCallbacks(), testHeartbeat)
	result := report{RunID: "only", Response: &runner.Response{}}

	assertReportError(t, e, result, b.storeErr)
	b.storeErr = nil
	assertReportError(t, e, result, nil)
	assertReportError(t, e, result, errCompleted)
}

// fakeTemporalClient is a Temporal client whose workflow fails when the test closes failed.
type fakeTemporalClient struct {
	client.Client
	client.WorkflowRun
	startCount int
	failed     chan struct{}
}

func (l *fakeTemporalClient) SignalWithStartWorkflow(context.Context, string, string, any, client.StartWorkflowOptions, any, ...any) (client.WorkflowRun, error) {
	l.startCount++
	return l, nil
}

func (l *fakeTemporalClient) CancelWorkflow(context.Context, string, string) error { return nil }

func (l *fakeTemporalClient) Get(context.Context, any) error {
	<-l.failed
	return temporal.GetDefaultFailureConverter().FailureToError(&failure.Failure{
		FailureInfo: &failure.Failure_ActivityFailureInfo{ActivityFailureInfo: &failure.ActivityFailureInfo{}},
		Cause:       &failure.Failure{Message: "no heartbeat"},
	})
}

// Temporal detects a lost worker before the engine does. That must not give five more attempts to a call that
// crashes its workers.
func TestWaitForResponse_FailsAfterLastAttemptIsLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &fakeTemporalClient{failed: make(chan struct{})}
		d := &Dispatcher{Config: config.Fleet{Heartbeat: config.Duration{Duration: testHeartbeat}}, temporal: server, endpoint: &endpoint{}}
		e := newPendingRequest(runner.Request{}, new(fakeRecorder).newCallbacks(), testHeartbeat)
		time.AfterFunc(time.Second, func() { _, _ = e.handleReport(report{RunID: "fifth"}) })
		time.AfterFunc(testHeartbeat/2+2*time.Second, func() { close(server.failed) })

		if _, err := d.waitForResponse(t.Context(), "id", e); !errors.Is(err, runner.ErrNoRunner) || server.startCount != 1 {
			t.Errorf("got %v after %d workflows", err, server.startCount)
		}
	})
}
