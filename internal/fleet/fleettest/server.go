// Package fleettest runs a real Temporal server on loopback, for tests and benchmarks.
package fleettest

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
)

// Server is a `temporal server start-dev` process. Its state is in a file, and persists across Stop and Restart.
type Server struct {
	Address string

	program, dir string
	cmd          *exec.Cmd
}

// StartServer runs program with its state in dir, and waits until it accepts requests.
func StartServer(program, dir string) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{Address: listener.Addr().String(), program: program, dir: dir}
	if err := listener.Close(); err != nil {
		return nil, err
	}
	return s, s.Restart()
}

// Restart starts a server that was stopped.
func (s *Server) Restart() error {
	host, port, _ := net.SplitHostPort(s.Address)
	s.cmd = exec.Command(s.program, "server", "start-dev", "--headless", "--ip", host, "--port", port,
		"--db-filename", filepath.Join(s.dir, "temporal.db"), "--sqlite-pragma", "synchronous=off", "--log-level", "never")
	s.cmd.Env = []string{"HOME=" + s.dir, "TEMPORAL_VERSION_CHECK_DISABLED=1"}
	s.cmd.Stderr = os.Stderr
	if err := s.cmd.Start(); err != nil {
		return err
	}
	c, err := s.newClient()
	if err != nil {
		return err
	}
	defer c.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		if _, err = c.DescribeTaskQueue(ctx, "any", enums.TASK_QUEUE_TYPE_WORKFLOW); err == nil {
			return nil
		}
	}
	s.Stop()
	return fmt.Errorf("the Temporal server did not start: %w", err)
}

// Stop kills the server.
func (s *Server) Stop() {
	_ = s.cmd.Process.Kill() // the process may have exited already
	_ = s.cmd.Wait()
}

func (s *Server) newClient() (client.Client, error) {
	return client.NewLazyClient(client.Options{HostPort: s.Address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
}

// CancelWorkflow cancels a workflow, as an engine or an operator would.
func (s *Server) CancelWorkflow(ctx context.Context, id string) error {
	c, err := s.newClient()
	if err != nil {
		return err
	}
	defer c.Close()
	return c.CancelWorkflow(ctx, id, "")
}

// HasWorker reports whether a worker has polled the task queue.
func (s *Server) HasWorker(ctx context.Context, queue string) bool {
	c, err := s.newClient()
	if err != nil {
		return false
	}
	defer c.Close()
	description, _ := c.DescribeTaskQueue(ctx, queue, enums.TASK_QUEUE_TYPE_WORKFLOW) // nil on error
	return len(description.GetPollers()) > 0
}

// History is the stored event history of a workflow.
type History struct {
	ID     string
	Ended  bool
	Events []*history.HistoryEvent
}

// ListHistories lists the workflows of a task queue.
func (s *Server) ListHistories(ctx context.Context, queue string) (all []History, err error) {
	c, err := s.newClient()
	if err != nil {
		return nil, err
	}
	defer c.Close()
	list, err := c.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{Query: fmt.Sprintf("TaskQueue = %q", queue)})
	for _, run := range list.GetExecutions() {
		h := History{ID: run.GetExecution().GetWorkflowId(), Ended: run.GetCloseTime() != nil}
		for events := c.GetWorkflowHistory(ctx, h.ID, run.GetExecution().GetRunId(), false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
			e, err := events.Next()
			if err != nil {
				return nil, err
			}
			h.Events = append(h.Events, e)
		}
		all = append(all, h)
	}
	return all, err
}
