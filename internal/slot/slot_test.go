package slot

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestWithCheckSlot_LimitsConcurrencyAndReleasesSlotOnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(1, 2)
		pool.Calls <- struct{}{} // an agent call does not occupy a check slot
		var startedCount atomic.Int32
		unblock := make(chan struct{})
		defer close(unblock)
		runCheck := func() error {
			startedCount.Add(1)
			<-unblock
			return io.EOF
		}
		for range 4 {
			go func() {
				if err := pool.WithCheckSlot(context.Background(), runCheck); !errors.Is(err, io.EOF) {
					t.Errorf("got the error %v, expected %v", err, io.EOF)
				}
			}()
		}
		for _, expected := range []int32{2, 3, 4} {
			synctest.Wait()
			if actual := startedCount.Load(); actual != expected {
				t.Fatalf("got %d started checks, expected %d", actual, expected)
			}
			unblock <- struct{}{}
		}
	})
}

func TestWithCheckSlot_ReturnsContextErrorIfNoSlotIsFree(t *testing.T) {
	pool := NewPool(1, 1)
	pool.Checks <- struct{}{}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := pool.WithCheckSlot(ctx, func() error { return nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("got the error %v, expected %v", err, context.Canceled)
	}
	if actual := len(pool.Checks); actual != 1 {
		t.Errorf("got %d occupied slots, expected 1", actual)
	}
}
