package claude

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drover/drover/internal/agent"
)

func TestLoadLogin_PassesOnlyAllowedVariables(t *testing.T) {
	always := []string{"ANTHROPIC_API_KEY", "ANTHROPIC_MODEL", "CLAUDE_CODE_MAX_OUTPUT_TOKENS", "HTTPS_PROXY"}
	bedrock := []string{"ANTHROPIC_BEDROCK_BASE_URL", "AWS_PROFILE", "AWS_SECRET_ACCESS_KEY"}
	never := []string{
		"CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SSE_PORT",
		"ANTHROPIC_WEBHOOK_SIGNING_KEY", "ANTHROPIC_AWS_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN",
		"ANTHROPIC_ADMIN_KEY", "GH_TOKEN", "GOOGLE_APPLICATION_CREDENTIALS",
	}
	var env []string
	for _, name := range slices.Concat(always, bedrock, never) {
		t.Setenv(name, "")
		env = append(env, name+"=value-of-"+name)
	}
	for toggle, expected := range map[string][]string{"0": always, "TRUE": slices.Concat(always, bedrock, []string{"CLAUDE_CODE_USE_BEDROCK"})} {
		a := New(nil, newGetenv(append(env, "CLAUDE_CODE_USE_BEDROCK="+toggle)...))
		l, err := a.loadLogin()
		requireNoError(t, err)
		if diff := cmp.Diff(slices.Sorted(slices.Values(expected)), slices.Sorted(maps.Keys(l.variables))); diff != "" {
			t.Errorf("with Bedrock %s: %s", toggle, diff)
		}
		if actual := slices.Contains(a.ListSecrets(), "value-of-AWS_SECRET_ACCESS_KEY"); actual != (toggle == "TRUE") {
			t.Errorf("with Bedrock %s the secrets are %q", toggle, a.ListSecrets())
		}
	}
}

func TestCheckSetup_ErrorIncludesFix(t *testing.T) {
	bin, config := t.TempDir(), t.TempDir()
	t.Setenv("PATH", bin)
	a := New(nil, newGetenv("CLAUDE_CONFIG_DIR="+config))
	a.managedDirectories = nil
	_, err := a.CheckSetup("")
	assertError(t, err, "npm install")

	requireNoError(t, os.WriteFile(filepath.Join(bin, "claude"), nil, 0o700))
	_, err = a.CheckSetup("")
	assertError(t, err, "no login")
	a.argv = []string{filepath.Join(bin, "claude")}
	_, err = a.CheckSetup("")
	assertError(t, err, "no login")

	writeFile(t, filepath.Join(config, credentialsFile), "{")
	_, err = a.CheckSetup("")
	assertError(t, err, "is invalid")
}

func TestLoadLogin_SelectsProviderFromUserSettings(t *testing.T) {
	for settings, expected := range map[string]string{
		`{"env": {"CLAUDE_CODE_USE_BEDROCK": 1, "AWS_PROFILE": "work", "GH_TOKEN": "no"}}`: "Amazon Bedrock (CLAUDE_CODE_USE_BEDROCK), with this machine's own role",
		`{"env": {"CLAUDE_CODE_USE_MANTLE": "1", "AWS_BEARER_TOKEN_BEDROCK": "secret"}}`:   "Mantle (CLAUDE_CODE_USE_MANTLE), with AWS_BEARER_TOKEN_BEDROCK",
		`{"env": {"ANTHROPIC_CUSTOM_HEADERS": "Team: a\nX-Gateway-Key: secret"}}`:          "ANTHROPIC_API_KEY",
		`{"env": `: "settings.json is invalid",
	} {
		config := t.TempDir()
		writeFile(t, filepath.Join(config, "settings.json"), settings)
		a := New(nil, newGetenv("CLAUDE_CONFIG_DIR="+config, "ANTHROPIC_API_KEY=key"))
		l, err := a.loadLogin()
		if !strings.Contains(fmt.Sprint(l.description, err), expected) || l.variables["GH_TOKEN"] != "" ||
			slices.Contains(a.ListSecrets(), "secret") != strings.Contains(settings, "secret") {
			t.Errorf("%s gives %+v, %v, and the secrets %q", settings, l, err, a.ListSecrets())
		}
	}
}

// newGetenv returns a getenv function over NAME=value entries. The last entry for a name takes precedence.
func newGetenv(entries ...string) func(string) string {
	values := map[string]string{}
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	return func(name string) string { return values[name] }
}

func getOutageKind(reply agent.Reply) agent.OutageKind {
	if reply.Outage == nil {
		return ""
	}
	return reply.Outage.Kind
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

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Error(err)
	}
	return string(data)
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	requireNoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	requireNoError(t, os.WriteFile(path, []byte(content), 0o644))
}
