package engine_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

// assertClaimState asserts the state in the issue's claim on the remote.
func assertClaimState(t *testing.T, w *coretest.Fixture, key issue.Key, expected string) {
	t.Helper()
	_, fields, _ := strings.Cut(w.Objects.GetCommit(w.ReadRefs()[fmt.Sprint("refs/drover/claims/", key)]).Message, "{")
	var claim struct{ State string }
	if err := json.NewDecoder(strings.NewReader("{" + fields)).Decode(&claim); err != nil || claim.State != expected {
		t.Errorf("#%s: got the claim state %q (error: %v), expected %q", key, claim.State, err, expected)
	}
}

// assertFailedWithDraft asserts that the job of #1 failed with cause and left its changes in a draft pull request.
func assertFailedWithDraft(t *testing.T, w *coretest.Fixture, cause string) {
	t.Helper()
	w.AssertState("1", job.Failed)
	assertClaimState(t, w, "1", "resting")
	w.AssertLabels("1", "in-progress", "needs-human")
	draft := w.AssertDraft("1", true)
	w.AssertChangedFiles(draft.Head, "issue-1.txt")
	coretest.AssertContains(t, "the issue's comments", w.ReadComments("1"), cause, draft.URL)
	coretest.AssertContains(t, "the draft", draft.Body, cause, "Not ready", "not approved")
}

func TestImplementerWithoutChanges_ReleasesIssue(t *testing.T) {
	for cause, agent := range map[string]fake.AgentFunc{
		"changed nothing": nil,
		"out of ideas":    func(c *fake.Call) { c.Failure = "out of ideas" },
		"not JSON":        fake.ReturnJSON("All done!"),
		"splendid":        fake.ReturnJSON(`{"status": "splendid"}`),
	} {
		t.Run(cause, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				key := w.AddReadyIssue("Greet the customer", "", "area:shop")
				w.SetAgent(job.Implementer, agent)

				w.Run(key).AssertExitCode(1).AssertOutput(cause)

				w.AssertPullRequestCount(0)
				coretest.AssertElements(t, "the branches", w.ListRefs("refs/heads/"), "refs/heads/main")
				w.AssertState(key, job.Failed)
				assertClaimState(t, w, key, "ended")
				w.AssertLabels(key, "area:shop", coretest.ReadyLabel)
				w.AssertCallCount(job.Reviewer, 0)
				coretest.AssertElements(t, "the reason on the board", []string{string(w.GetIneligibility(key).Reason)}, "backoff")
			})
		})
	}
}

func TestFailureWithoutChanges_EscalatesUntilRelease(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Show prices", "")
		w.SetAgent(job.Implementer, func(c *fake.Call) { c.Failure = "out of ideas" })

		w.Run(key).AssertExitCode(1)
		w.Run(key).AssertExitCode(1).AssertOutput("backoff")
		w.Run(key).AssertExitCode(1)

		w.AssertLabels(key, coretest.ReadyLabel, "needs-human")
		coretest.AssertContains(t, "the comments", w.ReadComments(key), "failed 3 times", "out of ideas")
		w.SetAgent(job.Implementer, (*fake.Call).WriteIssueFile)
		w.Release(key).AssertExitCode(0)
		w.Run(key).AssertExitCode(0)
		w.AssertLabels(key, "in-review")
	})
}

func TestFailureWithChanges_LeavesDraftThatAnotherMachineResumes(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Show prices", "")
		w.SetAgent(job.Implementer, func(c *fake.Call) { c.WriteIssueFile(); c.Failure = "out of ideas" })
		w.Run(key).AssertExitCode(1).AssertOutput("out of ideas", "drover run 1")
		assertFailedWithDraft(t, w, "out of ideas")
		w.SetAgent(job.Implementer, fake.WriteFiles("rest.txt", "the rest\n"))

		w.NewMachine().Run(key).AssertExitCode(0)

		w.AssertChangedFiles(w.AssertDraft(key, false).Head, "issue-1.txt", "rest.txt")
		w.AssertLabels(key, "in-review")
	})
}

func TestMissingOrMalformedVerdict_IsNotApproval(t *testing.T) {
	for name, agent := range map[string]fake.AgentFunc{
		"prose":            fake.ReturnJSON("LGTM"),
		"no findings":      fake.ReturnJSON(`{"status": "done"}`),
		"null findings":    fake.ReturnJSON(`{"status": "done", "findings": null}`),
		"unknown severity": fake.ReturnJSON(`{"status": "done", "findings": [{"severity": "blocker", "message": "It is wrong."}]}`),
		"did not finish":   fake.ReturnJSON(`{"status": "partial", "findings": []}`),
		"failure":          func(c *fake.Call) { c.Failure = "exit status 1" },
	} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				w.SetAgent(job.Reviewer, agent)

				run := w.Run(w.AddReadyIssue("Greet the customer", "")).AssertExitCode(1).AssertOutput("no verdict")

				coretest.AssertNotContains(t, "the cause", run.Output(), "reflect.Value", "validating root")
				assertFailedWithDraft(t, w, "no verdict")
				w.AssertCallCount(job.Implementer, 1)
			})
		})
	}
}

func TestPersistentCheckFailure_LeavesDraft(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.Config.Workspace.Checks = []string{"false"}
		w.SetAgent(job.Fixer, func(c *fake.Call) {
			c.Files["issue-1.txt"], c.Result.Summary = fmt.Sprintln(c.Attempt), "All tests pass."
		})

		w.Run(w.AddReadyIssue("Greet the customer", "")).AssertExitCode(1).AssertOutput("`false` still fails")

		assertFailedWithDraft(t, w, "still fails")
		w.AssertCallCount(job.Fixer, 3)
	})
}
