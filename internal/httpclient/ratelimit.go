package httpclient

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/internal/forge"
)

// RateLimitError is returned for a rate limit that the client did not wait for: the limit exceeds Options.MaxWait, the
// retries are exhausted, or the request is a write.
type RateLimitError struct {
	Until             time.Time
	estimatedDuration time.Duration // zero if the server reported the duration
}

// If the server reports no duration, the estimate doubles from initialLimitEstimate up to maxLimitEstimate.
const (
	initialLimitEstimate = time.Minute
	maxLimitEstimate     = 16 * time.Minute
)

// applyBackoff returns the effective limit when no request has succeeded since previous. If both durations are
// estimates and previous has expired, the estimate doubles.
func (e *RateLimitError) applyBackoff(previous *RateLimitError) *RateLimitError {
	switch {
	case e.estimatedDuration == 0 || previous.estimatedDuration == 0:
		return e
	case time.Now().Before(previous.Until): // the request was already in flight
		return previous
	}
	return newEstimatedLimit(min(2*previous.estimatedDuration, maxLimitEstimate))
}

func newEstimatedLimit(duration time.Duration) *RateLimitError {
	return &RateLimitError{Until: time.Now().Add(duration), estimatedDuration: duration}
}

func (e *RateLimitError) Error() string {
	remaining := max(time.Until(e.Until), 0).Round(time.Second)
	return fmt.Sprintf("rate limited until %s (%s from now)", e.Until.Local().Format("15:04:05 MST"), remaining)
}

// Is matches forge.ErrUnavailable, and also forge.ErrRateLimited while more than one minute of the limit remains.
func (e *RateLimitError) Is(target error) bool {
	return target == forge.ErrUnavailable || target == forge.ErrRateLimited && time.Until(e.Until) > time.Minute
}

// detectRateLimit returns the rate limit that resp reports, or nil.
func detectRateLimit(req *http.Request, resp *http.Response, body []byte) *RateLimitError {
	var limited bool
	switch resp.StatusCode {
	case http.StatusTooManyRequests:
		limited = true
	case http.StatusForbidden:
		limited = resp.Header.Get("Retry-After") != "" || isQuotaExhausted(resp.Header) ||
			bytes.Contains(bytes.ToLower(body), []byte("rate limit"))
	case http.StatusOK:
		limited = isGraphQL(req) && hasRateLimitError(body)
	}
	if !limited {
		return nil
	}
	if duration, ok := parseLimitDuration(resp.Header); ok {
		return &RateLimitError{Until: time.Now().Add(duration)}
	}
	return newEstimatedLimit(initialLimitEstimate)
}

func isGraphQL(req *http.Request) bool { return strings.HasSuffix(req.URL.Path, "/graphql") }

func isQuotaExhausted(h http.Header) bool { return h.Get("X-Ratelimit-Remaining") == "0" }

// hasRateLimitError inspects only the errors array of body, because issue text may contain the same phrases. GitHub's
// secondary rate limits may have no dedicated error type.
func hasRateLimitError(body []byte) bool {
	type graphQLError struct{ Type, Message string }
	var response struct{ Errors []graphQLError }
	return bytes.Contains(body, []byte(`"errors"`)) && json.Unmarshal(body, &response) == nil &&
		slices.ContainsFunc(response.Errors, func(p graphQLError) bool {
			return strings.HasPrefix(p.Type, "RATE_LIMIT") ||
				strings.Contains(p.Message, "secondary rate limit") || strings.Contains(p.Message, "submitted too quickly")
		})
}

// parseLimitDuration computes the duration of a rate limit relative to the Date header, because the server's clock may
// differ from the local clock.
func parseLimitDuration(h http.Header) (duration time.Duration, ok bool) {
	now, err := http.ParseTime(h.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	if seconds, err := strconv.ParseInt(h.Get("Retry-After"), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if retryAt, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return retryAt.Sub(now), true
	}
	// Every response has X-Ratelimit-Reset, but the header applies only if the quota is exhausted.
	if reset, err := strconv.ParseInt(h.Get("X-Ratelimit-Reset"), 10, 64); err == nil && isQuotaExhausted(h) {
		return time.Unix(reset, 0).Sub(now), true
	}
	return 0, false
}
