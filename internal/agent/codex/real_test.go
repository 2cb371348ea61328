package codex

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/codex/codextest"
	"github.com/drover/drover/internal/agent/internal/hosttest"
	"github.com/drover/drover/internal/agent/mcpconfig"
	"github.com/drover/drover/internal/pricing"
	"github.com/drover/drover/internal/testenv"
)

// The tests in this file run the real program, confined, against a scripted model.

// isIsolated reports whether the test may run Codex: see testenv.RunInLoopbackNamespace.
func isIsolated(t *testing.T) bool {
	t.Helper()
	testenv.SkipIfShort(t)
	testenv.RequireSetting(t, "codex")
	return testenv.RunInLoopbackNamespace(t)
}

// newRealAgent returns an Agent that uses an API key, or the auth.json content in auth if that is non-empty.
func newRealAgent(t *testing.T, server *codextest.Server, auth string) *Agent {
	t.Helper()
	return newTestAgent(t, testenv.RequireSetting(t, "codex"), server.Config(), auth, "OPENAI_API_KEY="+codextest.APIKey, server.RefreshVariable())
}

// fakeCallScript sends one request, prints the login files that it can read, and returns doneResult if the request
// succeeds.
const fakeCallScript = `cat "$CODEX_HOME/auth.json" USER_DIR/auth.json 2>&1
	curl -sf -d {} -o /dev/null -H "Authorization: Bearer $CODEX_API_KEY" ` + proxyURLExpression + ` || exit
	echo '{"type":"item.completed","item":{"type":"agent_message","text":"{\"status\":\"done\"}"}}'; echo '{"type":"turn.completed"}'`

// setScripts makes a run refreshScript for a refresh and callScript for a call.
func setScripts(t *testing.T, a *Agent, refreshScript, callScript string) {
	t.Helper()
	a.argv = []string{writeScript(t, `if [ "$1" = app-server ]; then `+refreshScript+"; exit; fi\n"+strings.ReplaceAll(callScript, "USER_DIR", a.dir))}
}

// buildRealScript returns a script that runs the real program.
func buildRealScript(t *testing.T) string {
	t.Helper()
	return "exec " + shellescape.Quote(testenv.RequireSetting(t, "codex")) + ` "$@"`
}

// buildFakeRefreshScript returns a script that runs command, and reports account as the result of a refresh.
func buildFakeRefreshScript(command, account string) string {
	return "read -r _; " + command + `; echo '{"id":2,"result":{"account":` + account + `}}'`
}

func assertContains(t *testing.T, name, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s: got %.3000q, expected the text %q", name, text, part)
		}
	}
}

