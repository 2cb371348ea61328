package httpclient

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"time"
)

const maxResponseBytes = 64 << 20

var errTooLarge = fmt.Errorf("the response is larger than %d MB", maxResponseBytes>>20)

// attemptTransport sends a request once and buffers the complete response, so that a truncated response can be
// retried.
type attemptTransport struct {
	base    http.RoundTripper
	timeout time.Duration
}

func (a *attemptTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	w := newWatchdog(req.Context(), a.timeout)
	resp, err := a.base.RoundTrip(req.WithContext(w.attemptCtx))
	if err != nil {
		defer w.stop()
		return nil, w.translateError(err)
	}
	resp.Request = req
	if resp.StatusCode == http.StatusOK && isStream(req.Context()) {
		w.timer.Stop()
		resp.Body = streamBody{resp.Body, w}
		return resp, nil
	}
	defer w.stop()
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxResponseBytes+1))
	if len(body) > maxResponseBytes {
		return nil, errTooLarge
	}
	if err != nil {
		return nil, w.translateError(err)
	}
	if limit := detectRateLimit(req, resp, body); limit != nil {
		return nil, limit
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}
