package runner

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/retry"
)

var errLongLine = fmt.Errorf("the agent printed a line longer than %d MB, and was stopped", agent.MaxLineBytes>>20)

// watchdog cancels an agent that exceeds its timeout, its idle timeout or the maximum line length.
type watchdog struct {
	cancel    context.CancelCauseFunc
	idleTimer *retry.Timer

	lastOutput atomic.Int64 // Unix nanoseconds
}

// startWatchdog returns a context that is canceled when the agent exceeds a limit, with that limit's error as the
// cause.
func (s *session) startWatchdog(ctx context.Context) (context.Context, func()) {
	timeout, idleTimeout := s.localRunner.Timeout, s.localRunner.IdleTimeout
	ctx, cancel := context.WithCancelCause(ctx)
	timeoutTimer := retry.NewTimer(timeout, func() {
		cancel(timeoutError{fmt.Errorf("the agent was stopped after its timeout of %s (agent.timeout)", timeout)})
	})
	idleTimer := retry.NewTimer(idleTimeout, func() {
		cancel(timeoutError{fmt.Errorf("the agent printed nothing for %s, its idle timeout (agent.silence), and was stopped", idleTimeout)})
	})
	s.watchdog = &watchdog{cancel: cancel, idleTimer: idleTimer}
	return ctx, func() {
		timeoutTimer.Stop()
		idleTimer.Stop()
		cancel(nil)
	}
}

// wrapWriter returns a writer that forwards an agent's output to w and reports the activity to the watchdog.
func (d *watchdog) wrapWriter(w io.Writer) io.Writer { return &watchdogWriter{watchdog: d, next: w} }

type watchdogWriter struct {
	watchdog   *watchdog
	next       io.Writer
	lineLength int // bytes since the last line feed
}

func (w *watchdogWriter) Write(p []byte) (int, error) {
	w.watchdog.idleTimer.Restart()
	w.watchdog.lastOutput.Store(time.Now().UnixNano())
	if i := bytes.LastIndexByte(p, '\n'); i >= 0 {
		w.lineLength = len(p) - i - 1
	} else if w.lineLength += len(p); w.lineLength > agent.MaxLineBytes {
		w.watchdog.cancel(errLongLine)
		return 0, errLongLine
	}
	return w.next.Write(p)
}
