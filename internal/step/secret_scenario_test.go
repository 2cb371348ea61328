package step_test

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

// buildFakeToken returns a string in the format of a GitHub token. It is built at run time so that no source file
// contains a token.
func buildFakeToken(seed string) string {
	return "gh" + fmt.Sprintf("p_%.18x", sha256.Sum256([]byte(seed)))
}

// trackPushedCommits keeps every pushed commit reachable, so that assertTextUnpublished also searches replaced claims
// and rewritten branches.
func trackPushedCommits(w *coretest.Fixture) {
	for _, request := range w.ListRequests("Push") {
		for _, update := range request.Updates {
			if update.New != "" {
				w.SetRef("refs/pushed/"+update.New, update.New)
			}
		}
	}
}

// assertTextUnpublished asserts that no pushed commit, comment or pull request contains any of texts.
func assertTextUnpublished(t *testing.T, w *coretest.Fixture, texts ...string) {
	t.Helper()
	trackPushedCommits(w)
	for _, text := range texts {
		if w.ContainsText(text) {
			t.Errorf("got %q on the remote, expected it to be withheld", text)
		}
	}
	for _, issue := range w.ListIssues() {
		coretest.AssertNotContains(t, "the comments", w.ReadComments(issue.Key), texts...)
	}
	coretest.AssertNotContains(t, "the pull requests", fmt.Sprint(w.ListPullRequests()), texts...)
}

// runUntilSecretIsWithheld runs an issue whose implementer writes key to line 2 of settings.txt.
func runUntilSecretIsWithheld(t *testing.T, w *coretest.Fixture) (issueKey issue.Key, key string) {
	t.Helper()
	issueKey, key = w.AddReadyIssue("Call the API", ""), buildFakeToken("withheld")
	w.SetAgent(job.Implementer, fake.WriteFiles("issue-1.txt", "work\n", "settings.txt", "name\n"+key+"\n"))
	run := w.Run(issueKey).AssertExitCode(coretest.ExitWaiting).AssertOutput("settings.txt:2", "approve|reject")
	coretest.AssertNotContains(t, "the output", run.Output(), key)
	return issueKey, key
}

func TestRejectedSecret_IsNeverPushed(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		issueKey, key := runUntilSecretIsWithheld(t, w)
		w.AssertLabels(issueKey, "in-progress", "needs-human")
		w.SetAgent(job.Fixer, fake.WriteFiles("settings.txt", "name\n"))

		w.Answer(issueKey, "reject Read it from the environment.").AssertExitCode(0)
		w.Run(issueKey).AssertExitCode(0)

		coretest.AssertContains(t, "the fixer's prompt", w.ReadPrompt(job.Fixer, issueKey, 1), "settings.txt:2", "Read it from the environment.")
		w.AssertChangedFiles(w.RequireSinglePullRequest().Head, "issue-1.txt", "settings.txt")
		assertTextUnpublished(t, w, key)
		w.AssertLabels(issueKey, "in-review")
	})
}

func TestRejectedSecret_IsFlaggedAgainIfKeptOrMoved(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		issueKey, key := runUntilSecretIsWithheld(t, w)

		for _, fixer := range []fake.AgentFunc{nil, moveFile("settings.txt", "moved.txt"), appendToFile("moved.txt", "more\n"), deleteFiles("moved.txt")} {
			w.AssertQuestion(issueKey, job.AskGuard)
			w.SetAgent(job.Fixer, fixer)
			w.Answer(issueKey, "reject").AssertExitCode(0)
			w.Run(issueKey)
		}

		w.AssertState(issueKey, job.InReview)
		w.AssertChangedFiles(w.RequireSinglePullRequest().Head, "issue-1.txt")
		assertTextUnpublished(t, w, key)
	})
}

