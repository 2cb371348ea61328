package engine_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/job"
)

func TestParallel_LimitsConcurrentCallsAcrossJobs(t *testing.T) {
	for _, limit := range []int{1, 2} {
		t.Run(fmt.Sprint(limit), func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				w.AddReadyIssues(3)
				var mu sync.Mutex
				var runningCount, maxRunningCount int
				addRunning := func(delta int) {
					mu.Lock()
					defer mu.Unlock()
					runningCount += delta
					maxRunningCount = max(maxRunningCount, runningCount)
				}
				w.SetAgent(job.Implementer, func(c *fake.Call) {
					addRunning(1)
					defer addRunning(-1)
					c.Sleep(5 * time.Second)
					c.WriteIssueFile()
				})

				w.Pickup(coretest.WithParallel(limit)).AssertExitCode(coretest.ExitSuccess)

				w.AssertPullRequestCount(3)
				if maxRunningCount != limit {
					t.Errorf("got at most %d concurrent calls, expected %d", maxRunningCount, limit)
				}
			})
		})
	}
}
