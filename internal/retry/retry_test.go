package retry

import (
	"context"
	"errors"
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestDo_DoublesDelayUntilLimit(t *testing.T) {
	for name, c := range map[string]struct {
		backoff         Backoff
		cancelAfter     time.Duration
		expectedSeconds []float64 // start times of the attempts
		expectedErr     error
	}{
		"success":     {Backoff{InitialDelay: time.Second}, time.Hour, []float64{0, 1, 3, 7, 15}, nil},
		"MaxDelay":    {Backoff{InitialDelay: time.Second, MaxDelay: 3 * time.Second}, time.Hour, []float64{0, 1, 3, 6, 9}, nil},
		"MaxAttempts": {Backoff{InitialDelay: time.Second, MaxAttempts: 2}, time.Hour, []float64{0, 1}, io.EOF},
		"Timeout":     {Backoff{InitialDelay: time.Second, Timeout: 6 * time.Second}, time.Hour, []float64{0, 1, 3}, io.EOF},
		"no timeout":  {Backoff{InitialDelay: time.Hour}, 24 * time.Hour, []float64{0, 3600, 10800, 25200, 54000}, nil},
		"canceled":    {Backoff{InitialDelay: time.Second}, 2 * time.Second, []float64{0, 1}, context.Canceled},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancelCause(t.Context())
			defer time.AfterFunc(c.cancelAfter, func() { cancel(io.ErrClosedPipe) }).Stop()
			var seconds []float64
			start := time.Now()
			err := Do(ctx, c.backoff, func() (bool, error) {
				if seconds = append(seconds, time.Since(start).Seconds()); len(seconds) < 5 {
					return true, io.EOF
				}
				return false, nil
			})
			if !errors.Is(err, c.expectedErr) || !slices.Equal(seconds, c.expectedSeconds) {
				t.Errorf("%s: got %v after attempts at %v, expected %v after %v", name, err, seconds, c.expectedErr, c.expectedSeconds)
			}
		})
	}
}

func TestDo_ReturnsPermanentErrorAtOnce(t *testing.T) {
	attemptCount := 0
	err := Do(t.Context(), Backoff{InitialDelay: time.Hour}, func() (bool, error) {
		attemptCount++
		return false, io.EOF
	})
	if !errors.Is(err, io.EOF) || attemptCount != 1 {
		t.Errorf("got %v after %d attempts, expected EOF after 1", err, attemptCount)
	}
}
