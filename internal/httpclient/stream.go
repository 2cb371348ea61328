package httpclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/drover/drover/internal/forge"
)

// AsStream marks a GET whose successful response is streamed, without a size limit or caching. The timeout applies to
// each read of the body. A truncated response is not retried: Read returns an error.
func AsStream(ctx context.Context) context.Context {
	return context.WithValue(ctx, readKey{}, streamedRead)
}

func isStream(ctx context.Context) bool { return ctx.Value(readKey{}) == streamedRead }

// watchdog cancels the context of one attempt on timeout, or when the response has been consumed.
type watchdog struct {
	parentCtx  context.Context
	attemptCtx context.Context
	cancel     context.CancelFunc
	timer      *time.Timer
	timeout    time.Duration
}

func newWatchdog(parentCtx context.Context, timeout time.Duration) *watchdog {
	attemptCtx, cancel := context.WithCancel(parentCtx)
	return &watchdog{parentCtx, attemptCtx, cancel, time.AfterFunc(timeout, cancel), timeout}
}

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel()
}

func (w *watchdog) translateError(err error) error {
	if w.parentCtx.Err() == nil && w.attemptCtx.Err() != nil {
		return fmt.Errorf("no response within %s", w.timeout)
	}
	return err
}

// streamBody is the response body of an AsStream request.
type streamBody struct {
	body io.ReadCloser
	*watchdog
}

func (s streamBody) Read(p []byte) (int, error) {
	s.timer.Reset(s.timeout)
	n, err := s.body.Read(p)
	s.timer.Stop()
	if err == nil || errors.Is(err, io.EOF) || s.parentCtx.Err() != nil {
		return n, err
	}
	return n, fmt.Errorf("%w: the response was truncated: %w", forge.ErrUnavailable, s.translateError(err))
}

func (s streamBody) Close() error {
	defer s.stop()
	return s.body.Close()
}
