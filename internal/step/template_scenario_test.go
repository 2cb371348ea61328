package step_test

import (
	"testing"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/job"
)

func TestPullRequestTemplate_InstructionsReachImplementer(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.CommitFiles(".github/pull_request_template.md", "<!-- Add a line to CHANGES. -->\r\n**What**\r\n\r\n**Risks**\r\n\r\n**Checklist**\r\n- [ ] Changelog entry\r\n- [ ] Signed the CLA\r\n")
		w.SetAgent(job.Implementer, func(c *fake.Call) {
			c.WriteIssueFile()
			c.Result.Summary = "It shows prices.\n\n## Risks\nRounding.\n\n- [x] Changelog entry"
		})

		body := w.RunUntilPullRequest().Body

		coretest.AssertContains(t, "the prompt", w.ReadPrompt(job.Implementer, "1", 1), "# The pull request template", "<!-- Add a line to CHANGES. -->\n**What**")
		coretest.AssertContains(t, "the pull request", body,
			"**What**\n\nIt shows prices.\n\n**Risks**\n\nRounding.\n\n**Checklist**\n\n- [x] Changelog entry\n- [ ] Signed the CLA")
	})
}
