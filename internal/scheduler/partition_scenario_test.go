package scheduler_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/sanitize"
)

const threePartProposal = `{"status": "done", "summary": "Three slices.", "parts": [{"slice": "cart API", "benefit": "ships alone"},
{"slice": "cart page", "depends_on": [1]}, {"slice": "export", "depends_on": [1]}]}`

// proposeOnce makes proposal the result of the planner's first call for issue. Later calls propose no change.
func proposeOnce(w *coretest.Fixture, key issue.Key, proposal string) {
	w.SetAgentForIssue(job.Planner, key, func(c *fake.Call) {
		if c.Attempt == 1 {
			c.ResultJSON = proposal
		}
	})
}

// proposeIndependentParts makes the planner propose to partition issue into first and second.
func proposeIndependentParts(w *coretest.Fixture, key issue.Key, first, second string) {
	proposeOnce(w, key, fmt.Sprintf(`{"status": "done", "parts": [{"slice": %q}, {"slice": %q}]}`, first, second))
	w.Partition(key).AssertExitCode(3)
}

func approvePartition(w *coretest.Fixture, key issue.Key) *coretest.Process {
	w.Answer(key, "approve").AssertExitCode(0)
	return w.Partition(key).AssertExitCode(0)
}

func reportOversize(c *fake.Call) {
	c.ResultJSON = `{"status": "blocked", "discovery": {"kind": "oversize", "question": "Three features in one?"}}`
}

func TestDefine_CreatesPlanThatIsAmendedAndCompleted(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		const first, plan = 1, 2
		w.SetAgent(job.Interviewer, func(c *fake.Call) {
			c.ResultJSON = []string{
				`{"status": "done", "questions": [{"text": "Who buys?"}]}`,
				`{"status": "done", "questions": [{"text": "Which currency?", "default": "Yen"}]}`,
				`{"status": "done", "title": "Cart", "summary": "Guests fill a cart."}`,
			}[c.Attempt-1]
		})
		proposeOnce(w, issue.FromNumber(first), threePartProposal)
		proposeOnce(w, issue.FromNumber(plan), strings.NewReplacer("cart page", "cart drawer", "Three slices.", "Pages are gone.").Replace(threePartProposal))

		w.Define("cart", "Guests", "").AssertExitCode(3).AssertOutput("| cart page |", "DAG")
		coretest.AssertContains(t, "the last prompt", w.ReadPrompt(job.Interviewer, "", 3), "A: Guests", "A: Yen")
		w.Pickup()
		requireOpenIssues(t, w, 1)

		w.Answer(issue.FromNumber(first), "approve").AssertExitCode(0)
		w.Pickup().AssertExitCode(0)
		assertIssueBodyContains(t, w, issue.FromNumber(plan), "docs/prds/cart.md", "- [ ] Part 1 — cart API → #1 in-progress", "- [ ] Part 2 — cart page (not started)")
		assertIssueBodyContains(t, w, issue.FromNumber(first), "Part 1 of #2 — cart API")
		requireOpenIssues(t, w, 2)

		w.MergePullRequest(w.RequireSinglePullRequest().Number)
		w.Pickup().AssertExitCode(3).AssertOutput("cart drawer")
		assertIssueBodyContains(t, w, issue.FromNumber(plan), "- [x] Part 1 — cart API → #1 merged", "cart page (not started)")
		requireOpenIssues(t, w, 1)

		w.Answer(issue.FromNumber(plan), "approve").AssertExitCode(0)
		w.Drop(issue.FromNumber(plan), 3, "Not this quarter").AssertExitCode(0)
		w.Pickup().AssertExitCode(0)
		second := findPartIssue(t, w, issue.FromNumber(plan), 2)
		assertIssueBodyContains(t, w, issue.FromNumber(plan), "Amended 20", "Pages are gone.", "- [x] Part 3 — export — dropped 20")
		assertIssueBodyContains(t, w, second, "— cart drawer", "Depends on #1 (merged)", "Guests fill a cart.")
		requireOpenIssues(t, w, 2)

		w.MergePullRequest(w.FindPullRequest(second).Number)
		w.Pickup().AssertExitCode(0)
		assertPlanClosed(t, w, issue.FromNumber(plan), "#1 merged", fmt.Sprintf("#%s merged", second), "Not this quarter")
		w.AssertCalledFor(job.Implementer, issue.FromNumber(first), second)
	})
}

