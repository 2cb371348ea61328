package github_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/github"
	"github.com/drover/drover/internal/forge/github/githubtest"
)

// pullRequestFixture is a fake server with one open pull request, number 1.
type pullRequestFixture struct {
	*githubtest.Server
	t     *testing.T
	forge *github.Forge
	head  string
}

func newPullRequestFixture(t *testing.T, options ...githubtest.Option) *pullRequestFixture {
	t.Helper()
	server := githubtest.NewServer(t, options...)
	s := &pullRequestFixture{server, t, newForge(t, server.Options()), server.PushTopicBranch()}
	requireNoError(t, extractError(s.forge.CreatePullRequest(t.Context(), "topic", "main", newPullRequestContent(false))))
	server.ResetRequests()
	return s
}

func (s *pullRequestFixture) getStatus() forge.PullRequestStatus {
	s.t.Helper()
	statuses, err := s.forge.GetPullRequestStatuses(s.t.Context(), []int{1})
	requireNoError(s.t, err)
	return statuses[1]
}

func (s *pullRequestFixture) formatChecks() (lines []string) {
	s.t.Helper()
	for _, c := range s.getStatus().Checks {
		lines = append(lines, c.Name+" "+string(c.State))
	}
	return lines
}

func (s *pullRequestFixture) reportCheckRuns(runs ...githubtest.CheckRun) {
	for _, r := range runs {
		r.Commit = s.head
		s.ReportCheckRun(r)
	}
}

func TestChecks_MapConclusionsToStates(t *testing.T) {
	t.Parallel()
	s := newPullRequestFixture(t)
	states := map[string]forge.CheckState{
		"run ": "pending", "run SUCCESS": "green", "run NEUTRAL": "green", "run SKIPPED": "green",
		"run FAILURE": "red", "run CANCELLED": "red", "run TIMED_OUT": "red", "run ACTION_REQUIRED": "red", "run STALE": "red",
		"status EXPECTED": "pending", "status PENDING": "pending", "status SUCCESS": "green", "status ERROR": "red", "status FAILURE": "red",
	}
	for name := range states {
		if kind, result, _ := strings.Cut(name, " "); kind == "run" {
			s.reportCheckRuns(githubtest.CheckRun{App: "ci", Name: name, Conclusion: result})
		} else {
			s.SetStatus(s.head, name, result, "")
		}
	}
	actual := map[string]forge.CheckState{}
	for _, c := range s.getStatus().Checks {
		actual[c.Name] = c.State
	}
	assertEqual(t, "states", actual, states)
}

func TestChecks_OnlyRerunSupersedesFailure(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		green    githubtest.CheckRun
		expected []string
	}{
		"a re-run":         {githubtest.CheckRun{Workflow: "CI"}, []string{"CI / test green"}},
		"another workflow": {githubtest.CheckRun{Workflow: "Docs"}, []string{"CI / test red", "Docs / test green"}},
		"another event":    {githubtest.CheckRun{Workflow: "CI", Event: "push"}, []string{"CI / test red", "CI / test green"}},
		"a matrix":         {githubtest.CheckRun{Workflow: "CI", IsConcurrent: true}, []string{"CI / test red", "CI / test green"}},
		"another app":      {githubtest.CheckRun{App: "ci"}, []string{"CI / test red", "test green"}},
	} {
		s := newPullRequestFixture(t)
		c.green.Name, c.green.Conclusion = "test", "SUCCESS"
		s.reportCheckRuns(githubtest.CheckRun{Workflow: "CI", Name: "test", Conclusion: "FAILURE"}, c.green)
		s.SetStatus(s.head, "test", "PENDING", "")
		assertEqual(t, name, s.formatChecks(), append(c.expected, "test pending"))
	}
}

