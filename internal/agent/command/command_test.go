package command_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/command"
	"github.com/drover/drover/internal/agent/internal/hosttest"
)

// newScriptAgent returns an Agent whose script is in a directory that the sandbox cannot read by default.
func newScriptAgent(t *testing.T, text string) *command.Agent {
	t.Helper()
	path := filepath.Join(t.TempDir(), "agent.sh")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return command.New([]string{"sh", path})
}

func TestRun_PassesCallParametersToProgram(t *testing.T) {
	a := newScriptAgent(t, `echo "$DROVER_ROLE $DROVER_ISSUE ${DROVER_MODEL-none}"; cat "$DROVER_SCHEMA" -`)
	for model, printed := range map[string]string{"": "none", "small": "small"} {
		host := hosttest.New(t)
		call := agent.Call{Role: "fixer", Issue: "7", Model: model, Schema: []byte("{}"), Prompt: "Fix $(it).\n"}
		if _, err := a.Run(t.Context(), call, host); err != nil {
			t.Fatal(err)
		}
		if expected := "fixer 7 " + printed + "\n{}Fix $(it).\n"; host.Log() != expected {
			t.Errorf("it printed %q, expected %q", host.Log(), expected)
		}
	}
}

func TestRun_ParsesResultFile(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "private.json")
	if err := os.WriteFile(outside, []byte(`{"status":"done"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	write := func(result string) string { return "printf %s '" + result + `' > "$DROVER_RESULT"` }
	usage := agent.Usage{CostUSD: 0.5}
	for name, tc := range map[string]struct {
		script   string
		expected agent.Reply
		err      string
	}{
		"cost":          {script: write(`{"cost_usd":0.5}`), expected: agent.Reply{Result: []byte(`{"cost_usd":0.5}`), Usage: usage}},
		"negative cost": {script: write(`{"cost_usd":-1}`), expected: agent.Reply{Result: []byte(`{"cost_usd":-1}`)}},
		"BOM and CRLF":  {script: write("\ufeff{}\r\n"), expected: agent.Reply{Result: []byte("{}")}},
		"none":          {script: "true"},
		"empty":         {script: write("\n")},
		"failure":       {script: write(`{"status":"done","cost_usd":0.5}`) + "; echo broken >&2; exit 3", expected: agent.Reply{Usage: usage}, err: "broken"},
		"outage": {
			script:   write(`{"cost_usd":0.5,"summary":"no quota","outage":{"kind":"usage_limit","retry_after_s":1.5}}`) + "; exit 1",
			expected: agent.Reply{Usage: usage, Outage: &agent.Outage{Kind: agent.UsageLimit, RetryAfter: 1500 * time.Millisecond, Detail: "no quota"}},
		},
		"endless outage": {
			script:   write(`{"outage":{"kind":"Auth","retry_after_s":1e300}}`),
			expected: agent.Reply{Outage: &agent.Outage{Kind: agent.Auth, RetryAfter: 31 * 24 * time.Hour}},
		},
		"unknown outage": {script: write(`{"outage":{"kind":"tired"}}`), err: "use usage_limit, auth or unavailable"},
		"wrong type":     {script: write(`{"outage":true,"cost_usd":0.5}`), expected: agent.Reply{Usage: usage}, err: `"outage"`},
		"not JSON":       {script: write("All done!"), err: "one JSON object"},
		"link":           {script: "ln -s " + outside + ` "$DROVER_RESULT"`, err: "refused"},
		"FIFO":           {script: `mkfifo "$DROVER_RESULT"`, err: "not a regular file"},
		"too large":      {script: `head -c 1048577 /dev/zero > "$DROVER_RESULT"`, err: "larger than"},
	} {
		t.Run(name, func(t *testing.T) {
			reply, err := newScriptAgent(t, tc.script).Run(t.Context(), agent.Call{}, hosttest.New(t))
			if (err == nil) != (tc.err == "") || err != nil && !strings.Contains(err.Error(), tc.err) {
				t.Errorf("the error is %v, expected %q", err, tc.err)
			}
			if diff := cmp.Diff(tc.expected, reply); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestCheckSetup_ErrorIncludesFix(t *testing.T) {
	for _, argv := range [][]string{nil, {""}, {"no-such-agent"}, {t.TempDir()}} {
		if _, err := command.New(argv).CheckSetup(""); err == nil || !strings.Contains(err.Error(), "agent.command") {
			t.Errorf("Check of %q = %v", argv, err)
		}
	}
}
