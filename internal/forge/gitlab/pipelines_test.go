package gitlab_test

import (
	"net/http"
	"testing"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/gitlab/gitlabtest"
)

func (f *fixture) setDraft(isDraft bool) error {
	_, err := f.forge.EditPullRequest(f.ctx, 1, forge.PullRequestContent{Title: f.filter.SanitizeTitle("A change"), Draft: isDraft})
	return err
}

func TestLeavingDraft_StartsOneMergeRequestPipeline(t *testing.T) {
	f := newFixture(t, gitlabtest.Free)
	f.UpdateSettings(func(s *gitlabtest.Settings) { s.MergeRequestJobs = []string{"test"} })
	head := f.openMergeRequest()
	f.requireNoError(f.setDraft(false))
	f.assertEqual("checks of a merge request that was never a draft", len(f.getCheckStates(head)), 0)

	f.requireNoError(f.setDraft(true))
	head = f.pushCommit()
	f.SetCheck(head, "lint", forge.CheckSuccess, "")
	f.FailOnce("/1/pipelines", http.StatusTeapot)
	f.assertError(f.setDraft(false), nil, "pipeline")
	f.requireNoError(f.setDraft(false))
	f.assertEqual("checks after the retry", f.getCheckStates(head), map[string]forge.CheckState{"lint": forge.CheckSuccess, "test": forge.CheckPending})

	f.SetCheck(head, "test", forge.CheckSuccess, "")
	f.requireNoError(f.setDraft(false))
	f.assertEqual("the check after another edit", f.getCheckStates(head)["test"], forge.CheckSuccess)
}

func TestChecks_IgnorePipelinesThatDoNotAffectTheRef(t *testing.T) {
	f := newFixture(t, gitlabtest.Premium)
	head := f.openMergeRequest()
	for _, source := range []string{
		"schedule", "webide", "ondemand_dast_scan", "ondemand_dast_validation", "security_orchestration_policy",
		"container_registry_push", "duo_workflow", "pipeline_execution_policy_schedule",
	} {
		f.AddFailedPipeline(head, source)
	}
	f.assertEqual("checks", len(f.getCheckStates(head)), 0)
	f.AddFailedPipeline(head, "api")
	f.assertEqual("checks with a pipeline from the API", f.getCheckStates(head), map[string]forge.CheckState{"pipeline": forge.CheckFailure})
}
