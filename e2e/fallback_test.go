package e2e

import (
	"fmt"
	"testing"
)

func TestConfiguredPrice_OverridesJobCost(t *testing.T) {
	fx := newLocalFixture(t)
	// This script is a fake Codex, which reports token counts but no cost.
	writeFile(t, fx.sharedPath("counter.sh"), `#!/bin/sh
		echo '{"type":"item.completed","item":{"type":"agent_message","text":"{\"status\":\"done\",\"findings\":[]}"}}'
		echo '{"type":"turn.completed","usage":{"input_tokens":100000,"output_tokens":10000}}'`)
	fx.setConfig("agent.roles.reviewer", fmt.Sprintf(`{ kind = "codex", command = [%q], model = "gpt-5.4-mini" }`, fx.sharedPath("counter.sh")))
	fx.setConfig(`prices."gpt-5.4"`, "{ input = 20, output = 50.0 }")
	key := fx.addReadyIssue("Show prices", "")

	fx.runDrover(0, "run", key)

	if actual := fmt.Sprintf("%.2f", fx.assertState(key, "in-review").CostUSD); actual != "2.50" {
		t.Errorf("got a cost of $%s, expected $2.50", actual)
	}
}

func TestUsageLimit_OfAgentAndFallbackNotifiesOnce(t *testing.T) {
	fx := newLocalFixture(t)
	posts := fx.startWebhookServer(200)
	fx.setConfig("agent.fallback.command", fmt.Sprintf(`[%q, "standby"]`, fx.sharedPath("agent.sh")))
	fx.setConfig("agent.fallback.model", `"small"`)
	fx.addReadyIssue("Show prices", "")
	fx.setAgentScript("researcher", `reach "${1:-primary}"; result '{"status": "blocked", "outage": {"kind": "usage_limit", "retry_after_s": 7200}}'`)

	fx.runDrover(0, "pickup", "--auto").assertOutput("agent.sh is paused", "the fallback agent.sh small", "1 paused")
	fx.startDrover("pickup", "--auto").assertSkipped("no job can continue")

	fx.waitForCheckpoint("standby")
	if len(posts) != 1 {
		t.Errorf("got %d notifications, expected 1", len(posts))
	}
}
