// Package httpclient is the HTTP client of all forge adapters. It implements timeouts, retries, rate limits and
// conditional requests.
//
// Only reads are retried. Unless the request uses AsStream, a response is either complete or an error. The adapter
// interprets the status code, except for a rate limit, which is returned as a *RateLimitError. Rate limits and network
// errors both match forge.ErrUnavailable.
package httpclient

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"
)

// Options configures a client. The zero value selects the defaults.
type Options struct {
	Timeout time.Duration // per attempt, including the response body; default 30 s
	Backoff time.Duration // delay before the first retry, doubled for each further retry; default 0.5 s
	MaxWait time.Duration // the longest rate limit that the client waits for; default 2 min
	// OnWait is called at the start of each wait, possibly concurrently.
	OnWait func(Wait)
	// Base sends the requests; default http.DefaultTransport.
	Base http.RoundTripper
}

// Wait is a pause before a request is sent.
type Wait struct {
	Duration time.Duration
	Reason   string // "rate limited", "HTTP 502" or "no response"
}

// String formats w as in "rate limited, waiting 40 s".
func (w Wait) String() string {
	return fmt.Sprintf("%s, waiting %.0f s", w.Reason, max(w.Duration.Seconds(), 1))
}

// NewClient makes a client. It is safe for use by several goroutines.
func NewClient(o Options) *http.Client {
	o.Timeout = cmp.Or(o.Timeout, 30*time.Second)
	o.Backoff = cmp.Or(o.Backoff, 500*time.Millisecond)
	o.MaxWait = cmp.Or(o.MaxWait, 2*time.Minute)
	if o.OnWait == nil {
		o.OnWait = func(Wait) {}
	}
	if o.Base == nil {
		o.Base = http.DefaultTransport
	}
	singleAttempt := &attemptTransport{base: o.Base, timeout: o.Timeout}
	return &http.Client{
		Transport:     newCache(&retryTransport{options: o, next: singleAttempt}),
		CheckRedirect: checkRedirect,
	}
}

// OrDefault returns client, or a client with default options if client is nil. http.DefaultClient is unsuitable
// because it forwards the token on some cross-host redirects.
func OrDefault(client *http.Client) *http.Client {
	if client == nil {
		return NewClient(Options{})
	}
	return client
}

type readKey struct{}

type readKind int

const (
	plainRead readKind = iota + 1
	largeRead
	streamedRead
)

// AsRead marks read-only POST requests, such as GraphQL queries, so that they are retried like a GET.
func AsRead(ctx context.Context) context.Context {
	return context.WithValue(ctx, readKey{}, plainRead)
}

// AsLargeRead is AsRead for a caller that can reduce the request size: a 502 or 504, which indicates a server-side
// timeout, is returned without a retry.
func AsLargeRead(ctx context.Context) context.Context {
	return context.WithValue(ctx, readKey{}, largeRead)
}

func isRead(req *http.Request) bool {
	return req.Method == http.MethodGet || req.Method == http.MethodHead || req.Context().Value(readKey{}) != nil
}

// IsGatewayTimeout reports whether status is 502 or 504, the statuses that AsLargeRead does not retry.
func IsGatewayTimeout(status int) bool {
	return status == http.StatusBadGateway || status == http.StatusGatewayTimeout
}
