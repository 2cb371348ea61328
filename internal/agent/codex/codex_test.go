package codex

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/codex/codextest"
	"github.com/drover/drover/internal/agent/internal/hosttest"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/prompt"
)

const doneResult = `{"status":"done"}`

var testCall = agent.Call{Role: "implementer", Prompt: "Add a greeting.", Schema: prompt.ResultSchema(job.Implementer)}

func TestToStrictSchema_ConvertsEveryRoleSchema(t *testing.T) {
	for _, name := range job.Roles {
		assertError(t, codextest.CheckSchema(prompt.ResultSchema(name)), "additionalProperties")
		schema, err := toStrictSchema(prompt.ResultSchema(name))
		requireNoError(t, err)
		assertError(t, codextest.CheckSchema(schema), "")
	}
}

func TestCheckSetup_DescribesBilledLogin(t *testing.T) {
	const gateway = "\ufeffmodel_provider = 'gw'\r\n[model_providers.gw]\r\nenv_key = 'GW_KEY'\r\n"
	subscription := codextest.FormatLogin(0, time.Now())
	for name, tc := range map[string]struct{ config, auth, env, login, secret, err string }{
		"Codex's key first":    {auth: subscription, env: "CODEX_API_KEY=k1", login: "CODEX_API_KEY", secret: "k1"},
		"a stray key last":     {auth: "\ufeff" + subscription, env: "OPENAI_API_KEY=k2", login: "subscription in", secret: codextest.RefreshToken(0)},
		"a stray key alone":    {env: "OPENAI_API_KEY=k2\n", login: "OPENAI_API_KEY", secret: "k2"},
		"a stored key":         {auth: `{"OPENAI_API_KEY":"k3"}`, login: authFile + ", billed by use", secret: "k3"},
		"a provider's key":     {config: gateway, auth: subscription, env: "GW_KEY=k4", login: "GW_KEY", secret: "k4"},
		"a provider's header":  {config: "model_provider = 'p'\nmodel_providers.p.http_headers.Authorization = 'Bearer k5'", login: `"p"`, secret: "k5"},
		"Bedrock":              {config: "model_provider = 'amazon-bedrock'", env: "AWS_BEARER_TOKEN_BEDROCK=k6", login: "with AWS_BEARER_TOKEN_BEDROCK; the agent's commands can read", secret: "k6"},
		"no key for provider":  {config: gateway, env: "CODEX_API_KEY=k1", err: "set GW_KEY"},
		"an invalid login":     {auth: "{", err: "is invalid"},
		"an invalid config":    {config: "model = ", err: "is not valid"},
		"no login of any kind": {err: "no login"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("PATH", filepath.Dir(writeScript(t, "")))
			a := newTestAgent(t, "", tc.config, tc.auth, tc.env)
			login, err := a.CheckSetup("")
			if assertError(t, err, tc.err); !strings.Contains(login, tc.login) || tc.secret != "" && !slices.Contains(a.ListSecrets(), tc.secret) {
				t.Errorf("the login is %q, and the secrets are %q", login, a.ListSecrets())
			}
		})
	}
	t.Setenv("PATH", t.TempDir())
	_, err := newTestAgent(t, "", "", "").CheckSetup("")
	assertError(t, err, "npm install -g @openai/codex")
}

func TestCheckSetup_AllowsMissingLoginOnlyForWrapper(t *testing.T) {
	native := filepath.Join(t.TempDir(), "codex")
	writeFile(t, native, "\x7fELF")
	_, err := newTestAgent(t, native, "", "").CheckSetup("")
	assertError(t, err, "codex login")
	if login, err := newTestAgent(t, writeScript(t, ""), "", "").CheckSetup(""); err != nil || !strings.Contains(login, "found none") {
		t.Errorf("a wrapper has %q, %v", login, err)
	}
}

