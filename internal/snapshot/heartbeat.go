package snapshot

import (
	"sync"
	"time"
)

// Heartbeat publishes the scheduler's liveness to other goroutines. The zero value has recorded nothing.
type Heartbeat struct {
	mu     sync.Mutex
	status PollStatus
}

// PollStatus is the status of the cycles of this process.
type PollStatus struct {
	// UpdatedAt is when a cycle last observed the board or found it unchanged.
	UpdatedAt time.Time
	// Err is the error of the last observation. StopReason explains why it started no more jobs.
	Err        error
	StopReason string

	ObservationCount, FailureCount int
}

// Status returns the latest PollStatus.
func (h *Heartbeat) Status() PollStatus {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.status
}

// RecordObservation records the result of an observation of the board.
func (h *Heartbeat) RecordObservation(err error, stopReason string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.status.UpdatedAt, h.status.Err, h.status.StopReason = time.Now(), err, stopReason
	h.status.ObservationCount++
	if err != nil {
		h.status.FailureCount++
	}
}

// RecordPoll records a poll that found no change.
func (h *Heartbeat) RecordPoll() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.status.UpdatedAt = time.Now()
}
