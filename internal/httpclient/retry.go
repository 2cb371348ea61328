package httpclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/retry"
)

const maxRetries = 3

// retryTransport retries reads, and delays all requests while a rate limit is active.
type retryTransport struct {
	options Options
	next    http.RoundTripper
	limits  sync.Map // quotaKey → *RateLimitError
}

// quotaKey identifies the scope of a rate limit. GitHub has separate quotas for REST and GraphQL.
type quotaKey struct {
	host    string
	graphQL bool
}

func (r *retryTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	retryable, err := retryablehttp.FromRequest(req.Clone(ctx))
	if req.Body != nil {
		_ = req.Body.Close()
	}
	if err != nil {
		return nil, err
	}
	c := &retryState{retryTransport: r, quota: quotaKey{req.URL.Host, isGraphQL(req)}, isReadOnly: isRead(req)}
	if err := c.waitForRateLimit(ctx); err != nil {
		return nil, err
	}
	resp, err := (&retryablehttp.Client{
		HTTPClient: &http.Client{
			Transport:     r.next,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		RetryMax:     maxRetries,
		RetryWaitMin: r.options.Backoff,
		RetryWaitMax: r.options.MaxWait,
		CheckRetry:   c.shouldRetry,
		Backoff:      c.computeBackoff,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}).Do(retryable)
	switch {
	case err == nil:
		return resp, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case c.limit != nil:
		return nil, c.limit
	case wrapCertificateError(err) != nil:
		return nil, wrapCertificateError(err)
	}
	// Unwrap the url.Error, because the outer client adds the URL again.
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err
	}
	return nil, fmt.Errorf("%w: %w", forge.ErrUnavailable, err)
}

// retryState is the state of one request across all its attempts.
type retryState struct {
	*retryTransport
	quota      quotaKey
	isReadOnly bool
	limit      *RateLimitError // the rate limit of the last attempt, or nil
}

// waitForRateLimit waits until the limit recorded by an earlier request expires, or returns the limit if the wait
// exceeds MaxWait. Forges ban clients that ignore rate limits.
func (c *retryState) waitForRateLimit(ctx context.Context) error {
	stored, ok := c.limits.Load(c.quota)
	if !ok {
		return nil
	}
	limit := stored.(*RateLimitError)
	remaining := time.Until(limit.Until)
	if remaining <= 0 {
		return nil
	}
	if remaining > c.options.MaxWait {
		return limit
	}
	c.options.OnWait(Wait{Duration: remaining, Reason: reasonRateLimited})
	return retry.Sleep(ctx, remaining)
}

const reasonRateLimited = "rate limited"

func (c *retryState) shouldRetry(ctx context.Context, resp *http.Response, err error) (bool, error) {
	c.limit, _ = errors.AsType[*RateLimitError](err)
	previous, wasLimited := c.limits.Load(c.quota)
	if c.limit != nil {
		if wasLimited {
			c.limit = c.limit.applyBackoff(previous.(*RateLimitError))
		}
		c.limits.Store(c.quota, c.limit)
		return c.isReadOnly && time.Until(c.limit.Until) <= c.options.MaxWait, nil
	}
	if wasLimited && err == nil && time.Until(previous.(*RateLimitError).Until) <= 0 {
		c.limits.CompareAndDelete(c.quota, previous)
	}
	if err == nil {
		c.recordThrottling(resp)
	}
	if !c.isReadOnly || errors.Is(err, errTooLarge) {
		return false, nil
	}
	if resp != nil && IsGatewayTimeout(resp.StatusCode) && ctx.Value(readKey{}) == largeRead {
		return false, nil
	}
	return retryablehttp.DefaultRetryPolicy(ctx, resp, err)
}

// recordThrottling delays later requests by the Retry-After of a successful reply, which is how Azure DevOps warns before it throttles.
func (c *retryState) recordThrottling(resp *http.Response) {
	if resp.StatusCode != http.StatusOK || resp.Header.Get("Retry-After") == "" {
		return
	}
	delay, _ := parseLimitDuration(resp.Header)
	limit := &RateLimitError{Until: time.Now().Add(delay)}
	if stored, isStored := c.limits.LoadOrStore(c.quota, limit); isStored && stored.(*RateLimitError).Until.Before(limit.Until) {
		c.limits.Store(c.quota, limit)
	}
}

func (c *retryState) computeBackoff(minDelay, maxDelay time.Duration, attempt int, resp *http.Response) time.Duration {
	wait := Wait{Duration: min(retryablehttp.DefaultBackoff(minDelay, maxDelay, attempt, resp), maxDelay), Reason: "no response"}
	if c.limit != nil {
		wait = Wait{Duration: max(wait.Duration, time.Until(c.limit.Until)), Reason: reasonRateLimited}
	} else if resp != nil {
		wait.Reason = fmt.Sprintf("HTTP %d", resp.StatusCode)
	}
	c.options.OnWait(wait)
	return wait.Duration
}
