package retry

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestTimer_CountsOnlyRunningTime(t *testing.T) {
	for name, c := range map[string]struct {
		after30s func(*Timer)
		expected time.Duration
	}{
		"undisturbed": {func(*Timer) {}, time.Minute},
		"restarted":   {(*Timer).Restart, 90 * time.Second},
		"stopped":     {(*Timer).Stop, 0},
		"suspended": {func(timer *Timer) {
			timer.mu.Lock()
			defer timer.mu.Unlock()
			timer.lastTickAt = timer.lastTickAt.Add(-time.Hour) // simulates a one-hour suspension
		}, time.Minute - maxTickInterval},
	} {
		synctest.Test(t, func(t *testing.T) {
			var elapsed atomic.Int64
			start := time.Now()
			timer := NewTimer(time.Minute, func() { elapsed.Store(int64(time.Since(start))) })
			time.Sleep(30 * time.Second)
			synctest.Wait()
			c.after30s(timer)
			time.Sleep(time.Hour)
			if actual := time.Duration(elapsed.Load()); actual != c.expected {
				t.Errorf("%s: expired after %s, expected %s", name, actual, c.expected)
			}
		})
	}
}
