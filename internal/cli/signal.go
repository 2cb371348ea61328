package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/drover/drover/internal/engine"
)

// errShutdown is the cancellation cause of a cycle that receives a signal. Its jobs resume in the next cycle.
var errShutdown = errors.New("shut down")

// newSignalContext returns a context that is canceled with cause on SIGINT, SIGTERM or SIGHUP. A second signal
// terminates the process immediately.
func (a *commandContext) newSignalContext(ctx context.Context, cause error) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	signals, done := make(chan os.Signal, 1), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // nohup ignores SIGHUP
		signal.Notify(signals, syscall.SIGHUP)
	}
	// Handle SIGPIPE, so that a closed output pipe does not terminate the jobs.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		defer signal.Stop(signals)
		select {
		case <-signals:
			cancel(cause)
			a.terminal.Infof("Stopping, and keeping the work in progress. Press Ctrl-C again to exit immediately.")
		case <-done:
			return
		}
		select {
		case second := <-signals:
			a.terminal.Restore()
			signal.Reset()
			_ = syscall.Kill(os.Getpid(), second.(syscall.Signal))
		case <-done:
		}
	}()
	return ctx, func() {
		cancel(engine.ErrStop)
		close(done)
	}
}
