package step_test

import (
	"fmt"
	"testing"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/job"
)

func TestSecurityAudit_RepeatsOnlyAfterTheCodeChanges(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.SetAgent(job.TestWriter, fake.WriteFiles("cart_test.go", "package cart\n"))
		pr := w.RunUntilPullRequest()
		w.AssertCallCount(job.SecurityAuditor, 1)

		for _, c := range []struct {
			path       string
			auditCount int
		}{{"GUIDE.md", 1}, {"query.go", 2}} {
			w.SetAgent(job.Fixer, fake.WriteFiles(c.path, "requested\n"))
			w.CommentOnPullRequest(fake.Writer, pr.Number, "Please add "+c.path)
			w.Pickup().AssertExitCode(0)
			w.AssertCallCount(job.SecurityAuditor, c.auditCount)
		}

		coretest.AssertContains(t, "the second audit's prompt", w.ReadPrompt(job.SecurityAuditor, "1", 2), "query.go")
		w.AssertCallCount(job.TestWriter, 1)
		w.AssertDraft("1", false)
	})
}

func TestSecurityAudit_AsksAfterThreeRejections(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureMergeWithoutCI(nil)
		w.SetAgent(job.SecurityAuditor, func(c *fake.Call) { c.AddFinding("The query is injectable.") })
		w.SetAgent(job.Fixer, func(c *fake.Call) { c.Files["query.go"] = fmt.Sprint(c.Attempt) })
		key := w.AddReadyIssue("Search", "")

		w.Run(key, coretest.WithMerge).AssertExitCode(coretest.ExitWaiting)

		coretest.AssertContains(t, "the question", w.AssertQuestion(key, job.AskReview).Text, "The query is injectable.")
		w.AssertNothingMerged()
		w.Answer(key, "accept")
		w.Run(key, coretest.WithMerge).AssertExitCode(0)
		w.AssertCallCount(job.SecurityAuditor, 3)
		w.AssertFinalized(key)
	})
}

func TestSpecialist_DoesNotRunWhenDisabled(t *testing.T) {
	coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
		w.Config.Agent.Roles = map[string]config.Role{string(job.SecurityAuditor): {Enabled: new(false)}}
		w.SetAgent(job.TestWriter, fake.WriteFiles("helper.go", "package cart\n"))

		w.RunUntilPullRequest()

		w.AssertCallCount(job.TestWriter, 1)
		w.AssertCallCount(job.SecurityAuditor, 0)
	})
}
