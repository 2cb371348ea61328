package retry

import (
	"sync"
	"time"
)

// maxTickInterval is the longest interval between two clock reads by a Timer.
const maxTickInterval = time.Second

// Timer is like the timer of time.AfterFunc, but excludes the time during which the process is suspended, because
// child processes are suspended along with drover.
type Timer struct {
	duration time.Duration
	onExpire func()

	mu         sync.Mutex
	remaining  time.Duration
	lastTickAt time.Time
	tickTimer  *time.Timer // nil once stopped or expired
}

// NewTimer calls onExpire once the process has been running for duration.
func NewTimer(duration time.Duration, onExpire func()) *Timer {
	t := &Timer{duration: duration, onExpire: onExpire, remaining: duration, lastTickAt: time.Now()}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tickTimer = time.AfterFunc(t.tickInterval(), t.handleTick)
	return t
}

func (t *Timer) tickInterval() time.Duration { return min(t.duration/10, maxTickInterval) }

// handleTick subtracts the time since the last tick. Time beyond two tick intervals is treated as a suspension.
func (t *Timer) handleTick() {
	t.mu.Lock()
	now := time.Now()
	t.remaining -= min(now.Sub(t.lastTickAt), 2*t.tickInterval())
	t.lastTickAt = now
	expired := t.tickTimer != nil && (t.remaining <= 0 || t.tickInterval() == 0)
	if expired {
		t.tickTimer = nil
	} else if t.tickTimer != nil {
		t.tickTimer.Reset(min(t.tickInterval(), t.remaining))
	}
	t.mu.Unlock()
	if expired {
		t.onExpire()
	}
}

// Restart resets the remaining time of an unexpired timer to its full duration.
func (t *Timer) Restart() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.remaining, t.lastTickAt = t.duration, time.Now()
}

// Stop keeps the timer from expiring.
func (t *Timer) Stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.tickTimer != nil {
		t.tickTimer.Stop()
		t.tickTimer = nil
	}
}
