package gitlab_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/gitlab/gitlabtest"
)

func (f *fixture) getCheckStates(commit string) map[string]forge.CheckState {
	f.Helper()
	checks, err := f.forge.ListChecks(f.ctx, commit)
	f.requireNoError(err)
	f.assertEqual("checks in the status", f.getStatus().Checks, checks)
	states := map[string]forge.CheckState{}
	for _, check := range checks {
		states[check.Name] = check.State
	}
	return states
}

func (f *fixture) readCheckLog(check forge.Check) string {
	f.Helper()
	var log strings.Builder
	f.requireNoError(f.forge.WriteCheckLog(f.ctx, check, &log))
	return log.String()
}

func (f *fixture) merge(commit string, squash bool) error {
	_, err := f.forge.MergePullRequest(f.ctx, 1, forge.MergeOptions{HeadCommit: commit, Method: map[bool]forge.MergeMethod{true: forge.MethodSquash, false: forge.MethodMerge}[squash], Title: f.filter.SanitizeTitle("A change")})
	return err
}

func TestChecks_MapJobStatusAndAllowFailure(t *testing.T) {
	f := newFixture(t, gitlabtest.Free)
	head, expected := f.openMergeRequest(), map[string]forge.CheckState{}
	for status, states := range map[string][2]forge.CheckState{
		"failed":   {forge.CheckFailure, forge.CheckSuccess},
		"canceled": {forge.CheckFailure, forge.CheckSuccess},
		"manual":   {forge.CheckPending, forge.CheckSuccess},
		"created":  {forge.CheckPending, forge.CheckPending},
		"skipped":  {forge.CheckSuccess, forge.CheckSuccess},
	} {
		f.SetJob(head, gitlabtest.Job{Name: status, Status: status})
		f.SetJob(head, gitlabtest.Job{Name: status + ", optional", Status: status, AllowFailure: true})
		expected[status], expected[status+", optional"] = states[0], states[1]
	}
	f.assertEqual("check states", f.getCheckStates(head), expected)

	f.UpdateSettings(func(s *gitlabtest.Settings) { s.NoCI = true })
	f.assertEqual("with CI/CD disabled", len(f.getCheckStates(head)), 0)
}

func TestInvalidPipeline_IsFailingCheck(t *testing.T) {
	f := newFixture(t, gitlabtest.Free)
	head := f.openMergeRequest()
	f.SetPipelineYAMLError(head, "jobs:test config contains unknown keys")
	f.assertEqual("check states", f.getCheckStates(head), map[string]forge.CheckState{"pipeline": forge.CheckFailure})
	f.assertEqual("the log", f.readCheckLog(f.getStatus().Checks[0]), "jobs:test config contains unknown keys")
}

func TestMergedResultsPipeline_AppliesOnlyToItsHeadCommit(t *testing.T) {
	f := newFixture(t, gitlabtest.Premium)
	f.UpdateSettings(func(s *gitlabtest.Settings) { s.MergedResults = true })
	head := f.openMergeRequest()
	f.SetCheck(head, "test", forge.CheckSuccess, "")
	f.assertEqual("on the head", f.getCheckStates(head), map[string]forge.CheckState{"test": forge.CheckSuccess})
	f.assertEqual("on the next head", len(f.getCheckStates(f.pushCommit())), 0)
}

func TestRerun_SupportsJobsOnly(t *testing.T) {
	f := newFixture(t, gitlabtest.Free)
	head := f.openMergeRequest()
	f.SetJob(head, gitlabtest.Job{Name: "jenkins", Status: "failed", Log: "3 tests failed", External: true})
	f.SetCheck(head, "test", forge.CheckFailure, "FAIL")
	for _, check := range f.getStatus().Checks {
		f.assertEqual("the log", f.readCheckLog(check), map[string]string{"jenkins": "3 tests failed", "test": "FAIL"}[check.Name])
		didRerun, err := f.forge.(forge.Rerunner).RerunCheck(f.ctx, check)
		f.requireNoError(err)
		f.assertEqual(check.Name+" runs again", didRerun, check.Name == "test")
	}
	f.assertEqual("check states", f.getCheckStates(head), map[string]forge.CheckState{"jenkins": forge.CheckFailure, "test": forge.CheckPending})
}