func TestChecks_IncludeWorkflowStateNotReportedByJobs(t *testing.T) {
	t.Parallel()
	s := newPullRequestFixture(t)
	for _, name := range []string{"fine", "half", "late", "replaced"} {
		s.SetCheck(s.head, name+" / job", forge.CheckSuccess, "")
	}
	s.SetCheck(s.head, "failed / job", forge.CheckFailure, "")
	// The runs that come first are listed last, and so on a second page.
	runs := []githubtest.WorkflowRun{
		{Workflow: "half"},
		{Workflow: "late", Conclusion: "FAILURE"},
		{Workflow: "queued"},
		{Workflow: "invalid", Event: "push", Conclusion: "STARTUP_FAILURE"},
		{Workflow: "unapproved", Conclusion: "ACTION_REQUIRED"},
		{Workflow: "replaced", Conclusion: "CANCELLED"},
		{Workflow: "replaced", Conclusion: "SUCCESS", IsNewRun: true},
	}
	for _, run := range append(runs, slices.Repeat([]githubtest.WorkflowRun{{Workflow: "hourly", Event: "schedule", Conclusion: "FAILURE"}}, 100)...) {
		run.Commit = s.head
		s.ReportWorkflow(run)
	}
	assertEqual(t, "checks", s.formatChecks(), []string{
		"failed / job red", "fine / job green", "half pending", "half / job green", "invalid red",
		"late red", "late / job green", "queued pending", "replaced / job green", "unapproved pending",
	})
	checks, err := s.forge.ListChecks(t.Context(), s.head)
	requireNoError(t, err)
	assertEqual(t, "read by the commit", checks, s.getStatus().Checks)
	var log strings.Builder
	requireNoError(t, s.forge.WriteCheckLog(t.Context(), checks[4], &log))
	assertEqual(t, "log", log.String(), "The workflow ended as startup_failure outside any job, which happens when the workflow file is not valid.")
}

func TestChecks_ReadStatusesWithoutSuiteAccess(t *testing.T) {
	t.Parallel()
	s := newPullRequestFixture(t, githubtest.WithFineGrainedToken("actions"))
	s.SetStatus(s.head, "build", "SUCCESS", "")
	assertEqual(t, "checks", s.formatChecks(), []string{"build green"})
}

func TestChecks_ReturnErrorWhenUnreadable(t *testing.T) {
	t.Parallel()
	s := newPullRequestFixture(t, githubtest.WithoutAccessToChecks())
	assertError(t, extractError(s.forge.ListChecks(t.Context(), s.head)), forge.ErrDenied, "may not read the checks")
	assertError(t, extractError(s.forge.GetPullRequestStatuses(t.Context(), []int{1})), forge.ErrDenied, "may not read the checks")
	for _, commit := range []string{"", "main", strings.Repeat("0", 40)} {
		assertError(t, extractError(s.forge.ListChecks(t.Context(), commit)), forge.ErrNotFound, commit)
	}
}

func TestWriteCheckLog_WritesLogOrDescription(t *testing.T) {
	t.Parallel()
	s := newPullRequestFixture(t)
	log := "FAIL\n2027-01-02T03:04:05Z is the job's own\r\n" + strings.Repeat("long ", 40_000) + "\n\nno newline"
	s.reportCheckRuns(
		githubtest.CheckRun{Workflow: "a", Name: "a", Conclusion: "FAILURE", Output: log},
		githubtest.CheckRun{Workflow: "b", Name: "b", Conclusion: "FAILURE", Output: "gone", LogExpired: true},
		githubtest.CheckRun{App: "ci", Name: "c", Conclusion: "FAILURE", Output: "2 failed\nTestCart, TestTill"},
	)
	s.SetStatus(s.head, "d", "FAILURE", "Build 7 failed")
	checks := s.getStatus().Checks
	for i, expected := range []string{log, "", "2 failed\nTestCart, TestTill", "Build 7 failed"} {
		var actual strings.Builder
		requireNoError(t, s.forge.WriteCheckLog(t.Context(), checks[i], &actual))
		assertEqual(t, fmt.Sprint("log ", i), actual.String(), expected)
	}
	s.InjectFault(githubtest.Fault{Kind: githubtest.BadGateway, Times: -1})
	assertError(t, s.forge.WriteCheckLog(t.Context(), checks[0], io.Discard), forge.ErrUnavailable, "502")
}

