package step_test

import (
	"errors"
	"maps"
	"testing"
	"time"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

// Issue bodies that score in complexity tiers 2 and 3.
const (
	tier2Body = "Check the password. It is a breaking change."
	tier3Body = "Add a password to the frontend and the backend, and keep the public API."
)

var askAboutCurrency = fake.ReturnJSON(`{"status": "done", "summary": "Add a price column.", "questions": [{"text": "Which currency?", "default": "Euros"}]}`)

// rejectText returns a command that fails if any file contains text.
func rejectText(text string) fake.CheckFunc {
	return func(c *fake.CheckRun) error {
		if c.Files.ContainsText(text) {
			return errors.New("error: found " + text)
		}
		return nil
	}
}

func TestSpecialists_RunOnTheirTriggers(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.Config.Workspace.Lint, w.Config.Pickup.Limit = "lint", 3
		w.SetCommand("lint", rejectText("untidy"))
		document, page, public := w.AddReadyIssue("Describe the shop", ""), w.AddReadyIssue("Show the cart", "", "Area:UI"), w.AddReadyIssue("Add a flag", "")
		w.SetAgentForIssue(job.Implementer, document, fake.WriteFiles("README.md", "# shop\nIt sells.\n"))
		w.SetAgentForIssue(job.Implementer, page, fake.WriteFiles("style.txt", "untidy\n"))
		w.SetAgent(job.LintFixer, fake.WriteFiles("style.txt", "tidy\n"))
		w.SetAgent(job.A11yAuditor, func(c *fake.Call) { c.AddFinding("The button has no name.") })
		w.SetAgent(job.Fixer, fake.WriteFiles("button.txt", "named\n"))
		w.SetAgentForIssue(job.Reviewer, public, fake.ReturnJSON(`{"status": "done", "findings": [], "flags": [{"kind": "public-behaviour"}, {"kind": "hot-path"}]}`))
		w.SetAgent(job.DocsWriter, func(c *fake.Call) { c.WaitForCheckpoint("profiling"); c.Files["FLAGS.md"] = "A flag.\n" })
		w.SetAgent(job.PerfProfiler, func(c *fake.Call) { c.SignalCheckpoint("profiling") })

		w.Pickup().AssertExitCode(0).AssertOutput("3 in review")

		for role, issues := range map[job.Role][]issue.Key{
			job.TestWriter: {page, public}, job.SecurityAuditor: {page, page, public}, job.LintFixer: {page}, job.A11yAuditor: {page},
			job.DocsWriter: {public}, job.PerfProfiler: {public}, job.Reviewer: {document, page, page, public, public},
		} {
			w.AssertCalledFor(role, issues...)
		}
		coretest.AssertContains(t, "the lint fixer's prompt", w.ReadPrompt(job.LintFixer, page, 1), "lint\nerror: found untidy")
		coretest.AssertContains(t, "the fixer's prompt", w.ReadPrompt(job.Fixer, page, 1), "The button has no name.")
		coretest.AssertContains(t, "the last review's prompt", w.ReadPrompt(job.Reviewer, page, 2), "+tidy", "+named", "The button has no name.")
		coretest.AssertContains(t, "the pull request", w.FindPullRequest(page).Body, "**Lint:** passed", "**a11y-auditor:** 1 finding")
		w.AssertChangedFiles(w.FindPullRequest(public).Head, "FLAGS.md", "issue-3.txt")
	})
}

func TestTestWriterChange_IsCheckedAndReviewedBeforeReady(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(rejectText("failing"))
		w.SetAgent(job.TestWriter, fake.WriteFiles("cart_test.txt", "failing\n"))
		w.SetAgent(job.Fixer, fake.WriteFiles("cart_test.txt", "passing\n"))
		w.SetAgent(job.Reviewer, func(c *fake.Call) {
			c.Sleep(time.Second)
			coretest.AssertElements(t, "the number of pull requests during a review", []int{len(w.ListPullRequests())}, 0)
		})

		pr := w.RunUntilPullRequest()

		coretest.AssertContains(t, "the fixer's prompt", w.ReadPrompt(job.Fixer, "1", 1), "a failing check")
		coretest.AssertContains(t, "the second review's prompt", w.ReadPrompt(job.Reviewer, "1", 2), "+passing")
		if reviewed, pushed := w.ListCalls(job.Reviewer)[1].Files, w.ReadFiles(pr.Head); !maps.Equal(reviewed, pushed) {
			t.Errorf("got the pushed files %q, expected the reviewed files %q", pushed, reviewed)
		}
		w.AssertCallCount(job.TestWriter, 1)
	})
}

func TestClarification_BlocksOnlyHighestComplexityTier(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.Config.Pickup.Limit = 4
		easy, medium, hard := w.AddReadyIssue("Show prices", ""), w.AddReadyIssue("Show prices", tier2Body), w.AddReadyIssue("Show prices", tier3Body)
		raised := w.AddReadyIssue("Show prices", "", "type:bug")
		w.SetAgent(job.Researcher, askAboutCurrency)
		w.SetAgentForIssue(job.Researcher, raised, fake.ReturnJSON(`{"status": "done", "signals": ["several-modules", "security", "contract"], "questions": [{"text": "Round up?", "default": "Never"}]}`))

		w.Pickup().AssertExitCode(3).AssertOutput("2 in review, 2 waiting")

		w.AssertCalledFor(job.Implementer, easy, medium)
		for _, key := range []issue.Key{easy, medium} {
			coretest.AssertContains(t, "the pull request", w.FindPullRequest(key).Body, "Assumed", "Which currency? (default: Euros)")
			coretest.AssertContains(t, "the prompt", w.ReadPrompt(job.Implementer, key, 1), "Which currency? (default: Euros)")
		}
		coretest.AssertContains(t, "the question", w.ReadComments(hard), "Which currency?", "Euros", "Add a price column.")

		w.Answer(hard, "reply Yen.").AssertExitCode(0)
		w.Answer(raised, "defaults").AssertExitCode(0)
		w.Pickup().AssertExitCode(0)

		coretest.AssertContains(t, "the spec writer's prompt", w.ReadPrompt(job.SpecWriter, hard, 1), "Which currency?", "Yen.")
		coretest.AssertNotContains(t, "the pull request", w.FindPullRequest(hard).Body, "Assumed")
		coretest.AssertContains(t, "the pull request", w.FindPullRequest(raised).Body, "Round up? (default: Never)")
		w.AssertCalledFor(job.SpecWriter, medium, hard)
		w.AssertCallCount(job.Researcher, 4)
	})
}

