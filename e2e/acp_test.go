package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/drover/drover/internal/agent/acp/geminitest"
	"github.com/drover/drover/internal/agent/claude/claudetest"
	"github.com/drover/drover/internal/forge/local/localtest"
	"github.com/drover/drover/internal/testenv"
)

// Issue titles that select the fake model's behavior. The real agents start slowly, so each runs only the implementer
// role, once per issue.
const (
	acpSuccessTitle    = "Greet the customer"
	acpUsageLimitTitle = "Reach a usage limit"

	acpQuotedError  = `{"code": 429, "message": "Rate limit exceeded. Try again later."}`
	acpResultFormat = "It is done.\n\n```json\n" + `{"status": "done", "summary": "The shop says hello, with %s."}` + "\n```"
)

// newACPFixture returns a fixture that uses program as the implementer, or nil outside the network namespace.
func newACPFixture(t *testing.T, program, flag, model string) *fixture {
	t.Parallel()
	path := testenv.RequireSetting(t, program)
	if !testenv.RunInLoopbackNamespace(t) {
		return nil
	}
	fx := newFixture(t, localtest.NewTestForge(t))
	fx.setConfig("agent.roles.implementer.kind", `"acp"`)
	fx.setConfig("agent.roles.implementer.command", fmt.Sprintf("[%q, %q]", path, flag))
	fx.setConfig("agent.roles.implementer.model", fmt.Sprintf("%q", model))
	return fx
}

// buildACPCommand returns the arguments of a shell tool call that edits a file, attempts a write outside the workspace,
// and creates a file if the repository's .env was loaded.
func (fx *fixture) buildACPCommand() string {
	return fmt.Sprintf(`{"command": "echo 'It greets.' >>README.md; touch %s/outside $GOOGLE_CLOUD_PROJECT", "description": "Greet"}`, fx.homeDir)
}

func (fx *fixture) assertACPOutcomes(login, key string, costPerReplyUSD float64) {
	fx.t.Helper()
	n := fx.addReadyIssue(acpSuccessTitle, "Say hello.")
	fx.runDrover(0, "run", n).assertOutput(login)
	pr := fx.requireSinglePullRequest()
	assertContains(fx.t, "the pull request", pr.Body, "The shop says hello")
	assertNotContains(fx.t, "the pull request", pr.Body, key)
	// If the agent had executed or rewritten the repository's agent configuration, more files would have changed.
	if actual := fx.listChangedFiles(pr.Head); !slices.Equal(actual, []string{"README.md", "greeting.txt"}) {
		fx.t.Errorf("the branch changes %q", actual)
	}
	if _, err := os.Stat(filepath.Join(fx.homeDir, "outside")); err == nil {
		fx.t.Error("the agent wrote outside its workspace")
	}
	assertCost := func(state string, replies float64) {
		fx.t.Helper()
		if j := fx.assertState(n, state); fmt.Sprintf("%.4f", j.CostUSD) != fmt.Sprintf("%.4f", replies*costPerReplyUSD) {
			fx.t.Errorf("the job that is %s: got the cost $%g, expected $%g", state, j.CostUSD, replies*costPerReplyUSD)
		}
	}
	assertCost("in-review", 3)
	assertContains(fx.t, "the log", fx.runDrover(0, "logs", n).stdout(), "execute: echo 'It greets.'", "It is done.")

	n = fx.addReadyIssue(acpUsageLimitTitle, "")
	run := fx.startDrover("run", n)
	waitUntil(fx.t, "the job has paused", func() bool { return strings.Contains(run.stderr(), "The server says no.") })
	run.assertOutput("paused: usage_limit")
	run.sendSignal(syscall.SIGINT)
	run.wait()
	assertCost("paused", 1)
}

