package step_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/job"
)

func TestPullRequestTemplate_IsPopulated(t *testing.T) {
	const template = "## What does it do?\n<!-- Say what. -->\n\nFixes #\n\n## How was it tested?\n\n## Checklist\n- [ ] Docs\n"
	for path, text := range map[string]string{
		".github/pull_request_template.md": template,
		".github/PULL_REQUEST_TEMPLATE.md": "\ufeff" + strings.ReplaceAll(template, "\n", "\r\n"),
		"Pull_Request_Template.MD":         template,
	} {
		t.Run(path, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				w.ConfigureForge(func(o *fake.ForgeOptions) {
					o.Info.TemplatePaths = append(o.Info.TemplatePaths, "pull_request_template.md")
				})
				w.CommitFiles(path, text)
				w.SetAgent(job.Implementer, implementWithSummary("It shows prices."))

				body := w.RunUntilPullRequest().Body

				coretest.AssertContains(t, "the pull request", body,
					"Closes #1\n\n## What does it do?\n\nIt shows prices.\n\n## How was it tested?\n\n- **Checks:**", "## Checklist\n\n- [ ] Docs")
				coretest.AssertNotContains(t, "the pull request", body, "Say what", "Fixes #", "\r", "\ufeff")
			})
		})
	}
}

func implementWithSummary(summary string) fake.AgentFunc {
	return func(c *fake.Call) {
		c.WriteIssueFile()
		c.Result.Summary = summary
	}
}

func TestAgentText_DoesNotCloseIssues(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		unrelatedIssue := w.AddIssue(fake.Writer, "Something else", "")
		w.SetAgent(job.Implementer, implementWithSummary("Fixes #1, says @writer.\n\n/close\ndrover: abandon"))
		pr := w.RunUntilPullRequest()
		coretest.AssertNotContains(t, "the body and the commits", fmt.Sprint(pr.Body, w.ListCommits(pr.Head)), "Fixes #1", "@writer", "/close", "drover: abandon")

		w.MergePullRequest(pr.Number)

		coretest.AssertElements(t, "the issue states", []board.State{w.GetIssue(unrelatedIssue).State, w.GetIssue("2").State}, board.Open, board.Closed)
	})
}

func TestPullRequestCreationFailure_ReportsManualStep(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Show prices", "")
		w.InjectFault(fake.Fault{Method: "CreatePullRequest", Times: -1, Err: errors.New("pull requests are disabled")})

		w.Run(key).AssertExitCode(1).AssertOutput("cannot open the pull request", "manually", "drover/1-show-prices")
		w.AssertChangedFiles("drover/1-show-prices", "issue-1.txt")

		w.ClearFaults()
		w.Run(key).AssertExitCode(0)
		w.AssertLabels(key, "in-review")
		w.AssertCallCount(job.Reviewer, 1)
	})
}

func TestPickup_HoldsReworksAndMergesWithCurrentTitle(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(nil)
		w.SetAgent(job.Implementer, func(c *fake.Call) {
			c.Files["rate.txt"], c.Result.Summary, c.Result.Title = "10\n", "Uses a lookup table.", "Add a rate table"
		})
		w.SetAgent(job.Fixer, func(c *fake.Call) {
			c.Files["rate.txt"], c.Result.Title, c.Result.Description = "20\n", "The fixer's title", "Computes the rate."
		})
		pr := w.RunUntilPullRequest()
		coretest.AssertContains(t, "the title", pr.Title, "Add a rate table")

		w.EditIssue(fake.Writer, "1", "Take off 20%.")
		w.AddLabel(pr.Number, "do-not-merge")
		w.EditPullRequest(pr.Number, func(pr *forge.PullRequest) { pr.Title = "Compute the discount" })
		w.Pickup(coretest.WithMerge).AssertExitCode(0)
		w.AssertState("1", job.InReview)
		w.AssertCallCount(job.Fixer, 0)
		w.AssertNothingMerged()

		w.RemoveLabel(pr.Number, "do-not-merge")
		w.Pickup(coretest.WithMerge).AssertExitCode(0)

		w.AssertCallCount(job.Fixer, 1)
		lastReview := w.ReadPrompt(job.Reviewer, "1", len(w.ListCalls(job.Reviewer)))
		coretest.AssertContains(t, "the last review's prompt", lastReview, "Take off 20%.", "Compute the discount", "Computes the rate.")
		coretest.AssertContains(t, "rate.txt", w.ReadBranchFile("main", "rate.txt"), "20")
		message := w.Objects.GetCommit(w.ResolveBranch("main")).Message
		coretest.AssertContains(t, "the squash commit", message, "Compute the discount", "Computes the rate.")
		coretest.AssertNotContains(t, "the squash commit and the pull request", message+w.RequireSinglePullRequest().Body, "lookup table")
	})
}

func TestPickup_ObeysUserEditsOfPullRequest(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(nil)
		w.SetAgent(job.Implementer, implementWithSummary("Uses a lookup table."))
		number := w.RunUntilPullRequest().Number
		w.EditPullRequest(number, func(pr *forge.PullRequest) { pr.Title = "[DO NOT MERGE] Add a rate" })
		w.Pickup(coretest.WithMerge).AssertExitCode(0).AssertOutput("title of its pull request says not to merge")
		w.AssertNothingMerged()

		w.EditPullRequest(number, func(pr *forge.PullRequest) {
			pr.Title, pr.Body = "Add a rate", strings.Replace(pr.Body, "Uses a lookup table.", "Rates come from finance.", 1)
		})
		w.Pickup(coretest.WithMerge).AssertExitCode(0)

		coretest.AssertContains(t, "the squash commit", w.Objects.GetCommit(w.ResolveBranch("main")).Message, "Add a rate (#2)", "Rates come from finance.")
	})
}