func TestPrepare_RaisesQuestionsWithoutImplementing(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		ambiguous, plain := w.AddReadyIssue("Show prices", ""), w.AddReadyIssue("Show the cart", tier2Body)
		w.SetAgentForIssue(job.Researcher, ambiguous, askAboutCurrency)

		w.Pickup(coretest.WithPrepare).AssertExitCode(3).AssertOutput("Which currency?", "prepared")
		w.Answer(ambiguous, "reply Yen.").AssertExitCode(0)
		w.Pickup(coretest.WithPrepare).AssertExitCode(0)

		w.AssertCallCount(job.Implementer, 0)
		w.AssertCallCount(job.SpecWriter, 0)
		w.AssertState(plain, job.Paused)

		w.Pickup().AssertExitCode(0).AssertOutput("2 in review")
		coretest.AssertContains(t, "the prompt", w.ReadPrompt(job.Implementer, ambiguous, 1), "Yen.")
		w.AssertCallCount(job.Researcher, 2)
	})
}

func TestCompetingPullRequest_RaisesQuestionAndReportsOverlap(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		first, second := w.AddReadyIssue("Show prices", ""), w.AddReadyIssue("Show the cart", "")
		w.CommitToBranch("theirs", "README.md", "# their shop\n")
		competing := w.AddPullRequest(fake.Writer, "theirs", "Theirs", "Fixes #1, closes #2")
		w.SetAgentForIssue(job.Implementer, first, fake.WriteFiles("README.md", "# shop\nIt has prices.\n"))

		w.Pickup().AssertExitCode(3).AssertOutput("#3 already closes", "2 waiting")
		w.AssertQuestion(first, job.AskCollision)
		w.AssertCallCount(job.Researcher, 0)

		w.Answer(first, "proceed").AssertExitCode(0)
		w.Answer(second, "wait").AssertExitCode(0)
		w.Pickup().AssertExitCode(0)
		coretest.AssertContains(t, "the pull request", w.FindPullRequest(first).Body, "the pull request #3 also changes `README.md`")
		w.AssertCalledFor(job.Implementer, first)
		w.Pickup().AssertSkipped("")

		w.ClosePullRequest(competing.Number())
		w.Pickup().AssertExitCode(0)
		w.AssertState(second, job.InReview)
		coretest.AssertNotContains(t, "the pull request", w.FindPullRequest(second).Body, "also changes")
	})
}

func TestRun_OpensReviewedPullRequestForIssue(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(rejectText("unfinished"))
		key := w.AddReadyIssue("Greet the customer", "Say hello.", "area:shop")
		w.SetAgent(job.Implementer, func(c *fake.Call) {
			c.Files["greeting.txt"], c.Result.Summary, c.FinalCostUSD = "unfinished\n", "It greets.", 0.25
		})
		w.SetAgent(job.Fixer, func(c *fake.Call) { c.Files["greeting.txt"] = []string{"helo\n", "hello\n"}[c.Attempt-1] })
		w.SetAgent(job.Reviewer, func(c *fake.Call) {
			if !c.Files.ContainsText("hello") {
				c.AddFinding("The greeting is misspelled.")
			}
		})

		urls := w.Run(key).AssertExitCode(0).Wait().PullRequestURLs

		pr := w.AssertDraft(key, false)
		coretest.AssertElements(t, "the printed URLs", urls, pr.URL)
		coretest.AssertElements(t, "the title, the base and the greeting", []string{pr.Title, pr.Base, w.ReadBranchFile(pr.Head, "greeting.txt")}, "Greet the customer", "main", "hello")
		coretest.AssertContains(t, "the pull request", pr.Body, "Closes #1", "It greets.", "approved in round 2", "$0.25")
		coretest.AssertContains(t, "the first fixer's prompt", w.ReadPrompt(job.Fixer, key, 1), "a failing check", "Say hello.")
		coretest.AssertContains(t, "the second fixer's prompt", w.ReadPrompt(job.Fixer, key, 2), "The greeting is misspelled.")
		w.AssertLabels(key, "area:shop", "in-review")
		w.AssertLabels(issue.FromNumber(pr.Number), "in-review")
		if r := w.AssertState(key, job.InReview); r.PullRequest.URL != pr.URL || r.Branch != pr.Head || r.TotalUsage().USD != 0.25 {
			t.Errorf("got the record %+v, expected the pull request, its branch and $0.25", r)
		}

		coretest.AssertElements(t, "the URLs of a second run", w.NewMachine().Run(key).AssertExitCode(0).Wait().PullRequestURLs, pr.URL)
		w.AssertCallCount(job.Implementer, 1)
		w.AssertCallCount(job.Reviewer, 2)
	})
}
