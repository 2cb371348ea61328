package scheduler_test

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/job"
)

func TestClaimRace_OneOfEightMachinesDoesTheWork(t *testing.T) {
	for name, c := range map[string]struct {
		usesBranchClaims bool
		// startInterval separates the machines. A machine that starts late finds the claim released.
		startInterval, callDuration time.Duration
	}{
		"atomic pushes":     {callDuration: time.Minute},
		"sequential pushes": {callDuration: time.Minute, usesBranchClaims: true},
		"late machines":     {startInterval: 4 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				if c.usesBranchClaims {
					w.ConfigureForge(func(o *fake.ForgeOptions) { o.Info.BranchRefsOnly = true })
					w.DisableAtomicPush()
				}
				key := w.AddReadyIssue("Greet the customer", "Say hello.")
				w.SetAgent(job.Implementer, func(call *fake.Call) {
					call.Sleep(c.callDuration)
					call.WriteIssueFile()
				})

				var starts sync.WaitGroup
				processes := make([]*coretest.Process, 8)
				for i := range processes {
					machine := w.NewMachine().Background()
					starts.Go(func() { processes[i] = machine.Run(key) })
					time.Sleep(c.startInterval)
				}
				starts.Wait()

				var urls []string
				for _, process := range processes {
					printed := process.AssertExitCode(0).Wait().PullRequestURLs
					if urls = append(urls, printed...); len(printed) == 0 {
						process.AssertOutput("skipped", "another drover")
					}
				}
				if pr := w.RequireSinglePullRequest(); pr.Draft || c.callDuration > 0 && !slices.Equal(urls, []string{pr.URL}) {
					t.Errorf("got the URLs %q and %+v, expected one URL of a ready pull request", urls, pr)
				}
				w.AssertCallCount(job.Implementer, 1)
				w.AssertCallCount(job.Reviewer, 1)
				w.AssertLabels(key, "in-review")
				coretest.AssertElements(t, "the job branches", w.ListRefs("refs/heads/drover/"), "refs/heads/drover/1-greet-the-customer")
			})
		})
	}
}
