package step_test

import (
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/job"
)

func listSubjects(w *coretest.Fixture, head, excluded string) (subjects []string) {
	for _, c := range w.ListCommits(head, excluded) {
		subjects = append(subjects, c.Subject())
	}
	return subjects
}

func TestConvention_AppliesToCommitsTitleAndSquash(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		base := w.CommitFiles(".commitlintrc", `{"extends": ["@commitlint/config-conventional"]}`)
		w.Config.Commit.SignOff = true
		w.ConfigureMergeWithoutCI(nil)
		key := w.AddReadyIssue("[Bug]: Cart total is wrong", "")
		w.SetAgent(job.Reviewer, func(c *fake.Call) {
			if c.Attempt == 1 {
				c.AddFinding("The tax is not rounded.")
			}
		})
		w.SetAgent(job.Fixer, func(c *fake.Call) { c.Files["tax.txt"], c.Result.Subject = "rounded\n", "Round the tax." })
		w.SetAgent(job.TestWriter, fake.WriteFiles("cart_test.txt", "total\n"))

		w.Run(key).AssertExitCode(0)

		pr := w.RequireSinglePullRequest()
		coretest.AssertElements(t, "the subjects and the title", append(listSubjects(w, pr.Head, base), pr.Title),
			"fix: cart total is wrong (#1)", "fix: round the tax (#1)", "test: add tests (#1)", "fix: cart total is wrong")
		for _, role := range []job.Role{job.Implementer, job.Reviewer, job.Fixer, job.TestWriter} {
			coretest.AssertContains(t, "the prompt of the "+string(role), w.ReadPrompt(role, key, 1), "`type: description`")
		}

		w.EditPullRequest(pr.Number, func(edited *forge.PullRequest) { edited.Title = "Correct the total" })
		w.Run(key, coretest.WithMerge).AssertExitCode(0)

		message := w.ListCommits("main", base)[0].Message
		if !strings.HasPrefix(message, "fix: correct the total (#2)\n") || !strings.HasSuffix(message, "\nSigned-off-by: drover <drover@example.com>") {
			t.Errorf("got the squash message %q, expected a conventional subject and a sign-off", message)
		}
	})
}

func TestSignOffCheck_AsksAndThenSignsExistingCommits(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.Config.Merge.CIGrace.Duration = 0
		w.SetCI("DCO", func(run fake.CIRun) fake.CIResult {
			if run.IsBase || strings.Contains(w.Objects.GetCommit(run.Commit).Message, "Signed-off-by") {
				return fake.PassCI(run)
			}
			return fake.FailCI("")
		})
		key := w.AddReadyIssue("Show prices", "")

		w.Run(key, coretest.WithMerge).AssertExitCode(coretest.ExitWaiting)

		coretest.AssertContains(t, "the question", w.AssertQuestion(key, job.AskCI).Text, "commit.sign_off = true")
		w.Config.Commit.SignOff = true
		w.Answer(key, "retry")
		w.Run(key, coretest.WithMerge).AssertExitCode(0)

		w.AssertFinalized(key)
		w.AssertCallCount(job.Fixer, 0)
		w.AssertCallCount(job.Reviewer, 1)
	})
}

func TestTitleCheck_IsRepairedByOneNewTitle(t *testing.T) {
	for name, runsAgain := range map[string]bool{"the check runs again": true, "the check does not run again": false} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				w.SetAgent(job.Fixer, func(c *fake.Call) { c.Result.Status, c.Result.Title = job.NoChange, "[shop] Show prices" })
				pr := w.RunUntilPullRequest()
				w.SetStatus(pr.Head, "title", forge.CheckFailure, "the title must start with [shop]")

				run := w.Background().Run("1", coretest.WithMerge)
				w.WaitUntil("the title is corrected", func() bool { return w.GetPullRequest(pr.Number).Title == "[shop] Show prices" })

				if runsAgain {
					time.Sleep(20 * time.Second)
					w.SetStatus(pr.Head, "title", forge.CheckSuccess, "")
					run.AssertExitCode(0)
					coretest.AssertContains(t, "the squash message", w.ListCommits("main")[1].Message, "[shop] Show prices (#2)")
				} else {
					run.AssertExitCode(coretest.ExitWaiting)
					coretest.AssertContains(t, "the question", w.AssertQuestion("1", job.AskCI).Text, "since the title was corrected")
				}
				w.AssertCallCount(job.Fixer, 1)
			})
		})
	}
}
