package engine_test

import (
	"errors"
	"fmt"
	"maps"
	"testing"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

func blockOnFirstCall(c *fake.Call) {
	if c.Attempt == 1 {
		c.Result.Status, c.Result.Summary = job.Blocked, "Which currency?"
	} else {
		c.WriteIssueFile()
	}
}

// createBlockedJob runs a new issue until its implementer raises a question about the currency, and returns the issue.
func createBlockedJob(w *coretest.Fixture) issue.Key {
	key := w.AddReadyIssue("Show prices", "")
	w.SetAgent(job.Implementer, blockOnFirstCall)
	w.Run(key).AssertExitCode(3).AssertOutput("Which currency?", fmt.Sprint("drover answer ", key))
	return key
}

func TestBlockedJob_WaitsAndResumesOnAnotherMachine(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key, other := createBlockedJob(w), w.NewMachine()
		w.Run(key).AssertExitCode(3).AssertOutput("Which currency?")
		w.AssertLabels(key, "in-progress", "needs-human")
		w.AssertCommentCount(key.Number(), 1, "Which currency?")
		coretest.AssertElements(t, "the choices", other.AssertQuestion(key, job.AskBlocked).Choices(), "retry", "skip", "manual", "abandon")

		before := w.ReadRefs()
		w.Answer("99", "retry").AssertExitCode(1).AssertOutput("#99 has no job")
		w.Answer(key, "approve").AssertExitCode(1).AssertOutput("retry, skip, manual, abandon")
		if after := w.ReadRefs(); !maps.Equal(after, before) {
			t.Errorf("got the refs %v after invalid answers, expected %v", after, before)
		}

		other.Answer(key, "Retry Use euros.").AssertExitCode(0)
		w.Answer(key, "abandon").AssertExitCode(1).AssertOutput("no open question")
		other.Run(key).AssertExitCode(0)

		coretest.AssertContains(t, "the second prompt", w.ReadPrompt(job.Implementer, key, 2), "Which currency?", "Use euros.")
		w.AssertLabels(key, "in-review")
		w.AssertState(key, job.InReview)
		w.AssertCallCount(job.Implementer, 2)
	})
}

func TestBlockedJob_EndsOnSkipManualOrAbandon(t *testing.T) {
	for choice, labels := range map[string][]string{"skip": nil, "manual": {"ready-for-human"}, "abandon": nil} {
		t.Run(choice, func(t *testing.T) {
			coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
				key := createBlockedJob(w)
				w.Answer(key, choice).AssertExitCode(0)
				w.Run(key).AssertExitCode(0)
				w.AssertState(key, job.Abandoned)
				w.AssertLabels(key, labels...)
				w.AssertCallCount(job.Implementer, 1)
			})
		})
	}
}

func TestNoChangeResult_PostsFindingsAndRaisesQuestion(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Audit the prices", "")
		w.SetAgent(job.Implementer, fake.ReturnJSON(`{"status": "no_change", "summary": "All are right.", "findings": [{"severity": "suggestion", "message": "Round later."}]}`))

		w.Run(key).AssertExitCode(3).AssertOutput("All are right.")

		w.AssertQuestion(key, job.AskBlocked)
		assertClaimState(t, w, key, "resting")
		coretest.AssertContains(t, "the comments", w.ReadComments(key), "All are right.", "Round later.")
		w.AssertPullRequestCount(0)
	})
}

func TestReview_RaisesQuestionAfterThreeRejections(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Show prices", "")
		w.SetAgent(job.Reviewer, func(c *fake.Call) { c.AddFinding("Too slow.") })
		w.SetAgent(job.Fixer, func(c *fake.Call) { c.Files["fix.txt"] = fmt.Sprintln(c.Attempt) })

		result := w.Run(key).AssertExitCode(3).Wait()
		w.AssertQuestion(key, job.AskReview)
		draft := w.AssertDraft(key, true)
		w.AssertLabels(issue.FromNumber(draft.Number))
		coretest.AssertElements(t, "the printed URLs", result.PullRequestURLs, draft.URL)

		w.Answer(key, "retry Cache it.").AssertExitCode(0)
		w.Run(key).AssertExitCode(3)
		coretest.AssertContains(t, "the fixer's prompt", w.ReadPrompt(job.Fixer, key, 3), "Too slow.", "Cache it.")

		w.Answer(key, "accept").AssertExitCode(0)
		w.Run(key).AssertExitCode(0)
		body := w.AssertDraft(key, false).Body
		coretest.AssertContains(t, "the pull request", body, "a person accepted it", "Too slow.")
		coretest.AssertNotContains(t, "the pull request", body, "Not ready")
		w.AssertCallCount(job.Reviewer, 6)
		w.AssertLabels(key, "in-review")
	})
}

// withBlockedAnswer makes a command interactive: the user gives answer to a blocked agent, and confirms everything else.
func withBlockedAnswer(answer string) coretest.Flag {
	return coretest.WithTerminal(func(r *job.Record) string {
		if r.Question.Kind == job.AskBlocked {
			return answer
		}
		return "yes"
	})
}

func TestInteractive_DeferredQuestionIsAskedAgain(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Show prices", "")
		w.SetAgent(job.Implementer, blockOnFirstCall)
		w.Run(key, withBlockedAnswer("")).AssertExitCode(3)
		w.AssertLabels(key, "in-progress", "needs-human")

		w.Run(key, withBlockedAnswer("retry")).AssertExitCode(0)
		w.AssertLabels(key, "in-review")
	})
}

func TestBlockedFixer_ReceivesAnswerOnAnotherMachine(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(func(c *fake.CheckRun) error {
			if c.Files.HasFile("prices.txt") {
				return nil
			}
			return errors.New("error: prices.txt is missing")
		})
		key, other := w.AddReadyIssue("Show prices", ""), w.NewMachine()
		w.SetAgent(job.Fixer, blockOnFirstCall)
		w.Run(key).AssertExitCode(3).AssertOutput("Which currency?")
		w.SetAgent(job.Fixer, fake.WriteFiles("prices.txt", "5\n"))

		other.Answer(key, "retry Use yen.").AssertExitCode(0)
		other.Run(key).AssertExitCode(0)

		coretest.AssertContains(t, "the second fixer's prompt", w.ReadPrompt(job.Fixer, key, 2), "Use yen.", "prices.txt is missing")
	})
}