func TestParseOutage_ClassifiesByPrefixWithoutStatus(t *testing.T) {
	for message, expected := range map[string]agent.OutageKind{
		"Policy-restricted capacity is unavailable. Please try again later.":         agent.Unavailable,
		"Flex capacity unavailable.":                                                 agent.Unavailable,
		"Access blocked by Cloudflare. (status 403 Forbidden)":                       agent.Unavailable,
		"Amazon Bedrock rejected the request because its AWS signature has expired.": agent.Auth,
		"unexpected status 400 Bad Request: Flex capacity unavailable.":              "",
	} {
		if actual := getOutage(agent.Reply{Outage: parseOutage(message, time.Now())}); actual.Kind != expected {
			t.Errorf("%q gives %+v", message, actual)
		}
	}
}

func TestRun_PassesOnlySelectedProvider(t *testing.T) {
	a := newTestAgent(t, writeScript(t, `cat "$CODEX_HOME/config.toml"; echo "[$CODEX_API_KEY]"`),
		"model = 'mine'\nmodel_provider = 'a'\n[model_providers]\na = {env_key = 'A_KEY', env_http_headers.Team = 'A_TEAM', novel = 1}\nb.experimental_bearer_token = 'other'",
		"", "A_KEY=key", "A_TEAM=team", "CODEX_API_KEY=other")
	host := hosttest.New(t)
	_, err := a.Run(t.Context(), testCall, host)
	assertError(t, err, "without a result")
	for _, expected := range []string{"model = 'mine'", "novel = 1", "[drover-"} {
		if log := host.Log(); !strings.Contains(log, expected) || strings.Contains(log, "'other'") {
			t.Fatalf("expected %q and no other key in:\n%s", expected, log)
		}
	}
}

func TestLoadLogin_UsesEnvBaseURLOnlyWithEnvKey(t *testing.T) {
	const gateway = "http://127.0.0.1:1/v1"
	for auth, expected := range map[string]string{"": gateway, codextest.FormatLogin(0, time.Now()): "", `{"OPENAI_API_KEY":"saved"}`: ""} {
		if s, l, err := newTestAgent(t, "", "", auth, "OPENAI_API_KEY=k", "OPENAI_BASE_URL="+gateway).loadLogin(); err != nil || s.OpenAIURL != expected {
			t.Errorf("%s goes to %q: %v", l.description, s.OpenAIURL, err)
		}
	}
}

func TestLocateProgram_BypassesNPMWrapper(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	requireNoError(t, err)
	pkg := filepath.Join(root, "node_modules", npmProduct.Package)
	vendor := filepath.Join(pkg, "node_modules/@openai/codex-"+runtime.GOOS+"-"+strings.Replace(runtime.GOARCH, "amd64", "x64", 1), "vendor/triple")
	for _, file := range []string{pkg + "/bin/codex.js", vendor + "/bin/codex", vendor + "/codex-package.json"} {
		writeFile(t, file, "")
	}
	if p, err := newTestAgent(t, createSymlink(t, pkg+"/bin/codex.js"), "", "").locateProgram(); err != nil || p.Argv[0] != vendor+"/bin/codex" || !slices.Contains(p.ReadPaths, vendor) {
		t.Errorf("locate = %+v, %v", p, err)
	}
}

func TestRun_HandlesProgramExitModes(t *testing.T) {
	const (
		printMessage       = `echo '{"type":"item.completed","item":{"type":"agent_message","text":"{\"status\":\"done\"}"}}';`
		printItemStarted   = `echo '{"type":"item.started","item":{"type":"command_execution"}}';`
		printTurnCompleted = `echo '{"type":"turn.completed","usage":{"input_tokens":1000000}}';`
	)
	for name, tc := range map[string]struct{ script, result, err string }{
		"hangs after its result":    {script: printMessage + printTurnCompleted + "sleep 600", result: doneResult},
		"fails after its result":    {script: printMessage + printTurnCompleted + "exit 1", result: doneResult},
		"recovers from an error":    {script: `echo '{"type":"error","message":"Quota exceeded."}';` + printMessage + printTurnCompleted, result: doneResult},
		"quotes a usage limit":      {script: strings.Replace(printMessage, `{\"status\":\"done\"}`, "Quota exceeded.", 1) + printTurnCompleted},
		"continues after a message": {script: printMessage + printItemStarted + printTurnCompleted},
		"crashes after a message":   {script: printMessage + "echo panicked >&2; exit 2", err: "panicked"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newTestAgent(t, writeScript(t, tc.script), "model = 'gpt-5.5'", "")
			a.gracePeriod = 50 * time.Millisecond
			reply, err := a.Run(t.Context(), testCall, hosttest.New(t))
			// With no session file, the cost comes from the last event and the configured model.
			if assertError(t, err, tc.err); string(reply.Result) != tc.result || reply.Outage != nil || err == nil && reply.Usage.CostUSD != 5 {
				t.Errorf("the reply is %+v", reply)
			}
		})
	}
}