func TestDefine_MarksUnpartitionedFeatureReady(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.SetAgent(job.Interviewer, func(c *fake.Call) {
			if c.ResultJSON = `{"status": "done", "questions": [{"text": "Who buys?"}]}`; strings.Contains(c.Prompt, "Ask nothing more") {
				c.ResultJSON = `{"status": "done", "title": "Cart", "summary": "A cart."}`
			}
		})
		w.SetAgent(job.Planner, fake.ReturnJSON(`{"status": "done", "summary": "It is small."}`))

		w.Define("cart").AssertExitCode(0).AssertOutput("keep it whole", "It is small.")

		w.AssertLabels("1", "type:feature", coretest.ReadyLabel)
		w.Pickup().AssertExitCode(0)
		w.AssertPullRequestCount(1)
	})
}

func TestPartition_ProposalCanBeAmendedThenRejected(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Cart", "All of it.")
		w.SetAgent(job.Planner, fake.ReturnJSON(threePartProposal))
		w.Partition(key).AssertExitCode(3)

		w.Answer(key, "amend Put export first.").AssertExitCode(0)
		w.Partition(key).AssertExitCode(3)
		coretest.AssertContains(t, "the second prompt", w.ReadPrompt(job.Planner, key, 2), "Put export first.", "| cart page |")
		w.Answer(key, "reject").AssertExitCode(0)
		w.Partition(key).AssertExitCode(0).AssertOutput("rejected the partition")

		if body, reason := requireOpenIssues(t, w, 1)[0].Body, w.GetIneligibility(key).Reason; body != "All of it." || reason != "" {
			t.Errorf("got the body %q and the reason %q, expected an unchanged Ready issue", body, reason)
		}
		w.AssertCallCount(job.Implementer, 0)
	})
}

func TestPartition_InvalidProposalIsReturnedToPlanner(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		addEpicIssues(w, nil, nil, nil)
		w.SetAgent(job.Planner, fake.ReturnJSON(`{"status": "done", "parts": [{"slice": "API (#2, #4)"}, {"slice": "page (#2)"}]}`))

		w.Partition("1").AssertExitCode(1).AssertOutput("no usable answer")

		coretest.AssertContains(t, "the second prompt", w.ReadPrompt(job.Planner, "1", 2), "Why your last answer could not be used")
		requireOpenIssues(t, w, 4)
	})
}

func TestPartition_DuringJobNarrowsScopeAndSpec(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Cart", "Check the password. It is a breaking change.")
		w.SetAgent(job.SpecWriter, func(c *fake.Call) { c.Result.Summary = fmt.Sprintf("Draft %d of the spec.", c.Attempt) })
		w.SetAgent(job.Implementer, func(c *fake.Call) {
			if c.Files["export.txt"] = fmt.Sprintln(c.Attempt); c.Attempt == 1 {
				reportOversize(c)
			}
		})
		proposeOnce(w, key, threePartProposal)

		w.Run(key).AssertExitCode(3)
		coretest.AssertContains(t, "the planner's prompt", w.ReadPrompt(job.Planner, key, 1), "Three features in one?")
		requireOpenIssues(t, w, 1)
		w.Answer(key, "approve").AssertExitCode(0)
		w.Run(key).AssertExitCode(3)
		w.Answer(key, "revert").AssertExitCode(0)
		w.Run(key).AssertExitCode(0)

		coretest.AssertContains(t, "the spec writer's prompt", w.ReadPrompt(job.SpecWriter, key, 2), "Draft 1", "part 1 alone: cart API")
		coretest.AssertContains(t, "the implementer's prompt", w.ReadPrompt(job.Implementer, key, 2), "Draft 2", "Take out of the branch")
		coretest.AssertContains(t, "the reviewer's prompt", w.ReadPrompt(job.Reviewer, key, 1), "part 1 alone")
		w.MergePullRequest(w.RequireSinglePullRequest().Number)
		w.Run(key).AssertExitCode(0)
		assertIssueBodyContains(t, w, requireOpenIssues(t, w, 1)[0].Key, "- [x] Part 1 — cart API → #1 merged")
	})
}

