package store

import (
	"time"

	"github.com/drover/drover/internal/job"
)

// CallTotals is the aggregate count, duration and usage of calls.
type CallTotals struct {
	Role      string // set by the caller when aggregating by role
	CallCount int
	Duration  time.Duration
	Usage     job.Usage
}

// Add adds c to the totals. A call that has not ended, or during which the clock was set back, adds no duration.
func (t *CallTotals) Add(c Call) {
	t.CallCount++
	t.Duration += max(c.EndedAt.Sub(c.StartedAt), 0)
	t.Usage = t.Usage.Add(c.Usage)
}

// ComputeJobCost returns a job's cost in US dollars over all its attempts. Each source is a lower bound: calls
// has only this machine's, and the record's count restarts at `drover release`.
func ComputeJobCost(record *job.Record, calls []Call) float64 {
	var localUSD float64
	for _, c := range calls {
		localUSD += c.Usage.USD
	}
	return max(localUSD, record.TotalUsage().USD)
}
