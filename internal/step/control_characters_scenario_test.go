package step_test

import (
	"testing"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/job"
)

func TestControlCharacters_ReachNeitherForgeNorPrompt(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		key := w.AddReadyIssue("Show \u009b2Jprices\u202e", "Hidden \x1b[8mtext\x1b[0m.")
		w.SetAgent(job.Implementer, func(c *fake.Call) {
			c.WriteIssueFile()
			c.ResultJSON = `{"status": "partial", "summary": "Half \u001b[2J\u001b]8;;x\u0007done\u009b\r\b"}`
		})

		w.Run(key).AssertExitCode(coretest.ExitWaiting)

		pr := w.RequireSinglePullRequest()
		published := pr.Title + pr.Body + w.ReadComments(key)
		for _, commit := range w.ListCommits(pr.Head, "main") {
			published += commit.Message
		}
		coretest.AssertContains(t, "the published text", published, "Half done")
		coretest.AssertNotContains(t, "the published text and the prompt", published+w.ReadPrompt(job.Implementer, key, 1), "\x1b", "\u009b", "\u202e")
	})
}
