package scheduler_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/job"
)

func waitForOpenedPullRequests(w *coretest.Fixture, count int) {
	w.WaitUntil(fmt.Sprint(count, " pull requests exist"), func() bool { return len(w.ListPullRequests()) >= count })
}

// assertPromptWakeUp asserts that less than the poll interval has elapsed since start.
func assertPromptWakeUp(t *testing.T, w *coretest.Fixture, start time.Time) {
	t.Helper()
	if actual := time.Since(start); actual >= w.Config.Pickup.PollInterval.Duration {
		t.Errorf("got a delay of %s, expected less than the poll interval", actual)
	}
}

func TestWatch_StartsJobWhenSlotIsReleased(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.Config.Pickup.Limit = 2
		w.AddReadyIssues(4)
		w.SetAgentForIssue(job.Implementer, "1", implementAfterResume)

		start, watch := time.Now(), w.Watch()
		waitForOpenedPullRequests(w, 3)
		w.AssertLabels("1", "in-progress")
		w.SignalCheckpoint("resume")

		watch.WaitForOutput("4 in review").Stop()
		assertPromptWakeUp(t, w, start)
	})
}

func TestWatch_DetectsNewIssuesAnswersAndMerges(t *testing.T) {
	for name, hasNoRevision := range map[string]bool{"with a revision": false, "without a revision": true} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				w.ConfigureForge(func(o *fake.ForgeOptions) { o.HasNoRevision = hasNoRevision })
				w.SetAgent(job.Implementer, askOnFirstAttempt)
				watch := w.Watch()
				time.Sleep(time.Second)

				key := w.AddReadyIssue("Paint it", "")
				watch.WaitForOutput("1 job: 1 waiting")
				w.NewMachine().Answer(key, "retry Green.").AssertExitCode(0)
				watch.WaitForOutput("1 job: 1 in review")
				coretest.AssertContains(t, "the second prompt", w.ReadPrompt(job.Implementer, key, 2), "Green.")

				w.MergePullRequest(w.RequireSinglePullRequest().Number)
				watch.WaitForOutput("1 job: 1 merged").Stop()
				w.AssertFinalized(key)
			})
		})
	}
}

func TestWatch_WakesOnLocalAnswerWithoutPolling(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Paint it", "")
		w.SetAgent(job.Implementer, askOnFirstAttempt)
		start := time.Now()
		watch := w.Watch().WaitForOutput("1 job: 1 waiting")

		w.Answer(key, "retry").AssertExitCode(0)

		watch.WaitForOutput("1 job: 1 in review").Stop()
		assertPromptWakeUp(t, w, start)
	})
}

func TestWatch_StartsIssueAfterSettleDelay(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.Config.Pickup.SettleDelay.Duration = 2 * time.Minute
		watch := w.Watch()
		w.AddReadyIssue("New", "")

		time.Sleep(2*time.Minute - time.Second)
		w.AssertCallCount(job.Implementer, 0)
		time.Sleep(time.Minute)
		w.AssertPullRequestCount(1)
		watch.Stop()
	})
}

func TestPickup_ResumesJobAfterWatchShutdown(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Interrupted", "")
		w.SetAgent(job.Reviewer, hangOnFirstAttempt)
		watch := w.Watch()
		w.WaitForCheckpoint("started")

		watch.Stop()
		w.AssertState(key, job.Paused)

		w.NewMachine().Pickup().AssertExitCode(0)
		w.AssertCallCount(job.Implementer, 1)
		w.AssertLabels(key, "in-review")
	})
}

func TestWatch_AppliesMaxIssuesPerDay(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		year, month, day := time.Now().Date()
		time.Sleep(time.Until(time.Date(year, month, day, 23, 58, 0, 0, time.Local)))
		w.AddReadyIssues(2)
		w.Watch(coretest.WithMaxIssues(1)).WaitForOutput("pickup.max_issues").Stop()
		watch := w.Watch(coretest.WithMaxIssues(1)).WaitForOutput("pickup.max_issues")
		time.Sleep(time.Minute)
		w.AssertCalledFor(job.Implementer, "1")

		time.Sleep(2 * time.Minute)

		w.AssertCalledFor(job.Implementer, "1", "2")
		watch.Stop()
	})
}

func TestWatch_SuspendsDispatchForBackoffAfterFailures(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.Config.Pickup.Limit, w.Config.Pickup.MaxFailures, w.Config.Pickup.Backoff.Duration = 1, 1, 2*time.Minute
		w.AddReadyIssues(2)
		w.SetAgentForIssue(job.Implementer, "1", failBeforeEditing)
		watch := w.Watch().WaitForOutput("pickup.max_failures")
		w.RemoveLabel(1, coretest.ReadyLabel)

		time.Sleep(2*time.Minute - time.Second)
		w.AssertPullRequestCount(0)
		time.Sleep(time.Minute)

		w.AssertLabels("2", "in-review")
		coretest.AssertElements(t, "the number of reports", []int{len(watch.Stop().Wait().Reports)}, 2)
	})
}

func TestWatch_ResumesAfterBaseFixAndMerge(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.Config.Pickup.MaxOpen = 1
		w.ConfigureMergeWithoutCI(func(c *fake.CheckRun) error {
			if !c.Files.HasFile("fixed") {
				return errors.New("error: not fixed")
			}
			return nil
		})
		w.AddReadyIssues(2)
		watch := w.Watch().WaitForOutput("on the base branch")

		w.CommitFiles("fixed", "")
		watch.WaitForOutput("pickup.max_open")
		w.MergePullRequest(w.RequireSinglePullRequest().Number)

		waitForOpenedPullRequests(w, 2)
		watch.Stop()
	})
}

func TestWatch_PollsOnlyRevisionUntilCacheExpires(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.Config.Merge.CIGrace.Duration = 0
		w.RunUntilPullRequest()
		w.AddReadyIssue("Blocked", "Blocked by #1")
		w.SetAgentForIssue(job.Implementer, w.AddReadyIssue("Waiting", ""), askOnFirstAttempt)
		w.Pickup().AssertExitCode(coretest.ExitWaiting)
		watch := w.Watch()
		time.Sleep(10 * time.Second)
		w.ResetRequests()

		time.Sleep(10 * w.Config.Pickup.PollInterval.Duration)
		forgeRequests := slices.DeleteFunc(w.ListRequests(), func(r fake.Request) bool { return r.Target != fake.TargetForge })
		coretest.AssertElements(t, "the numbers of forge requests and of polls", []int{len(forgeRequests), len(w.ListRequests("GetRevision"))}, 10, 10)

		time.Sleep(6 * time.Minute)
		coretest.AssertElements(t, "the number of listings", []int{len(w.ListRequests("ListOpenIssues"))}, 1)
		watch.Stop()
	})
}

func TestWatch_RecoversFromForgeFaults(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.AddReadyIssue("First", "")
		fault := fake.Fault{Method: "ListOpenIssues", Times: -1}
		w.InjectFault(fault)
		w.Watch().AssertExitCode(1) // only the first observation is fatal
		w.ClearFaults()
		watch := w.Watch().WaitForOutput("1 job: 1 in review")

		w.InjectFault(fault)
		w.AddReadyIssue("Second", "")
		time.Sleep(5 * w.Config.Pickup.PollInterval.Duration)
		w.AssertCallCount(job.Implementer, 1)

		w.ClearFaults()
		waitForOpenedPullRequests(w, 2)
		failures := slices.DeleteFunc(watch.Stop().Wait().Reports, func(r coretest.Report) bool { return r.Err == nil })
		coretest.AssertElements(t, "the number of reported failures", []int{len(failures)}, 1)
	})
}
