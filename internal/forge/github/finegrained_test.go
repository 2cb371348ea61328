package github_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/github/githubtest"
	"github.com/drover/drover/internal/testenv"
)

func TestFineGrainedToken_FollowsCIOverREST(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	s := newPullRequestFixture(t, githubtest.WithFineGrainedToken())
	s.ReportWorkflow(githubtest.WorkflowRun{Commit: s.head, Workflow: "queued"})
	assertEqual(t, "a run with no job yet", s.formatChecks(), []string{"queued pending"})

	s.SetStatus(s.head, "build", "SUCCESS", "")
	s.SetCheck(s.head, "CI / vet", forge.CheckSuccess, "")
	s.SetCheck(s.head, "CI / test", forge.CheckFailure, "FAIL")
	s.reportCheckRuns(githubtest.CheckRun{Workflow: "Docs", Name: "build", Conclusion: "FAILURE", LogExpired: true})
	for range 100 {
		s.ReportWorkflow(githubtest.WorkflowRun{Commit: s.head, Workflow: "hourly", Event: "schedule", Conclusion: "FAILURE"})
	}
	assertEqual(t, "checks", s.formatChecks(), []string{"CI / test red", "CI / vet green", "Docs / build red", "build green", "queued pending"})
	checks, err := s.forge.ListChecks(t.Context(), s.head)
	requireNoError(t, err)
	assertEqual(t, "read by commit", checks, s.getStatus().Checks)

	var log strings.Builder
	requireNoError(t, s.forge.WriteCheckLog(t.Context(), checks[0], &log))
	requireNoError(t, s.forge.WriteCheckLog(t.Context(), checks[2], &log))
	assertEqual(t, "logs", log.String(), "FAIL")

	assertEqual(t, "shared rerun groups", []bool{checks[0].RerunGroup == checks[1].RerunGroup, checks[0].RerunGroup == checks[2].RerunGroup}, []bool{true, false})
	requireNoError(t, extractError(s.forge.RerunCheck(t.Context(), checks[0])))
	assertEqual(t, "during the re-run", s.formatChecks()[0], "CI / test pending")
	s.SetCheck(s.head, "CI / test", forge.CheckFailure, "FAIL")
	rerun := s.getStatus().Checks[0]
	assertEqual(t, "state, and whether the run is new", []any{rerun.State, rerun.RunID != checks[0].RunID}, []any{forge.CheckFailure, true})
}

func TestFineGrainedToken_RereadsFinishedCIWithOneConditionalRequest(t *testing.T) {
	t.Parallel()
	s := newPullRequestFixture(t, githubtest.WithFineGrainedToken())
	s.SetCheck(s.head, "CI / test", forge.CheckSuccess, "")
	s.getStatus()
	s.ResetRequests()
	assertEqual(t, "checks", s.formatChecks(), []string{"CI / test green"})
	assertEqual(t, "requests after the query", s.Requests()[1:], []githubtest.Request{
		{Method: http.MethodGet, Path: "/api/v3/repos/acme/shop/actions/runs", Conditional: true, Status: http.StatusNotModified},
	})
}

func TestFineGrainedToken_CombinesCheckRunsOfOtherApps(t *testing.T) {
	t.Parallel()
	s := newPullRequestFixture(t, githubtest.WithFineGrainedToken())
	s.SetCheck(s.head, "CI / test", forge.CheckSuccess, "")
	s.SetStatus(s.head, "build", "SUCCESS", "")
	for _, c := range []struct{ conclusion, expected string }{{"", "pending"}, {"FAILURE", "red"}, {"SUCCESS", "green"}} {
		s.reportCheckRuns(githubtest.CheckRun{App: "ci", Name: "scan", Conclusion: c.conclusion})
		assertEqual(t, "checks", s.formatChecks(), []string{"CI / test green", "build green", "checks of other apps " + c.expected})
	}
	s.SetCheck(s.head, "CI / test", forge.CheckFailure, "")
	assertEqual(t, "when a readable check explains the state", s.formatChecks(), []string{"CI / test red", "build green"})
}

func TestFineGrainedToken_ErrorNamesMissingPermission(t *testing.T) {
	t.Parallel()
	for permission, expected := range map[string]string{"actions": "Actions: read", "statuses": "Commit statuses: read"} {
		s := newPullRequestFixture(t, githubtest.WithFineGrainedToken(permission))
		s.SetCheck(s.head, "CI / test", forge.CheckSuccess, "")
		s.SetStatus(s.head, "build", "FAILURE", "")
		assertError(t, extractError(s.forge.ListChecks(t.Context(), s.head)), forge.ErrDenied, expected)
	}
}