func TestRerunCheck_RerunsOnlyJobsAndOwnCheckRuns(t *testing.T) {
	t.Parallel()
	s := newPullRequestFixture(t)
	s.SetCheck(s.head, "CI / test", forge.CheckFailure, "")
	s.reportCheckRuns(
		githubtest.CheckRun{App: githubtest.Login, Name: "ours", Conclusion: "FAILURE"},
		githubtest.CheckRun{App: "ci", Name: "theirs", Conclusion: "FAILURE"},
	)
	s.SetStatus(s.head, "plain", "FAILURE", "")
	checks := s.getStatus().Checks

	s.SetCheck(s.head, "CI / vet", forge.CheckPending, "")
	assertError(t, extractError(s.forge.RerunCheck(t.Context(), checks[0])), forge.ErrUnavailable, "until the workflow has finished")
	s.SetCheck(s.head, "CI / vet", forge.CheckSuccess, "")
	for i, expected := range []bool{true, true, false, false} {
		ran, err := s.forge.RerunCheck(t.Context(), checks[i])
		requireNoError(t, err)
		assertEqual(t, checks[i].Name, ran, expected)
	}
	assertEqual(t, "re-runs", s.Reruns(), []githubtest.Rerun{{Commit: s.head, Name: "CI / test"}, {Commit: s.head, Name: "ours"}})
	assertEqual(t, "afterwards", s.formatChecks(), []string{"CI / test pending", "CI / vet green", "ours pending", "plain red", "theirs red"})
}

func TestRerunCheck_CoversAllFailedJobsOfWorkflowRun(t *testing.T) {
	t.Parallel()
	s := newPullRequestFixture(t)
	for name, conclusion := range map[string]string{"a": "FAILURE", "b": "CANCELLED", "c": "SUCCESS"} {
		s.reportCheckRuns(githubtest.CheckRun{Workflow: "CI", Name: name, Conclusion: conclusion})
	}
	s.SetCheck(s.head, "Docs / build", forge.CheckFailure, "")
	checks := s.getStatus().Checks
	assertEqual(t, "shared groups", []bool{checks[0].RerunGroup == checks[1].RerunGroup, checks[0].RerunGroup == checks[3].RerunGroup}, []bool{true, false})
	requireNoError(t, extractError(s.forge.RerunCheck(t.Context(), checks[0])))
	assertEqual(t, "checks", s.formatChecks(), []string{"CI / a pending", "CI / b pending", "CI / c green", "Docs / build red"})
}

func TestChecks_IncludeRunsOfPrivateApps(t *testing.T) {
	t.Parallel()
	s := newPullRequestFixture(t)
	s.reportCheckRuns(
		githubtest.CheckRun{App: githubtest.PrivateAppPrefix + "one", Name: "scan", Conclusion: "FAILURE"},
		githubtest.CheckRun{App: githubtest.PrivateAppPrefix + "two", Name: "scan", Conclusion: "SUCCESS"},
	)
	assertEqual(t, "checks", s.formatChecks(), []string{"scan red", "scan green"})
}

func TestChecks_ExcludeJobsUnrelatedToCommit(t *testing.T) {
	t.Parallel()
	s := newPullRequestFixture(t)
	for workflow, event := range map[string]string{
		"drover": "schedule", "Release": "workflow_dispatch", "Triage": "issues", "Dependabot Updates": "dynamic", "pages-build-deployment": "dynamic",
		"CodeQL": "dynamic", "Review": "pull_request_review",
	} {
		s.reportCheckRuns(githubtest.CheckRun{Workflow: workflow, Event: event, Name: "job", Conclusion: "FAILURE"})
	}
	assertEqual(t, "checks", s.formatChecks(), []string{"CodeQL / job red", "Review / job red"})
}
