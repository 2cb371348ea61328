// Package retry provides the waits of drover: retry and poll loops with exponential backoff, a cancelable sleep, and a
// timer that excludes process suspension.
package retry

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Backoff configures a retry loop. The delay doubles after each attempt and has no jitter, so that a seeded simulation
// is reproducible. A limit of zero means no limit.
type Backoff struct {
	InitialDelay time.Duration
	MaxDelay     time.Duration
	MaxAttempts  uint
	// Timeout limits the time from the start of the first attempt to the start of the last one. It cancels no attempt.
	Timeout time.Duration
}

var errRetryRequested = errors.New("retry requested")

// Do calls attempt until shouldRetry is false or a limit of b is reached, and returns the error of the last attempt,
// which may be nil. If ctx is done before a retry, Do returns ctx.Err().
func Do(ctx context.Context, b Backoff, attempt func() (shouldRetry bool, err error)) error {
	var lastErr error
	_, err := backoff.Retry(ctx, func() (_ struct{}, err error) {
		var shouldRetry bool
		if shouldRetry, lastErr = attempt(); shouldRetry {
			err = errRetryRequested
		}
		return struct{}{}, err
	},
		backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: b.InitialDelay, Multiplier: 2, MaxInterval: cmp.Or(b.MaxDelay, math.MaxInt64)}),
		backoff.WithMaxTries(b.MaxAttempts), backoff.WithMaxElapsedTime(b.Timeout),
	)
	if err != nil && !errors.Is(err, errRetryRequested) {
		return ctx.Err() // err is the cause of ctx, which need not match context.Canceled
	}
	return lastErr
}
