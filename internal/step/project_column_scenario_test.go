package step_test

import (
	"errors"
	"testing"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/tracker"
)

func enableProjectBoard(options *fake.ForgeOptions) { options.HasProject = true }

func assertProjectColumn(t *testing.T, w *coretest.Fixture, key issue.Key, expected tracker.Column) {
	t.Helper()
	if actual := w.GetColumn(key); actual != expected {
		t.Errorf("#%s: got the column %q, expected %q", key, actual, expected)
	}
}

func TestProjectColumn_TracksJobState(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureForge(enableProjectBoard)
		key, failing := w.AddReadyIssue("Task", ""), w.AddReadyIssue("Broken", "")
		w.SetAgentForIssue(job.Implementer, key, func(c *fake.Call) {
			assertProjectColumn(t, w, key, tracker.ColumnInProgress)
			c.WriteIssueFile()
		})
		w.SetAgentForIssue(job.Implementer, failing, func(c *fake.Call) { c.Failure = "cannot start" })

		w.Pickup().AssertExitCode(coretest.ExitFailure)
		assertProjectColumn(t, w, key, tracker.ColumnInReview)
		assertProjectColumn(t, w, failing, tracker.ColumnReady)

		w.MergePullRequest(w.RequireSinglePullRequest().Number)
		w.Pickup().AssertExitCode(coretest.ExitSuccess)
		assertProjectColumn(t, w, key, tracker.ColumnDone)
	})
}

func TestProjectColumn_PermanentErrorOnlyWarns(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.ConfigureForge(enableProjectBoard)
		w.InjectFault(fake.Fault{Method: "MoveIssue", Times: -1, Err: errors.New("the token lacks the project scope")})
		key := w.AddReadyIssue("Task", "")

		w.Pickup().AssertExitCode(coretest.ExitSuccess).AssertOutput("the token lacks the project scope")
		w.AssertLabels(key, "in-review")

		// Later cycles must be skipped, or cron would send a report on every run until the token is changed.
		w.Pickup().AssertSkipped("")

		w.MergePullRequest(w.RequireSinglePullRequest().Number)
		w.Pickup().AssertExitCode(coretest.ExitSuccess)
		w.AssertFinalized(key)
	})
}

func TestProjectColumn_IsRepairedInNextCycle(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureForge(enableProjectBoard)
		w.InjectFault(fake.Fault{Method: "MoveIssue", Nth: 2, Times: -1})
		key := w.AddReadyIssue("Task", "")

		w.Run(key).AssertExitCode(coretest.ExitSuccess).AssertOutput("next pass")
		assertProjectColumn(t, w, key, tracker.ColumnInProgress)

		w.ClearFaults()
		w.NewMachine().Pickup().AssertExitCode(coretest.ExitSuccess)
		assertProjectColumn(t, w, key, tracker.ColumnInReview)
	})
}
