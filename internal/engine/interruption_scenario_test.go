package engine_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/job"
)

func TestInterruption_CancelsCallAndKeepsItsEdits(t *testing.T) {
	for name, tc := range map[string]struct {
		isCycle       bool
		interrupt     func(w *coretest.Fixture, p *coretest.Process)
		expectedState job.State
	}{
		"signal to run":    {false, func(_ *coretest.Fixture, p *coretest.Process) { p.Interrupt() }, job.Stopped},
		"signal to pickup": {true, func(_ *coretest.Fixture, p *coretest.Process) { p.Interrupt() }, job.Paused},
		"stop request":     {true, func(w *coretest.Fixture, _ *coretest.Process) { w.Stop("1").AssertExitCode(0) }, job.Stopped},
	} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
				key := w.AddReadyIssue("Task", "")
				w.SetAgent(job.Implementer, func(c *fake.Call) {
					if c.Files[fmt.Sprintf("edit-%d.txt", c.Attempt)] = "edit\n"; c.Attempt == 1 {
						c.SignalCheckpoint("started")
						c.WaitForCancellation()
					}
				})
				var process *coretest.Process
				if tc.isCycle {
					process = w.Background().Pickup()
				} else {
					process = w.Background().Run(key)
				}
				w.WaitForCheckpoint("started")

				tc.interrupt(w, process)

				process.Wait()
				w.AssertState(key, tc.expectedState)
				w.AssertCallCount(job.Reviewer, 0)
				w.Run(key).AssertExitCode(0)
				w.AssertChangedFiles(w.RequireSinglePullRequest().Head, "edit-1.txt", "edit-2.txt")
			})
		})
	}
}

func TestStaleStopRequest_DoesNotStopNextLease(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Task", "")
		if err := w.Store.RequestStop(key); err != nil {
			t.Fatal(err)
		}
		w.SetAgent(job.Researcher, func(c *fake.Call) { c.Sleep(time.Second) })

		w.Run(key).AssertExitCode(0)

		w.AssertState(key, job.InReview)
	})
}

func TestClosedIssue_CancelsRunningCall(t *testing.T) {
	for name, start := range map[string]func(w *coretest.Fixture) *coretest.Process{
		"run":    func(w *coretest.Fixture) *coretest.Process { return w.Run("1") },
		"pickup": func(w *coretest.Fixture) *coretest.Process { return w.Pickup() },
	} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
				key := w.AddReadyIssue("Task", "")
				w.SetAgent(job.Implementer, func(c *fake.Call) {
					w.SetIssueState(key, board.NotPlanned)
					c.WaitForCancellation()
				})

				start(w)

				w.AssertState(key, job.Abandoned)
				w.AssertLabels(key)
			})
		})
	}
}

func TestExhaustedBudget_CancelsCallAndAsksAtTerminal(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Task", "")
		w.SetAgent(job.Implementer, func(c *fake.Call) {
			if c.WriteIssueFile(); c.Attempt == 1 {
				c.AddCost(4)
				c.WaitForCancellation()
			}
		})
		var asked []job.QuestionKind
		answerWith := func(line string) coretest.Flag {
			return coretest.WithTerminal(func(record *job.Record) string {
				if record.Question.Kind == job.AskConfirm {
					return "yes"
				}
				asked = append(asked, record.Question.Kind)
				return line
			})
		}
		w.Run(key, coretest.WithCostLimit(3)).AssertExitCode(coretest.ExitWaiting)

		w.Run(key, answerWith("")).AssertExitCode(coretest.ExitWaiting)
		w.Run(key, answerWith("approve")).AssertExitCode(coretest.ExitWaiting) // not an option of the question
		w.Run(key, answerWith("raise 5")).AssertExitCode(0)

		coretest.AssertElements(t, "the questions", asked, job.AskBudget, job.AskBudget, job.AskBudget)
		w.AssertState(key, job.InReview)
	})
}
