package scheduler_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

// addEpicIssues creates epic #1 and one sub-issue per element of blockers, numbered from #2. Each element lists that
// sub-issue's blockers.
func addEpicIssues(w *coretest.Fixture, blockers ...[]issue.Key) {
	epic := w.AddReadyIssue("Checkout", "")
	for i, taskBlockers := range blockers {
		key := w.AddIssue(fake.Writer, fmt.Sprint("Step ", i+2), "")
		w.SetParent(key, epic)
		for _, blocker := range taskBlockers {
			w.AddBlocker(key, blocker)
		}
	}
}

func listSortedSubjects(w *coretest.Fixture, branch string) (subjects []string) {
	for _, c := range w.ListCommits(branch, "main") {
		subjects = append(subjects, c.Subject())
	}
	return slices.Sorted(slices.Values(subjects))
}

func TestEpic_SlowTaskDoesNotBlockIndependentTasks(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		// Three dependency paths lead from #2 to #9: 3-4-5 (fast), 6-7 (slow) and 8.
		blockers := [][]issue.Key{nil, {"2"}, {"3"}, {"4"}, {"2"}, {"6"}, {"2"}, {"5", "7", "8"}}
		all := []issue.Key{"1", "2", "3", "4", "5", "6", "7", "8", "9"}
		addEpicIssues(w, blockers...)
		w.SetAgent(job.Implementer, func(c *fake.Call) {
			for _, blocker := range blockers[c.Issue.Number()-2] {
				coretest.AssertContains(t, fmt.Sprint("the workspace of #", c.Issue), fmt.Sprint(c.Files.ListPaths()), fmt.Sprintf("issue-%s.txt", blocker))
				coretest.AssertContains(t, fmt.Sprint("the prompt of #", c.Issue), c.Prompt, fmt.Sprintf("Built %s.", blocker))
			}
			c.WriteIssueFile()
			c.Result.Summary = fmt.Sprintf("Built %s.", c.Issue)
			c.SignalCheckpoint(fmt.Sprint(c.Issue))
			if other, waits := map[issue.Key]string{"3": "6", "6": "5"}[c.Issue]; waits {
				c.WaitForCheckpoint(other)
			}
		})

		w.Pickup().AssertExitCode(0).AssertOutput("an epic: 8 of 8 issues done")

		pr := w.AssertDraft("1", false)
		w.AssertClosesIssues(pr, all...)
		w.AssertCommentCount(1, 1, pr.URL)
		var subjects []string
		for _, key := range all[1:] {
			subjects = append(subjects, fmt.Sprintf("Step %s (#%[1]s)", key))
			w.AssertLabels(key, "in-review")
		}
		coretest.AssertElements(t, "the commits", listSortedSubjects(w, pr.Head), subjects...)
		for role, count := range map[job.Role]int{job.Researcher: 1, job.Implementer: 8, job.Fixer: 0, job.Reviewer: 1, job.TestWriter: 1, job.SecurityAuditor: 1} {
			w.AssertCallCount(role, count)
		}

		w.ConfigureForge(func(o *fake.ForgeOptions) { o.KeepsIssuesOpen = true })
		w.MergePullRequest(pr.Number)
		w.Run("3").AssertExitCode(0)
		w.AssertFinalized(all...)
	})
}

func TestEpic_UnfinishedTaskLeavesDraft(t *testing.T) {
	// #3 depends on #2, which does not finish. #4 is independent.
	start := func(t *testing.T, w *coretest.Fixture, exitCode int, agent fake.AgentFunc) forge.PullRequest {
		addEpicIssues(w, nil, []issue.Key{"2"}, nil)
		w.SetAgentForIssue(job.Implementer, "2", agent)
		w.Run("1").AssertExitCode(exitCode).AssertOutput("#2: ", "Which currency?")
		w.SetAgentForIssue(job.Implementer, "2", (*fake.Call).WriteIssueFile)

		draft := w.AssertDraft("1", true)
		w.AssertClosesIssues(draft, "4")
		w.AssertChangedFiles(draft.Head, "issue-4.txt")
		w.AssertCalledFor(job.Implementer, "2", "4")
		w.AssertLabels("1", "in-progress", "needs-human")
		coretest.AssertContains(t, "the draft", draft.Body, "Relates to #1", "[ ] #2", "[ ] #3", "[x] #4", "Which currency?")
		return draft
	}
	block := fake.ReturnJSON(`{"status": "blocked", "summary": "Which currency?"}`)
	t.Run("failure", func(t *testing.T) {
		coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
			start(t, w, 1, func(c *fake.Call) { c.WriteIssueFile(); c.Failure = "Which currency?" })
			w.Run("1").AssertExitCode(0)
			w.AssertClosesIssues(w.RequireSinglePullRequest(), "1", "2", "3", "4")
			w.AssertCalledFor(job.Implementer, "2", "2", "3", "4")
		})
	})
	t.Run("retry on another machine", func(t *testing.T) {
		coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
			pushed, other := w.ResolveBranch(start(t, w, 3, block).Head), w.NewMachine()
			other.Answer("1", "retry Euros.").AssertExitCode(0)
			other.Pickup().AssertExitCode(0)

			pr := w.AssertDraft("1", false)
			w.AssertClosesIssues(pr, "1", "2", "3", "4")
			coretest.AssertNotContains(t, "the pull request", pr.Body, "Relates to", "[ ]", "Which currency?")
			coretest.AssertElements(t, "the number of discarded commits", []int{len(w.ListCommits(pushed, pr.Head))}, 0)
			w.AssertCalledFor(job.Implementer, "2", "2", "3", "4")
			w.AssertCallCount(job.Researcher, 1)
			w.AssertLabels("1", "in-review")
		})
	})
	t.Run("skip", func(t *testing.T) {
		coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
			start(t, w, 3, block)
			w.Answer("2", "skip").AssertExitCode(0)
			w.Run("1").AssertExitCode(0)
			w.MergePullRequest(w.AssertDraft("1", true).Number)
			w.Run("1").AssertExitCode(0)

			for _, issue := range requireOpenIssues(t, w, 3) {
				w.AssertLabels(issue.Key)
			}
			w.AssertLabels("4")
			w.AssertClosesIssues(w.RequireSinglePullRequest(), "4")
		})
	})
}

