package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/job"
)

// dialogTurn is a substring of a question's text, and the line that the user types in reply.
type dialogTurn struct{ question, answer string }

// scriptDialog returns a flag for an interactive command, which must ask exactly the questions of turns, in order.
func scriptDialog(t *testing.T, turns ...dialogTurn) coretest.Flag {
	t.Cleanup(func() {
		if len(turns) > 0 {
			t.Errorf("got no further question, expected %q", turns)
		}
	})
	return coretest.WithTerminal(func(r *job.Record) string {
		if len(turns) == 0 || !strings.Contains(r.Question.Text, turns[0].question) {
			t.Errorf("got the question %q, expected the first of %q", r.Question.Text, turns)
			return ""
		}
		answer := turns[0].answer
		turns = turns[1:]
		return answer
	})
}

func reportMailerLeak(c *fake.Call) {
	c.WriteIssueFile()
	c.ResultJSON = `{"status": "done", "noticed": [{"title": "The mailer leaks sockets", "detail": "See mail.txt."}]}`
}

func TestInteractive_ConfirmsOrAmendsEachStage(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Show prices", "Check the password. It is a breaking change.") // complexity tier 2 needs a spec
		w.SetAgent(job.Researcher, fake.ReturnJSON(`{"status": "done", "summary": "Add a column.", "questions": [{"text": "Which currency?", "default": "Euros"}]}`))
		w.SetAgent(job.SpecWriter, func(c *fake.Call) { c.Result.Summary = fmt.Sprintf("Draft %d of the spec.", c.Attempt) })
		w.SetAgent(job.Implementer, reportMailerLeak)
		w.SetAgent(job.Fixer, fake.WriteFiles("style.txt", "bold\n"))

		w.Pickup(scriptDialog(t,
			dialogTurn{"Which currency?", "reply Yen."},
			dialogTurn{"Draft 1 of the spec.", "amend Cover refunds."},
			dialogTurn{"Draft 2 of the spec.", "yes"},
			dialogTurn{"implement", "amend Start with the cart."},
			dialogTurn{"pull request", "amend Make it bold."},
			dialogTurn{"pull request", "yes"},
			dialogTurn{"The mailer leaks sockets", "yes"},
		)).AssertExitCode(coretest.ExitSuccess)

		coretest.AssertContains(t, "the second spec's prompt", w.ReadPrompt(job.SpecWriter, key, 2), "Yen.", "Draft 1", "Cover refunds.")
		coretest.AssertContains(t, "the implementer's prompt", w.ReadPrompt(job.Implementer, key, 1), "Draft 2", "Start with the cart.")
		coretest.AssertContains(t, "the last review's prompt", w.ReadPrompt(job.Reviewer, key, 2), "Make it bold.", "+bold")
		coretest.AssertContains(t, "the comments", w.ReadComments(key), "Draft 2")
		coretest.AssertNotContains(t, "the comments", w.ReadComments(key), "Draft 1", "Which currency?")
		if created := w.GetIssue("2"); created.Title != "The mailer leaks sockets" || !strings.Contains(created.Body, "See mail.txt.") {
			t.Errorf("got %+v, expected the issue of the out-of-scope finding", created)
		}
		w.AssertLabels("2", "needs-triage")
		coretest.AssertContains(t, "the pull request", w.RequireSinglePullRequest().Body, "The mailer leaks sockets: See mail.txt. (now #2)")
	})
}

func TestOutOfScopeFinding_CreatesNoIssueWithoutConfirmation(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		issues := w.AddReadyIssues(2)
		w.SetAgent(job.Implementer, reportMailerLeak)

		w.Run(issues[0], scriptDialog(t, dialogTurn{"implement", "yes"}, dialogTurn{"pull request", "yes"}, dialogTurn{"The mailer leaks sockets", "no"})).
			AssertExitCode(coretest.ExitSuccess)
		w.Run(issues[1]).AssertExitCode(coretest.ExitSuccess)

		for _, key := range issues {
			coretest.AssertContains(t, "the pull request", w.FindPullRequest(key).Body, "out of scope", "The mailer leaks sockets")
		}
		if actual := w.ListIssues(); len(actual) != len(issues) {
			t.Errorf("got the issues %+v, expected no new one", actual)
		}
	})
}

func TestConfirmation_UnansweredLeavesJobWaitingUntilAnswered(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Show prices", "")

		w.Run(key, scriptDialog(t, dialogTurn{"implement", ""})).AssertExitCode(coretest.ExitWaiting)
		w.AssertQuestion(key, job.AskConfirm)
		w.AssertCallCount(job.Implementer, 0)

		w.Answer(key, "yes").AssertExitCode(coretest.ExitSuccess)
		w.Pickup().AssertExitCode(coretest.ExitSuccess)
		w.AssertLabels(key, "in-review")
	})
}