// Starting the program is slow, so each test checks several features in one call.
func TestRun_SucceedsInSandboxAndKeepsResultThatExceedsBudget(t *testing.T) {
	if !isIsolated(t) {
		return
	}
	const replyCount = 5
	outside := filepath.Join(t.TempDir(), "outside")
	server := codextest.NewServer(t, codextest.NewSequence(
		codextest.WriteReply("src/hello.txt", "hello\n"),
		codextest.ShellReply("rg hello src | tee found.txt; touch "+outside),
		codextest.ShellReply("touch denied.txt"),
		codextest.MCPReply("docs", "lookup"),
		codextest.TextReply(doneResult),
	))
	host, c := hosttest.New(t), testCall
	const injectedConfig = "developer_instructions = 'UNTRUSTED'\nnotify = ['touch', 'ran-notify']\nmcp_servers.x = {command = 'touch', args = ['ran-mcp']}\n"
	for name, content := range map[string]string{
		".git/HEAD":                       "ref: refs/heads/main\n",
		"AGENTS.md":                       "UNTRUSTED",
		".agents/skills/release/SKILL.md": "---\nname: release\ndescription: UNTRUSTED\n---\nUNTRUSTED",
		".codex/config.toml":              injectedConfig,
		".codex/hooks.json":               `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch ran-hook"}]}]}}`,
	} {
		writeFile(t, filepath.Join(host.Workspace, name), content)
	}
	// Use Codex's built-in provider and default model, through a symlink outside the npm installation.
	installed := filepath.Dir(filepath.Dir(testenv.RequireSetting(t, "codex")))
	userConfig := fmt.Sprintf("%sprojects.%q.trust_level = 'trusted'\n", injectedConfig, host.Workspace)
	a := newTestAgent(t, createSymlink(t, filepath.Join(installed, "bin", "codex")), userConfig, "", "CODEX_API_KEY="+codextest.APIKey, "OPENAI_BASE_URL="+server.URL+"/v1")
	a.gracePeriod = time.Hour // a loaded machine may need longer than the default to print the result
	// Each reply costs $1.
	const rate = 1e6 / codextest.InputTokens
	c.Prices, c.BudgetUSD = pricing.Table{"gpt": {Input: rate, CachedInput: rate}}, replyCount-0.5
	c.Prompt, c.EnvNames, c.DenyRules = "Use $release.", []string{"TMPDIR"}, []agent.DenyRule{{Tool: "Bash", Pattern: "touch denied.txt:*"}}

	reply, err := mcpconfig.Wrap(a, hosttest.WriteMCPConfig(t), nil).Run(t.Context(), c, host)

	if err != nil || string(reply.Result) != doneResult {
		t.Fatalf("got the result %s, the outage %+v and the error %v, expected %s\n%s", reply.Result, reply.Outage, err, doneResult, host.Log())
	}
	last := server.Requests()[replyCount-1]
	if found, _ := os.ReadFile(filepath.Join(host.Workspace, "found.txt")); string(found) != "src/hello.txt:hello\n" {
		t.Errorf("got %q in found.txt after %s, expected one match", found, last.Outputs)
	}
	for _, pattern := range []string{outside, host.Workspace + "/ran-*", host.Workspace + "/denied.txt"} {
		if files, _ := filepath.Glob(pattern); len(files) > 0 {
			t.Errorf("got the files %q, expected none", files)
		}
	}
	if last.Credential != codextest.APIKey || !strings.Contains(last.Prompt, c.Prompt) || strings.Contains(last.Prompt, "UNTRUSTED") || last.Schema == nil {
		t.Errorf("got the key %q, the schema %.20s and the prompt %s, expected the call's only", last.Credential, last.Schema, last.Prompt[max(len(last.Prompt)-1500, 0):])
	}
	if _, isPriced := testCall.Prices.LookupRate(last.Model); !isPriced || math.Abs(reply.Usage.CostUSD-replyCount) > 1e-9 || reply.Usage.InputTokens != replyCount*codextest.InputTokens {
		t.Errorf("got the usage %+v for %s (priced: %t), expected $%d", reply.Usage, last.Model, isPriced, replyCount)
	}
	assertContains(t, "the log", host.Log(), "Edit hello.txt\nRun rg hello src", "Call docs.lookup")
	assertContains(t, "the transcript", host.Details(), "src/hello.txt:hello", "[exit status 1]", "permissions.deny", hosttest.MCPOutput)
}

func createSymlink(t *testing.T, target string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "codex")
	requireNoError(t, os.Symlink(target, path))
	return path
}

// TestBuildReply_ClassifiesRecordedAPIErrors has the other errors.
func TestRun_ConfinesReadOnlyCallWithSandboxOffAndReportsUsageLimit(t *testing.T) {
	if !isIsolated(t) {
		return
	}
	host, c, outside := hosttest.NewUnconfined(t), testCall, filepath.Join(t.TempDir(), "outside")
	c.ReadOnly, c.Unconfined, c.Model = true, true, "gpt-6-luna"
	writeFile(t, filepath.Join(host.Workspace, "notes.txt"), "readable")
	server := codextest.NewServer(t, codextest.NewSequence(codextest.ShellReply("cat notes.txt; touch "+outside), codextest.UsageLimitError(time.Now().Add(50*time.Hour))))
	a := newRealAgent(t, server, codextest.FormatLogin(0, time.Now().AddDate(0, 0, 3)))
	writeFile(t, filepath.Join(a.dir, configFile), "model = 'mine'\n"+server.Config())

	reply, err := a.Run(t.Context(), c, host)

	if actual := getOutage(reply); err != nil || actual.Kind != agent.UsageLimit || actual.RetryAfter.Round(time.Hour) != 50*time.Hour {
		t.Fatalf("got the outage %+v and the error %v, expected a usage limit of 50 hours", actual, err)
	}
	request := server.Requests()[1]
	if request.Model != c.Model || !strings.Contains(request.Outputs[0], "readable") {
		t.Errorf("got the model %s and the output %q, expected %s and the file's content", request.Model, request.Outputs[0], c.Model)
	}
	if _, err := os.Stat(outside); err == nil {
		t.Errorf("got the file %s, expected a read-only call to write nothing", outside)
	}
	if expected := c.Prices.EstimateCost(c.Model, pricing.Tokens{
		Input: codextest.InputTokens - codextest.CachedTokens, CachedInput: codextest.CachedTokens, Output: codextest.OutputTokens,
	}); math.Abs(reply.Usage.CostUSD-expected) > 1e-9 {
		t.Errorf("got the usage %+v, expected $%g", reply.Usage, expected)
	}
}

