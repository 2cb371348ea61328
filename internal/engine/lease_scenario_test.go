package engine_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/job"
)

// startSlowJob starts a cycle with a short lease, and returns once the job's first implementer call waits for the
// checkpoint "resume". Each call writes its machine's name to machine.txt.
func startSlowJob(w *coretest.Fixture) *coretest.Process {
	w.Config.Pickup.LeaseDuration.Duration = time.Minute
	w.AddReadyIssue("Slow", "")
	w.SetAgent(job.Implementer, func(c *fake.Call) {
		if c.Files["machine.txt"] = c.Machine; c.Attempt == 1 {
			c.SignalCheckpoint("started")
			c.WaitForCheckpoint("resume")
		}
	})
	pickup := w.Background().Pickup()
	w.WaitForCheckpoint("started")
	return pickup
}

func TestLease_IsRenewedDuringLongCallDespiteFailures(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		pickup, other := startSlowJob(w), w.NewMachine()
		w.InjectFault(fake.Fault{Method: "Push", Times: 2})

		for range 3 {
			time.Sleep(w.Config.Pickup.LeaseDuration.Duration)
			other.Pickup().AssertSkipped("")
		}
		w.SignalCheckpoint("resume")

		pickup.AssertExitCode(0).AssertOutput("cannot renew")
		w.AssertCallCount(job.Implementer, 1)
	})
}

func TestExpiredLease_PreventsWritesFromSuspendedMachine(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		suspended, other := startSlowJob(w), w.NewMachine()
		suspended.Suspend()
		time.Sleep(w.Config.Pickup.LeaseDuration.Duration)
		other.Pickup().AssertExitCode(0)
		expectedRefs := w.ReadRefs()
		w.ResetRequests()

		w.SignalCheckpoint("resume")
		suspended.Resume()

		coretest.AssertElements(t, "the printed URLs", suspended.AssertExitCode(0).AssertOutput("another drover").Wait().PullRequestURLs)
		if actual := w.ReadRefs(); !maps.Equal(actual, expectedRefs) {
			t.Errorf("got the refs %v, expected %v", actual, expectedRefs)
		}
		if actual := slices.DeleteFunc(w.ListWrites(), func(r fake.Request) bool { return r.Target != fake.TargetForge }); len(actual) > 0 {
			t.Errorf("got the forge writes %+v, expected none", actual)
		}
		coretest.AssertElements(t, "machine.txt", []string{w.ReadBranchFile(w.RequireSinglePullRequest().Head, "machine.txt")}, other.Name)
		w.AssertState("1", job.InReview)
	})
}

func TestLostLease_CancelsRunningCall(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		partitioned, other := startSlowJob(w), w.NewMachine()
		w.InjectFault(fake.Fault{Target: fake.TargetRemote, Match: func(r fake.Request) bool { return r.Machine != other.Name }, Times: -1})
		time.Sleep(w.Config.Pickup.LeaseDuration.Duration)
		other.Pickup().AssertExitCode(0)

		w.ClearFaults()

		partitioned.AssertExitCode(0).AssertOutput("another drover") // although "resume" is never signaled
		w.AssertPullRequestCount(1)
	})
}

func TestMerge_TakesOverMergeLockWithFutureExpiry(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.Config.Pickup.LeaseDuration.Duration = time.Minute
		w.ConfigureMergeWithoutCI(nil)
		w.RunUntilPullRequest()
		lock := fmt.Sprintf(`{"state": "held", "by": {"machine": "gone", "id": "x"}, "expires": %q, "serial": "x"}`, time.Now().AddDate(1, 0, 0).Format(time.RFC3339))
		w.SetRef("refs/drover/claims/0", w.Objects.WriteCommit(fake.Commit{Tree: w.Objects.ResolveTree(w.ResolveBranch("main")), Message: "drover record [skip ci]\n\n" + lock}))

		w.Merge("1").AssertExitCode(0)

		w.AssertFinalized("1")
	})
}