func TestEpic_SerializesOverlappingTasksLongestChainFirst(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		addEpicIssues(w, nil, nil, nil, []issue.Key{"3"})
		w.SetAgent(job.Researcher, fake.ReturnJSON(`{"status": "done", "task_files": [
			{"issue": 2, "files": ["./lib/cart.txt"]}, {"issue": 3, "files": ["lib/"]}, {"issue": 4, "files": ["issue-4.txt"]}]}`))
		w.SetAgent(job.Implementer, func(c *fake.Call) {
			if c.WriteIssueFile(); c.Issue == "4" {
				c.SignalCheckpoint("independent")
			} else if c.Issue.Number() < 4 {
				c.WaitForCheckpoint("independent")
				c.Files["lib/cart.txt"] += fmt.Sprintln(c.Issue)
			}
		})

		w.Run("1").AssertExitCode(0)

		coretest.AssertElements(t, "the writers of the file", strings.Fields(w.ReadBranchFile(w.RequireSinglePullRequest().Head, "lib/cart.txt")), "3", "2")
		w.AssertCallCount(job.Fixer, 0)
	})
}

func TestEpic_ExcludesSubIssueWithClosedPullRequest(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.ClosePullRequest(w.RunUntilPullRequest().Number)
		w.Run("1").AssertExitCode(0)
		epic, other := w.AddReadyIssue("Checkout", ""), w.AddIssue(fake.Writer, "Receipt", "")
		w.SetParent("1", epic)
		w.SetParent(other, epic)

		w.Pickup().AssertExitCode(0)

		w.AssertCalledFor(job.Implementer, "1", other)
		w.AssertClosesIssues(w.FindPullRequest(epic), other)
	})
}

func TestMaxBatch_GroupsIndependentIssuesInOnePullRequest(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.AddReadyIssues(3)
		w.AddReadyIssue("Later", "Blocked by #1")

		w.Pickup(coretest.WithMaxBatch(2)).AssertExitCode(0).AssertOutput("a batch: 2 of 2 issues done", "#4 blocked")

		w.AssertPullRequestCount(2)
		w.AssertClosesIssues(w.FindPullRequest("1"), "1", "2")
		w.AssertClosesIssues(w.FindPullRequest("3"), "3")
		w.AssertLabels("2", "in-review")
		coretest.AssertNotContains(t, "the first implementer's prompt", w.ReadPrompt(job.Implementer, "1", 1), "Task 3", "Later")
		coretest.AssertElements(t, "the URLs of a run of #2", w.Run("2").AssertExitCode(0).Wait().PullRequestURLs, w.FindPullRequest("1").URL)
	})
}

func TestBatch_SendsMergeConflictToFixer(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		issues := w.AddReadyIssues(2)
		w.SetAgent(job.Implementer, func(c *fake.Call) {
			c.Sleep(time.Duration(c.Issue.Number()) * time.Second)
			c.Files["README.md"] = fmt.Sprintln("# shop", c.Issue)
		})

		w.RunBatch(issues).AssertExitCode(1).AssertOutput("conflict markers in `README.md`")
		branch := w.RequireSinglePullRequest().Head
		coretest.AssertNotContains(t, "the pushed file", w.ReadBranchFile(branch, "README.md"), "<<<<<<<")
		w.SetAgent(job.Fixer, fake.WriteFiles("README.md", "# shop 1\n# shop 2\n"))
		w.RunBatch(issues).AssertExitCode(0)

		coretest.AssertContains(t, "the file", w.ReadBranchFile(branch, "README.md"), "# shop 1\n# shop 2")
		coretest.AssertElements(t, "the commits", listSortedSubjects(w, branch), "Task 1 (#1)", "Task 2 (#2)")
		w.AssertClosesIssues(w.RequireSinglePullRequest(), issues...)
		w.AssertCallCount(job.Implementer, 2)
	})
}