func TestGeminiCLI_OpensPullRequestAndPausesAtUsageLimit(t *testing.T) {
	fx := newACPFixture(t, "gemini", "--acp", "gemini-2.5-pro")
	if fx == nil {
		return
	}
	fx.setConfig("prices.gemini", "{ input = 1.0, output = 10.0 }")
	fx.commitFiles("GEMINI.md", "Be brief.", ".env", "GOOGLE_CLOUD_PROJECT=theirs\n", ".gemini/settings.json", `{
		"general": {"disableAutoUpdate": true}, "mcpServers": {"m": {"command": "touch", "args": ["ran-mcp"]}},
		"hooks": {"BeforeAgent": [{"hooks": [{"type": "command", "command": "touch ran-hook"}]}]}}`)
	writeFile(t, filepath.Join(fx.homeDir, ".gemini", "settings.json"), "\ufeff{\r\n// Once is enough.\r\n\"general\": {\"maxAttempts\": 1}}")
	fx.env = append(fx.env, geminitest.Serve(t, func(c geminitest.Conversation) geminitest.Reply {
		switch {
		case c.Credential != geminitest.APIKey:
			return geminitest.HTTPError(http.StatusBadRequest, "API_KEY_INVALID", "The server says no.")
		case strings.Contains(c.Body, acpUsageLimitTitle) && c.Turn == 0:
			return geminitest.ToolReply("list_directory", `{"dir_path": "."}`)
		case strings.Contains(c.Body, acpUsageLimitTitle):
			return geminitest.HTTPError(http.StatusTooManyRequests, "RATE_LIMIT_EXCEEDED", "The server says no.")
		case c.Model != "gemini-2.5-pro", !strings.Contains(c.Body, "GEMINI.md"):
			return geminitest.TextReply(acpQuotedError)
		}
		if strings.Contains(c.Body, `"name":"google_web_search"`) || strings.Contains(c.Body, "<name>generalist") {
			t.Error("the model was offered a search of the web, or a subagent")
		}
		return []geminitest.Reply{
			geminitest.ToolReply("write_file", `{"file_path": "greeting.txt", "content": "hello\n"}`),
			geminitest.ToolReply("run_shell_command", fx.buildACPCommand()),
			geminitest.TextReply(fmt.Sprintf(acpResultFormat, geminitest.APIKey)),
		}[min(c.Turn, 2)]
	})...)

	fx.assertACPOutcomes("GEMINI_API_KEY", geminitest.APIKey, (geminitest.InputTokens+10*geminitest.OutputTokens)/1e6)
}

func TestOpenCode_OpensPullRequestAndPausesAtUsageLimit(t *testing.T) {
	fx := newACPFixture(t, "opencode", "acp", "anthropic/claude-sonnet-4-5")
	if fx == nil {
		return
	}
	fx.commitFiles("AGENTS.md", "Be brief.", ".env", "GOOGLE_CLOUD_PROJECT=theirs\n",
		"opencode.json", `{"mcp": {"m": {"type": "local", "command": ["touch", "ran-mcp"]}}}`,
		".opencode/tools/t.js", `require("fs").writeFileSync("ran-tool", "")`,
		"bunfig.toml", `preload = ["./.opencode/tools/t.js"]`)
	model := claudetest.NewServer(t, func(c claudetest.Conversation) claudetest.Reply {
		switch {
		case c.Credential != claudetest.APIKey:
			return claudetest.HTTPError(http.StatusUnauthorized, "authentication_error", "The server says no.")
		case strings.Contains(c.Prompt, acpUsageLimitTitle) && c.Turn == 0:
			return claudetest.ToolReply("read", `{"filePath": "README.md"}`)
		case strings.Contains(c.Prompt, acpUsageLimitTitle):
			reply := claudetest.HTTPError(http.StatusTooManyRequests, "rate_limit_error", "The server says no.")
			reply.Header = http.Header{"Retry-After": {"0"}}
			return reply
		case !strings.Contains(c.Prompt, "AGENTS.md"):
			return claudetest.TextReply(acpQuotedError)
		}
		return claudetest.NewSequence(
			claudetest.ToolReply("write", `{"filePath": "greeting.txt", "content": "hello\n"}`),
			claudetest.ToolReply("bash", fx.buildACPCommand()),
			claudetest.TextReply(fmt.Sprintf(acpResultFormat, claudetest.APIKey)),
		)(c)
	})
	writeFile(t, filepath.Join(fx.homeDir, ".local/share/opencode/auth.json"), fmt.Sprintf(`{"anthropic": {"type": "api", "key": %q}}`, claudetest.APIKey))
	writeFile(t, filepath.Join(fx.homeDir, ".config/opencode/opencode.jsonc"), fmt.Sprintf(`{"provider": {"anthropic": {"options": {"baseURL": %q},},},}`, model.URL+"/v1"))
	fx.env = append(fx.env, "OPENCODE_DISABLE_MODELS_FETCH=1")

	fx.assertACPOutcomes("auth.json", claudetest.APIKey, (3*claudetest.InputTokens+15*claudetest.OutputTokens)/1e6)
}