func TestPartition_SplitsOversizeBugIntoIssuesWithoutPlan(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("The cart is broken", "In three ways.", "type:bug")
		w.SetAgent(job.Implementer, reportOversize)
		proposeOnce(w, key, threePartProposal)
		w.Run(key).AssertExitCode(3).AssertOutput("issues of their own")
		w.Answer(key, "approve").AssertExitCode(0)
		w.SetAgent(job.Implementer, (*fake.Call).WriteIssueFile)

		w.Run(key).AssertExitCode(0).AssertOutput("#2", "#3")

		requireOpenIssues(t, w, 3)
		w.AssertPullRequestCount(1)
		w.AssertLabels("2", "type:bug", coretest.ReadyLabel)
		assertIssueBodyContains(t, w, "3", "A spin-off of #1: export", "In three ways.")
		coretest.AssertElements(t, "the reasons", []board.IneligibleReason{w.GetIneligibility("2").Reason, w.GetIneligibility("3").Reason}, board.ReasonBlocked, board.ReasonBlocked)
	})
}

func TestPartition_ConvertsEpicToPlanOfEpics(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		addEpicIssues(w, nil, []issue.Key{"2"}, nil)
		w.AddLabel(2, coretest.ReadyLabel)
		w.AddLabel(4, coretest.ReadyLabel)
		nested := []issue.Key{w.AddReadyIssue("Form", ""), w.AddReadyIssue("Button", "")}
		for _, key := range nested {
			w.SetParent(key, "4")
		}
		proposeOnce(w, "1", `{"status": "done", "parts": [{"slice": "API (#2, #3)"}, {"slice": "page (#4)", "depends_on": [1]}]}`)
		w.Partition("1").AssertExitCode(3)
		approvePartition(w, "1").AssertOutput("now a plan")

		for i, issues := range [][]issue.Key{{"2", "3"}, append(nested, "4")} {
			w.Pickup().AssertExitCode(0)
			part, pr := findPartIssue(t, w, "1", i+1), w.AssertPullRequestCount(i + 1)[i]
			w.AssertClosesIssues(pr, append(issues, part)...)
			w.MergePullRequest(pr.Number)
		}
		w.Pickup().AssertExitCode(0)

		assertPlanClosed(t, w, "1", "Every part")
		requireOpenIssues(t, w, 0)
		w.AssertCalledFor(job.Implementer, append(nested, "2", "3")...)
	})
}

func TestPartition_PreservesBodyOfEpic(t *testing.T) {
	const code = "```sh\n# status of the cart\ncart status\n```"
	for name, c := range map[string]struct {
		body      string
		preserved []string
	}{
		"own headings":      {"## Plan\n\nAsk sales.\n\n## Status\n\n- [ ] Nearly agreed", []string{"Ask sales.", "- [ ] Nearly agreed"}},
		"CRLF":              {"## plan\r\n\r\nAsk sales.\r\n\r\n## STATUS\r\n\r\n- [ ] Nearly agreed\r\n", []string{"Ask sales.", "- [ ] Nearly agreed"}},
		"code block":        {code, []string{code}},
		"listed sub-issues": {"## Sub-issues\n\n- [ ] #2\n- [ ] #3", nil},
	} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				addEpicIssues(w, nil, nil)
				w.EditIssue(fake.Writer, "1", c.body)
				if c.preserved == nil {
					w.SetParent("2", "")
					w.SetParent("3", "")
				}
				proposeIndependentParts(w, "1", "API (#2)", "page (#3)")
				approvePartition(w, "1")

				w.Pickup().AssertExitCode(0)

				second := findPartIssue(t, w, "1", 2)
				assertIssueBodyContains(t, w, "1", append(c.preserved, fmt.Sprintf("page (#3) → #%s in-progress", second))...)
				w.AssertCalledFor(job.Implementer, "2", "3")
				w.AssertClosesIssues(w.FindPullRequest(second), "3", second)
			})
		})
	}
}

