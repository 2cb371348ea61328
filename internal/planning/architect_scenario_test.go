package planning_test

import (
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/job"
)

var proposeRefactoring = fake.ReturnJSON(`{"status": "done", "title": "Split the mailer", "summary": "It does two jobs."}`)

func TestArchitect_CreatesOneIssueAtATime(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.SetAgent(job.Architect, proposeRefactoring)

		result := w.Architect("the mailer", false).AssertExitCode(0).Wait()

		if count := len(w.ListIssues()); count != 1 {
			t.Fatalf("got %d issues, expected 1", count)
		}
		if created := w.GetIssue("1"); created.State != board.Open || result.Issue.URL != created.URL || created.Title != "Split the mailer" {
			t.Errorf("got the URL %q and the issue %+v, expected the proposed issue", result.Issue.URL, created)
		}
		w.AssertLabels("1", "architect", "needs-triage", "type:refactor")
		coretest.AssertContains(t, "the prompt", w.ReadPrompt(job.Architect, "", 1), "the mailer")
		w.NewMachine().Architect("", false).AssertSkipped("#1, is still open")
	})
}

func TestArchitect_DispatchesAndReceivesPreviousProposals(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.SetAgent(job.Architect, proposeRefactoring)

		result := w.Architect("", true).AssertExitCode(0).Wait()

		pr := w.RequireSinglePullRequest()
		coretest.AssertElements(t, "the printed URLs", result.PullRequestURLs, pr.URL)
		w.AssertLabels("1", "architect", "type:refactor", "in-review")

		w.MergePullRequest(pr.Number)
		w.Pickup().AssertExitCode(0)
		w.SetAgent(job.Architect, fake.ReturnJSON(`{"status": "no_change"}`))
		w.Architect("", true).AssertSkipped("no worthwhile improvement")
		coretest.AssertContains(t, "the second prompt", w.ReadPrompt(job.Architect, "", 2), "Split the mailer")
	})
}