func TestSecretApproval_CoversOnePathAndValue(t *testing.T) {
	otherKey := buildFakeToken("other")
	for name, tc := range map[string]struct {
		fixer            fake.AgentFunc
		expectedLocation string
	}{
		"another line": {appendToFile("settings.txt", "more\n"), ""},
		"another path": {func(c *fake.Call) { c.Files["copy.txt"] = c.Files["settings.txt"] }, "copy.txt:2"},
		"another key":  {appendToFile("settings.txt", otherKey+"\n"), "settings.txt:3"},
	} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				w.SetAgent(job.Reviewer, func(c *fake.Call) {
					if c.Attempt == 1 {
						c.AddFinding("One more thing.")
					}
				})
				w.SetAgent(job.Fixer, tc.fixer)
				issueKey, key := runUntilSecretIsWithheld(t, w)

				w.Answer(issueKey, "approve").AssertExitCode(0)
				w.Run(issueKey)

				pr := w.RequireSinglePullRequest()
				if tc.expectedLocation == "" {
					w.AssertState(issueKey, job.InReview)
					coretest.AssertContains(t, "the pull request", pr.Body, "Approved by a person", "settings.txt")
				} else {
					coretest.AssertContains(t, "the question", w.AssertQuestion(issueKey, job.AskGuard).Text, tc.expectedLocation)
				}
				coretest.AssertContains(t, "the pushed file", w.ReadBranchFile(pr.Head, "settings.txt"), key)
				w.AssertChangedFiles(pr.Head, "issue-1.txt", "settings.txt")
				assertTextUnpublished(t, w, otherKey)
			})
		})
	}
}

func TestSecretsInUserAndAgentText_AreNeverPublished(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := buildFakeToken("text")
		issueKey := w.AddReadyIssue("Use "+key, "")
		w.SetAgent(job.Implementer, func(c *fake.Call) {
			switch c.WriteIssueFile(); c.Attempt {
			case 1:
				c.Result.Status, c.Result.Summary = job.Blocked, "Is "+key+" right?"
			case 2:
				c.Failure = "rejected " + key
			default:
				c.Result.Summary = "It sends " + key + "."
			}
		})
		w.SetAgent(job.Reviewer, fake.ReturnJSON(fmt.Sprintf(`{"status": "done", "summary": %[1]q, "findings": [{"severity": "suggestion", "file": %[1]q, "message": "Rotate %[1]s"}]}`, key)))

		w.Run(issueKey).AssertExitCode(coretest.ExitWaiting)
		assertTextUnpublished(t, w, key)
		w.Answer(issueKey, "retry Yes, use "+key).AssertExitCode(0)
		w.Run(issueKey).AssertExitCode(1)
		assertTextUnpublished(t, w, key)
		w.Run(issueKey).AssertExitCode(0)
		assertTextUnpublished(t, w, key)

		pr := w.RequireSinglePullRequest()
		coretest.AssertContains(t, "the pull request", pr.Body, "It sends [redacted].", "Rotate [redacted]")
		coretest.AssertNotContains(t, "the branch name", pr.Head, key[4:20])
	})
}

func TestWithheldCommits_ResumeOnOriginalMachine(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key, _ := runUntilSecretIsWithheld(t, w)
		other := w.NewMachine()
		other.Answer(key, "approve").AssertExitCode(0)

		other.Run(key).AssertExitCode(coretest.ExitWaiting)
		coretest.AssertContains(t, "the question", other.AssertQuestion(key, job.AskManual).Text, "only on the machine")

		w.Run(key).AssertExitCode(0)
		w.AssertCallCount(job.Implementer, 1)
		w.AssertLabels(key, "in-review")
	})
}

func TestWithheldCommits_AreReimplementedOnAnotherMachineOnRetry(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		issueKey, key := runUntilSecretIsWithheld(t, w)
		other := w.NewMachine()
		other.Answer(issueKey, "reject").AssertExitCode(0)
		other.Run(issueKey).AssertExitCode(coretest.ExitWaiting)
		w.AssertCallCount(job.Implementer, 1)

		w.SetAgent(job.Implementer, (*fake.Call).WriteIssueFile)
		other.Answer(issueKey, "retry").AssertExitCode(0)
		other.Run(issueKey).AssertExitCode(0)

		w.AssertChangedFiles(w.RequireSinglePullRequest().Head, "issue-1.txt")
		w.Run(issueKey).AssertExitCode(0)
		assertTextUnpublished(t, w, key)
	})
}
