package snapshot

import (
	"fmt"

	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/textutil"
)

// Capacity is the number of additional running and open jobs that the limits allow across all machines. The values
// can be negative.
type Capacity struct {
	Running, Open int
	limits        config.Pickup
}

// ComputeCapacity returns the capacity that limits leave beside the jobs in view.
func ComputeCapacity(view claim.Snapshot, claims *claim.Manager, limits config.Pickup) Capacity {
	remaining := Capacity{limits.Limit, limits.MaxOpen, limits}
	for _, c := range view.Jobs() {
		if c.Record.Outcome != nil || c.Record.Kind == job.PlanJob {
			continue
		}
		remaining.Open--
		if claims.IsActive(c) {
			remaining.Running--
		}
	}
	return remaining
}

// DescribeReachedLimit describes the limit that prevents a new job, or returns "".
func (c Capacity) DescribeReachedLimit() string {
	switch {
	case c.Running <= 0:
		return fmt.Sprintf("%s being worked on already (pickup.limit)", formatJobCount(c.limits.Limit-c.Running))
	case c.Open <= 0:
		return fmt.Sprintf("%s open already (pickup.max_open): merge, answer or release some", formatJobCount(c.limits.MaxOpen-c.Open))
	}
	return ""
}

// CountStartableIssues returns the number of Ready issues that a cycle can start, and the limit that defers the rest.
func (c Capacity) CountStartableIssues() (issueCount int, reason string) {
	jobCount := min(c.Running, c.Open)
	if jobCount <= 0 {
		return 0, c.DescribeReachedLimit()
	}
	key, limit := "pickup.limit", c.limits.Limit
	if c.Open <= c.Running {
		key, limit = "pickup.max_open", c.limits.MaxOpen
	}
	return jobCount * c.limits.MaxBatch, fmt.Sprintf("%s is %d, which allows %s", key, limit, textutil.FormatCount(jobCount, "more job"))
}

func formatJobCount(n int) string {
	if n == 1 {
		return "1 job is"
	}
	return fmt.Sprintf("%d jobs are", n)
}