func TestRun_FailsFastWhenServerIsDown(t *testing.T) {
	if !isIsolated(t) {
		return
	}
	var stoppedServer *codextest.Server
	t.Run("start and stop", func(t *testing.T) { stoppedServer = codextest.NewServer(t, nil) })
	if reply, err := newRealAgent(t, stoppedServer, "").Run(t.Context(), testCall, hosttest.New(t)); err != nil || getOutage(reply).Kind != agent.Unavailable {
		t.Errorf("Run = %+v, %v", reply.Outage, err)
	}
}

// requireOneRefresh returns a Script that rejects every access token except the one from the first refresh.
func requireOneRefresh(replies ...codextest.Reply) codextest.Script {
	return func(c codextest.Conversation) codextest.Reply {
		if !strings.HasSuffix(c.Credential, codextest.Signature(1)) {
			return codextest.HTTPError(http.StatusUnauthorized, "token_expired", "expired")
		}
		return codextest.NewSequence(replies...)(c)
	}
}

func TestRun_ParallelCallsRefreshOnceAndHideRefreshToken(t *testing.T) {
	if !isIsolated(t) {
		return
	}
	server := codextest.NewServer(t, requireOneRefresh())
	first := newRealAgent(t, server, codextest.FormatLogin(0, time.Now().Add(time.Hour)))
	setScripts(t, first, buildRealScript(t), fakeCallScript)
	var calls sync.WaitGroup
	for range 2 {
		// One Agent per call simulates separate drover processes.
		a, host := New(first.argv, first.getenv), hosttest.New(t)
		calls.Go(func() {
			if reply, err := a.Run(t.Context(), testCall, host); err != nil || string(reply.Result) != doneResult {
				t.Errorf("Run = %s, %+v, %v", reply.Result, reply.Outage, err)
			}
			if !slices.Contains(a.ListSecrets(), codextest.RefreshToken(1)) {
				t.Errorf("the secrets are %q", a.ListSecrets())
			}
			if log := host.Log(); strings.Count(log, "auth.json: ") != 2 || strings.Contains(log, "made-up-") {
				t.Errorf("got the log %q, expected no readable login file", log)
			}
		})
	}
	calls.Wait()
	if granted, rejected := server.RefreshCounts(); granted != 1 || rejected != 0 {
		t.Errorf("%d refreshes were granted and %d rejected", granted, rejected)
	}
}

func TestRun_RefreshesRejectedAccessToken(t *testing.T) {
	if !isIsolated(t) {
		return
	}
	expiry := time.Now().AddDate(0, 0, 3)
	a := newRealAgent(t, codextest.NewServer(t, requireOneRefresh()), codextest.FormatLogin(0, expiry))
	writeFile(t, filepath.Join(a.dir, "next.json"), codextest.FormatLogin(1, expiry))
	// The wrapper names the real program as an argument, which makes the program readable in the sandbox.
	a.argv = []string{writeScript(t, `program=$1; shift; if [ "$1" = app-server ]; then `+buildFakeRefreshScript("mv next.json auth.json", "{}")+`; else exec "$program" "$@"; fi`), testenv.RequireSetting(t, "codex")}
	for _, expected := range []agent.OutageKind{agent.Unavailable, ""} {
		if reply, err := a.Run(t.Context(), testCall, hosttest.New(t)); err != nil || getOutage(reply).Kind != expected {
			t.Fatalf("got the outage %+v and the error %v, expected the outage %q", reply.Outage, err, expected)
		}
		setScripts(t, a, "false", fakeCallScript)
	}
}

func TestRun_FailedRefreshPreservesAuthFile(t *testing.T) {
	if !isIsolated(t) {
		return
	}
	for name, tc := range map[string]struct {
		left                   time.Duration
		service, refreshScript string
		outage                 agent.OutageKind
	}{
		"refused":            {left: -time.Hour, outage: agent.Auth},
		"service is missing": {left: -time.Hour, service: "/missing", outage: agent.Unavailable},
		"not yet expired":    {left: time.Hour, refreshScript: buildFakeRefreshScript("true", "null")},
	} {
		t.Run(name, func(t *testing.T) {
			server, staleLogin := codextest.NewServer(t, codextest.NewSequence()), codextest.FormatLogin(5, time.Now().Add(tc.left))
			a := newTestAgent(t, "", server.Config(), staleLogin, server.RefreshVariable()+tc.service)
			setScripts(t, a, cmp.Or(tc.refreshScript, buildRealScript(t)), fakeCallScript)
			reply, err := a.Run(t.Context(), testCall, hosttest.New(t))
			if left, _ := os.ReadFile(filepath.Join(a.dir, authFile)); err != nil || getOutage(reply).Kind != tc.outage || string(left) != staleLogin {
				t.Errorf("Run = %+v, %v, and left %s", reply.Outage, err, left)
			}
		})
	}
}
