package scheduler_test

import (
	"testing"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/job"
)

func TestCheckout_KeepsOnlyWorkThatUserDoesNotPush(t *testing.T) {
	for name, c := range map[string]struct {
		pushesDraft      bool
		expectedSubjects []string
	}{
		"draft pushed":     {true, []string{"Unfinished: Add a cart (#1)", "Change notes.txt", "Add a cart (#1)"}},
		"draft not pushed": {false, []string{"Change notes.txt", "Add a cart (#1)"}},
	} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				w.SetAgent(job.Implementer, func(call *fake.Call) {
					if call.Attempt == 1 {
						call.Files["draft.txt"] = "draft\n"
						call.SignalCheckpoint("started")
						call.WaitForCancellation()
					}
					call.WriteIssueFile()
				})
				run := w.Background().Run(w.AddReadyIssue("Add a cart", ""))
				w.WaitForCheckpoint("started")
				w.NewMachine().Checkout("1").AssertExitCode(1).AssertOutput("on another machine")
				w.AssertState("1", job.Running)

				record := w.Checkout("1").AssertExitCode(0).Wait().Record
				run.Wait()
				w.AssertState("1", job.Stopped)
				if c.pushesDraft {
					w.SetBranch(record.Branch, record.Checkout.Commit)
				}
				w.CommitToBranch(record.Branch, "notes.txt", "notes\n")
				w.AddComment(fake.Writer, "1", "drover: resume")
				w.Pickup().AssertExitCode(0)

				var subjects []string
				for _, commit := range w.ListCommits(record.Branch, "main") {
					subjects = append(subjects, commit.Subject())
				}
				coretest.AssertElements(t, "the subjects", subjects, c.expectedSubjects...)
				w.AssertChangedFiles(record.Branch, "draft.txt", "issue-1.txt", "notes.txt")
				w.AssertCallCount(job.Fixer, 0)
			})
		})
	}
}