func TestParseOutage_ParsesResetInLocalTime(t *testing.T) {
	now := time.Date(2027, 1, 2, 16, 0, 0, 0, time.FixedZone("", 9*3600))
	for suffix, expected := range map[string]time.Duration{
		"Try again at 7:29 PM.":                   210 * time.Minute,
		"or try again at Jan 3rd, 2027 12:59 AM.": 9 * time.Hour,
		"Try again at 3:00 PM.":                   0,
		"Try again later.":                        0,
	} {
		if actual := parseOutage("You’ve hit your usage limit. "+suffix, now); actual.RetryAfter != expected {
			t.Errorf("%q gives %+v, expected %s", suffix, actual, expected)
		}
	}
}

// newTestAgent returns an Agent with the variables env. Non-empty config and auth are written to the user's files.
func newTestAgent(t *testing.T, program, config, auth string, env ...string) *Agent {
	t.Helper()
	env = append(env, "HOME="+t.TempDir())
	a := New(slices.DeleteFunc([]string{program}, func(s string) bool { return s == "" }), func(name string) string {
		for _, entry := range env {
			if value, ok := strings.CutPrefix(entry, name+"="); ok {
				return value
			}
		}
		return ""
	})
	for name, content := range map[string]string{configFile: config, authFile: auth} {
		if content != "" {
			writeFile(t, filepath.Join(a.dir, name), content)
		}
	}
	return a
}

// writeScript writes a fake Codex executable that runs text, and returns its path.
func writeScript(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "codex")
	writeFile(t, path, "#!/bin/sh\n"+text)
	return path
}

func getOutage(reply agent.Reply) (o agent.Outage) {
	if reply.Outage != nil {
		o = *reply.Outage
	}
	return o
}

// assertError asserts that err contains text, or that err is nil if text is empty.
func assertError(t *testing.T, err error, text string) {
	t.Helper()
	if (err == nil) != (text == "") || err != nil && !strings.Contains(err.Error(), text) {
		t.Errorf("the error is %v, expected %q", err, text)
	}
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	requireNoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	requireNoError(t, os.WriteFile(path, []byte(content), 0o700))
}

func TestRun_StopsAtNextActionAfterBudget(t *testing.T) {
	a, c := newTestAgent(t, writeScript(t, `directory=$CODEX_HOME/sessions/1/1/1; mkdir -p "$directory"
		echo '{"type":"token_usage_record","payload":{"usage":{"input_tokens":1000000}}}' >"$directory/rollout-1.jsonl"
		while echo '{"type":"item.started"}'; do sleep 0.05; done`), "model = 'gpt-5.5'", ""), testCall
	a.gracePeriod, c.BudgetUSD = time.Hour, 1
	reply, err := a.Run(t.Context(), c, hosttest.New(t))
	if assertError(t, err, "budget"); reply.Usage.CostUSD < c.BudgetUSD {
		t.Errorf("got the usage %+v, expected at least the budget", reply.Usage)
	}
}

func TestFormatDenyRules_ConvertsOnlyCommandPrefixes(t *testing.T) {
	policy := string(formatDenyRules([]agent.DenyRule{
		{Tool: "Bash", Pattern: "git push:*"}, {Tool: "Bash", Pattern: "rm -rf *"}, {Tool: "Bash", Pattern: "git * main"}, {Tool: "Bash", Pattern: `echo "a"`}, {Tool: "Bash"}, {Tool: "Read", Pattern: ".env"},
	}))
	assertContains(t, "the policy", policy, `["git", "push"]`, `["rm", "-rf"]`)
	if count := strings.Count(policy, "\n"); count != 2 {
		t.Errorf("got %d rules, expected 2:\n%s", count, policy)
	}
}
