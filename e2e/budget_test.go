package e2e

import (
	"strings"
	"testing"

	"github.com/drover/drover/internal/agent/claude/claudetest"
	"github.com/drover/drover/internal/forge/local/localtest"
	"github.com/drover/drover/internal/prompt"
)

func isResumedCall(c claudetest.Conversation) bool {
	return strings.Contains(c.Prompt, strings.TrimSpace(prompt.UnfinishedNotice()))
}

// The issue, a command's output and the result of the resumed call all quote a usage limit, which must not pause the job.
func TestJobBudget_StopsLoopingAgentAndIgnoresQuotedUsageLimit(t *testing.T) {
	if !isolateClaudeTest(t) {
		return
	}
	const limit = 0.05
	const message = `API Error: 429 Claude AI usage limit reached|4102444800`
	finished := newImplementerScript(
		claudetest.BashReply(`echo '`+message+`' | tee ERRORS.md; echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected"}}'; exit 1`),
		claudetest.StructuredOutputReply(`{"status":"done","summary":"`+message+`","outage":{"kind":"usage_limit","retry_after_s":7200}}`),
	)
	fx, _ := newClaudeFixture(t, localtest.NewTestForge(t), func(c claudetest.Conversation) claudetest.Reply {
		if hasRole(c, "implementer") && !isResumedCall(c) {
			return claudetest.BashReply("echo more >>NOTES.md")
		}
		return finished(c)
	})
	fx.setConfig("budget.per_issue", "0.05")
	n := fx.addReadyIssue("Fix a typo", message)

	fx.runDrover(3, "run", n)

	costUSD := fx.assertQuestion(n, "budget").CostUSD
	if costUSD < limit || costUSD > 1.5*limit {
		t.Errorf("the job spent $%g of $%g", costUSD, limit)
	}
	fx.runDrover(0, "answer", n, "raise", 1)
	assertNotContains(t, "stderr", fx.runDrover(0, "run", n).stderr(), "paused")
	assertContains(t, "the pull request", fx.requireSinglePullRequest().Body, "usage limit reached")
	assertContains(t, "the first call's work", fx.readBranchFile(fx.requireSinglePullRequest().Head, "NOTES.md"), "more\nmore")
	if total := fx.assertState(n, "in-review").CostUSD; total <= costUSD {
		t.Errorf("the job cost $%g in all, and $%g at first", total, costUSD)
	}
}