func TestReviewComments_HandleResolvedAndDeletedThreads(t *testing.T) {
	f := newFixture(t, gitlabtest.Free)
	f.openMergeRequest()
	f.CommentOnLine(forgetest.Writer, 1, "cart.go", 2, "Why two?")
	f.ResolveThreads(1)
	f.requireNoError(f.forge.ReplyToComment(f.ctx, 1, forge.ReviewComment{ThreadID: "deleted"}, f.filter.SanitizeBody("Done.")))
	comments := f.getStatus().ReviewComments
	f.assertEqual("comments", []any{comments[0].Resolved, comments[1].Body, comments[1].ThreadID}, []any{true, "Done.", ""})
}

func TestDraftPrefixInTitle_DoesNotSetDraftState(t *testing.T) {
	f := newFixture(t, gitlabtest.Free)
	f.openMergeRequest()
	for _, draft := range []bool{true, false} {
		pr, err := f.forge.EditPullRequest(f.ctx, 1, forge.PullRequestContent{Title: f.filter.SanitizeTitle("[Draft] orders are lost"), Draft: draft})
		f.requireNoError(err)
		f.assertEqual("the merge request", []any{pr.Title, pr.Draft}, []any{"[Draft] orders are lost", draft})
	}
}

func TestMerge_DoesNotBypassProjectSettings(t *testing.T) {
	f := newFixture(t, gitlabtest.Premium)
	head := f.openMergeRequest()
	for _, c := range []struct {
		needs  string
		squash bool
		set    func(*gitlabtest.Settings)
	}{
		{"protected branch", true, func(s *gitlabtest.Settings) { s.OnlyMaintainersMerge = true }},
		{`merge.method = "merge"`, true, func(s *gitlabtest.Settings) { s.Squash = sdk.SquashOptionNever }},
		{`merge.method = "squash"`, false, func(s *gitlabtest.Settings) { s.Squash = sdk.SquashOptionAlways }},
		{"merge train", true, func(s *gitlabtest.Settings) {
			s.OnlyMaintainersMerge, s.MergedResults, s.MergeTrains = false, true, true
		}},
	} {
		f.UpdateSettings(c.set)
		if refusal, ok := errors.AsType[*forge.MergeBlockedError](f.merge(head, c.squash)); !ok || !strings.Contains(refusal.Reason, c.needs) {
			t.Errorf("got %v, expected a MergeBlockedError with %q", refusal, c.needs)
		}
	}
	f.assertEqual("state", f.getStatus().State, board.PullRequestOpen)
}

func TestMerge_HandlesDelayedMergeStatus(t *testing.T) {
	f := newFixture(t, gitlabtest.Free)
	checked := f.openMergeRequest()
	f.UpdateSettings(func(s *gitlabtest.Settings) { s.DeferBranchSync, s.MergeStatusDelayReads = true, 2 })
	pushed := f.pushCommit()
	f.assertError(f.merge(checked, true), forge.ErrHeadMoved, "!1")
	f.assertError(f.merge(pushed, true), forge.ErrUnavailable, "not yet")

	f.UpdateSettings(func(s *gitlabtest.Settings) { s.DeferBranchSync = false })
	f.FailOnce("/merge", http.StatusUnprocessableEntity)
	f.assertError(f.merge(pushed, true), forge.ErrUnavailable, "changed during the merge")
	f.FailOnce("/merge", http.StatusConflict)
	f.assertError(f.merge(pushed, true), forge.ErrHeadMoved, "!1")
	for range 2 {
		f.requireNoError(f.merge(pushed, true))
	}
	f.assertEqual("state", f.getStatus().State, board.PullRequestMerged)
}
