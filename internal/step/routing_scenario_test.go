package step_test

import (
	"context"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/tracker"
	"strings"
	"sync/atomic"
	"testing"
)

func assertParticipants(t *testing.T, w *coretest.Fixture, number int, reviewers, assignees string) {
	t.Helper()
	actualReviewers, actualAssignees := w.ListParticipants(number)
	coretest.AssertElements(t, "the reviewers", actualReviewers, strings.Fields(reviewers)...)
	coretest.AssertElements(t, "the assignees", actualAssignees, strings.Fields(assignees)...)
}

func TestRouting_AppliesEachSettingOnce(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureForge(func(o *fake.ForgeOptions) { o.HasProject = true })
		w.SetWriteAccess("alice", true)
		w.SetWriteAccess("bob", true)
		w.CommitFiles("CODEOWNERS", "\ufeff* @nobody\r\nissue-*.txt @alice @Writer @drover\r\n/docs/ @bob\r\n")
		w.Config.PullRequest.Reviewers = []string{"unknown", "drover", "@writer"}
		w.Config.PullRequest.Assignees, w.Config.PullRequest.Labels = []string{"unknown", "bob"}, []string{"automated"}
		key := w.AddReadyIssue("Show prices", "")

		run := w.Run(key).AssertExitCode(0).AssertOutput("unknown in pull_request.reviewers", "drover in pull_request.reviewers", "unknown in pull_request.assignees")

		pr := w.RequireSinglePullRequest()
		coretest.AssertNotContains(t, "the output", run.Output(), "in CODEOWNERS")
		assertParticipants(t, w, pr.Number, "writer alice", "bob")
		coretest.AssertElements(t, "the labels", pr.Labels, "automated", "in-review")
		if column := w.GetColumn(issue.FromNumber(pr.Number)); column != tracker.ColumnInReview {
			t.Errorf("got the column %q, expected %q", column, tracker.ColumnInReview)
		}

		w.RemoveParticipants(pr.Number)
		w.RemoveLabel(pr.Number, "automated")
		w.SetAgent(job.Fixer, coretest.ApplyFeedback)
		w.CommentOnPullRequest(fake.Writer, pr.Number, "Say it in euros.")
		w.ResetRequests()
		w.Pickup().AssertExitCode(0)

		assertParticipants(t, w, pr.Number, "", "")
		coretest.AssertElements(t, "the labels", w.RequireSinglePullRequest().Labels, "in-review")
		if edits, reads := w.ListRequests("EditPullRequest"), w.ListRequests("ReadParticipants"); len(edits) == 0 || len(reads) > 0 {
			t.Errorf("got %d edits and %d reads of the participants, expected only edits", len(edits), len(reads))
		}
	})
}

func TestRouting_RequestsNoReviewOfDraft(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.Config.PullRequest.Reviewers, w.Config.PullRequest.Assignees = []string{"writer"}, []string{"writer"}
		w.SetWriteAccess("alice", true)
		w.CommitFiles(".forge/CODEOWNERS", "* @alice", "CODEOWNERS", "* @alice") // the forge reads the first file itself
		key := w.AddReadyIssue("Show prices", "")
		w.SetAgent(job.Reviewer, func(c *fake.Call) { c.AddFinding("Wrong") })
		w.SetAgent(job.Fixer, coretest.ApplyFeedback)

		w.Run(key)

		number := w.AssertDraft(key, true).Number
		assertParticipants(t, w, number, "", "writer")

		w.Answer(key, "accept").AssertExitCode(0)
		w.Run(key).AssertExitCode(0)

		assertParticipants(t, w, number, "writer", "writer")
	})
}

func TestRouting_DoesNotRepeatRequestAfterCrash(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.SetWriteAccess("alice", true)
		w.Config.PullRequest.Reviewers = []string{"writer", "alice"}
		key := w.AddReadyIssue("Show prices", "")
		var requestCount atomic.Int32
		w.Intercept(func(ctx context.Context, request fake.Request, apply func() error) error {
			if request.Method == "RequestReview" && requestCount.Add(1) == 2 {
				w.SignalCheckpoint("second request")
				<-ctx.Done()
				return ctx.Err()
			}
			return apply()
		})
		pickup := w.Background().Pickup()
		w.WaitForCheckpoint("second request")
		pickup.Crash()
		number := w.RequireSinglePullRequest().Number
		w.RemoveParticipants(number)

		w.Pickup().AssertExitCode(0)

		w.AssertState(key, job.InReview)
		assertParticipants(t, w, number, "alice", "")
	})
}

func TestRouting_SurvivesFailedRequests(t *testing.T) {
	for name, c := range map[string]struct {
		fault     fake.Fault
		reviewers string
	}{
		"a lost response":   {fake.Fault{Method: "RequestReview", Applied: true}, "writer"},
		"two server errors": {fake.Fault{Method: "RequestReview", Times: 2}, "writer"},
		"a lasting outage":  {fake.Fault{Method: "RequestReview", Times: -1}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				w.Config.PullRequest.Reviewers = []string{"writer"}
				w.InjectFault(c.fault)

				assertParticipants(t, w, w.RunUntilPullRequest().Number, c.reviewers, "")
				w.AssertState("1", job.InReview)
			})
		})
	}
}
