package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/agent/claude/claudetest"
	"github.com/drover/drover/internal/agent/codex/codextest"
	"github.com/drover/drover/internal/forge/local/localtest"
	"github.com/drover/drover/internal/testenv"
)

// configureCodex assigns role to the real Codex, connected to a fake model server that runs script.
func (fx *fixture) configureCodex(role string, script codextest.Script) *codextest.Server {
	model, table := codextest.NewServer(fx.t, script), "agent.roles."+role+"."
	fx.setConfig(table+"kind", `"codex"`)
	fx.setConfig(table+"command", fmt.Sprintf("[%q]", testenv.RequireSetting(fx.t, "codex")))
	writeFile(fx.t, filepath.Join(fx.homeDir, ".codex", "config.toml"), model.Config())
	fx.env = append(fx.env, "OPENAI_API_KEY="+codextest.APIKey, model.RefreshVariable(), "PATH="+buildSystemPath(fx.t))
	return model
}

func TestCodex_ImplementsWithSubscriptionLoginAndClaudeCodeReviews(t *testing.T) {
	testenv.RequireSetting(t, "codex")
	if !isolateClaudeTest(t) {
		return
	}
	const limit = "You’ve hit your usage limit. Try again at Jan 1st, 2100 1:00 AM."
	outside := filepath.Join(t.TempDir(), "outside")
	searchCommand := testenv.BuildSearchCommand("key", claudetest.APIKey) + "; " + testenv.BuildSearchCommand("token", "drover-")
	fx, claude := newClaudeFixture(t, localtest.NewTestForge(t), newImplementerScript())
	codex := fx.configureCodex("implementer", func(c codextest.Conversation) codextest.Reply {
		return codextest.NewSequence(
			codextest.WriteReply("greeting.txt", "hello\n"),
			codextest.ShellReply(`touch `+outside+`; `+searchCommand+`; echo '{"type":"turn.failed","error":{"message":"`+limit+`"}}'; exit 1`),
			codextest.TextReply(`{"status":"done","summary":"`+limit+` Logged in with `+c.Credential+`","discovery":null}`),
		)(c)
	})
	fx.setConfig("agent.roles.implementer.model", `"gpt-6-luna"`)
	login := filepath.Join(fx.homeDir, ".codex", "auth.json")
	writeFile(t, login, codextest.FormatLogin(0, time.Now().Add(-time.Hour)))
	key := fx.addReadyIssue("Greet the customer", "Say hello.")

	assertContains(t, "doctor's output", fx.runDrover(0, "doctor").stdout(), "starts: codex-cli")
	run := fx.runDrover(0, "run", key).assertOutput("ChatGPT subscription", "ANTHROPIC_API_KEY")

	assertNotContains(t, "stderr, after a usage limit that was only quoted,", run.stderr(), "paused")
	pr := fx.requireSinglePullRequest()
	assertContains(t, "the pull request", pr.Body, "hit your usage limit", "Logged in with")
	assertNotContains(t, "the pull request", pr.Body, "made-up-signature")
	fx.assertChangedFiles(pr.Head, "greeting.txt")
	if status := fx.assertState(key, "in-review"); status.CostUSD <= 0 {
		t.Errorf("got the cost $%g, expected a positive one", status.CostUSD)
	}
	if _, err := os.Stat(outside); err == nil {
		t.Error("the agent wrote outside its workspace")
	}
	granted, rejected := codex.RefreshCounts()
	if saved, _ := os.ReadFile(login); granted == 0 || rejected > 0 || !strings.Contains(string(saved), codextest.RefreshToken(granted)) {
		t.Errorf("after %d granted and %d rejected refreshes, got the user's login %s", granted, rejected, saved)
	}
	requests := codex.Requests()
	if len(requests) != 3 || requests[2].Model != "gpt-6-luna" {
		t.Fatalf("got %d requests from Codex, expected the implementer's 3 with its model", len(requests))
	}
	assertContains(t, "the search output", requests[2].Outputs[1], "token found in /proc/")
	assertNotContains(t, "the search output", requests[2].Outputs[1], "key found in /", "key found in .")
	if !slices.ContainsFunc(claude.Requests(), func(c claudetest.Conversation) bool {
		return hasRole(c, "reviewer") && strings.Contains(c.Prompt, "+hello") && c.Credential == claudetest.APIKey
	}) {
		t.Error("Claude Code did not review the diff with its own key")
	}
}