func TestPartition_PartsInheritBlocker(t *testing.T) {
	for name, c := range map[string]struct {
		addIssues func(*coretest.Fixture) (blocker issue.Key)
		openCount int
		detail    string // of the last issue that the partition creates or converts
	}{
		"feature": {func(w *coretest.Fixture) issue.Key {
			w.AddReadyIssue("Cart", "Depends on #2")
			return w.AddIssue(fake.Writer, "Choose a bank", "")
		}, 3, "no part is opened before #2"},
		"bug": {func(w *coretest.Fixture) issue.Key {
			w.AddBlocker(w.AddReadyIssue("The cart is broken", "", "type:bug"), w.AddIssue(fake.Writer, "Choose a bank", ""))
			return "2"
		}, 3, "#2 is open"},
		"epic": {func(w *coretest.Fixture) issue.Key {
			addEpicIssues(w, nil, nil)
			w.AddBlocker("1", w.AddIssue(fake.Writer, "Choose a bank", ""))
			return "4"
		}, 4, "no part is opened before #4"},
	} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				blocker, result, scopes := c.addIssues(w), 3, []string{"API", "page"}
				if name == "epic" {
					result, scopes = 1, []string{"API (#2)", "page (#3)"}
				}
				proposeIndependentParts(w, "1", scopes[0], scopes[1])
				approvePartition(w, "1")

				w.Pickup().AssertExitCode(0)
				w.Run(issue.FromNumber(result)).AssertExitCode(1).AssertOutput(c.detail)
				coretest.AssertContains(t, "the board", w.GetIneligibility(issue.FromNumber(result)).Detail, c.detail)
				requireOpenIssues(t, w, c.openCount)
				w.AssertCallCount(job.Implementer, 0)

				w.SetIssueState(blocker, board.Closed)
				w.Pickup().AssertExitCode(0)
				w.AssertPullRequestCount(2)
			})
		})
	}
}

func TestPartition_ReusesOnlyTrustedPlanWithItsMarker(t *testing.T) {
	for author, expectedPlan := range map[fake.User]int{fake.Writer: 2, fake.UntrustedUser: 3} {
		t.Run(string(author), func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				key := w.AddReadyIssue("Cart", "")
				proposeIndependentParts(w, key, "API", "page")
				// The plan's marker is derived from the marker of the proposal. A crashed run leaves an issue with it.
				_, hex, _ := strings.Cut(w.ReadComments(key), "<!-- drover:")
				var id string
				if _, err := fmt.Sscanf(hex, "%x", &id); err != nil {
					t.Fatal(err)
				}
				startedAt, _, _ := strings.Cut(id, " ")
				marker := sanitize.NewMarker(fmt.Sprintf("%s %s-plan", startedAt, key)).String()
				labels := map[fake.User][]string{fake.Writer: {planLabel}}[author]
				w.AddIssue(author, "Partition plan — Cart", buildPlanBody("—", "—")+"\n\n"+marker, labels...)

				approvePartition(w, key)

				requireOpenIssues(t, w, expectedPlan)
				assertIssueBodyContains(t, w, key, fmt.Sprintf("Part 1 of #%d ", expectedPlan))
			})
		})
	}
}
