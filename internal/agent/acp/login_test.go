package acp

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/agent"
)

// newTestAgent returns an Agent for a placeholder executable called name, with the variables env and a home
// directory that contains files (path and content pairs).
func newTestAgent(t *testing.T, name string, env map[string]string, files ...string) (a *Agent, home string) {
	home = t.TempDir()
	for pair := range slices.Chunk(append(files, name, ""), 2) {
		writeFile(t, filepath.Join(home, pair[0]), pair[1])
	}
	return New([]string{filepath.Join(home, name)}, func(name string) string {
		if name == "HOME" {
			return home
		}
		return env[name]
	}), home
}

func TestCheckSetup_DescribesBilledLogin(t *testing.T) {
	const google, oauthSettings = `{"refresh_token": "r"}`, `{"security": {"auth": {"selectedType": "oauth-personal"}}}`
	key := map[string]string{"GEMINI_API_KEY": "k"}
	for _, c := range []struct {
		program  string
		env      map[string]string
		files    []string
		expected string
	}{
		{"gemini", nil, nil, "found no login"},
		{"gemini", key, []string{geminiTokensFile, google}, "GEMINI_API_KEY, billed"},
		{"gemini", nil, []string{".gemini/.env", "\ufeffGEMINI_API_KEY=\"k\"\r\n"}, "GEMINI_API_KEY, billed"},
		{"gemini", key, []string{geminiTokensFile, google, ".gemini/settings.json", oauthSettings}, "the Google account"},
		{"gemini", key, []string{".gemini/settings.json", "{"}, "settings.json is invalid"},
		{"gemini", map[string]string{"GOOGLE_GEMINI_BASE_URL": "http://127.0.0.1:1"}, nil, "the gateway"},
		{"gemini", map[string]string{"GOOGLE_GENAI_USE_VERTEXAI": "true"}, nil, "set GOOGLE_API_KEY"},
		{"gemini", nil, []string{".gemini/.env", "GOOGLE_GENAI_USE_VERTEXAI=true\nGOOGLE_CLOUD_PROJECT=p\nGOOGLE_CLOUD_LOCATION=l"}, "Vertex AI, with this machine's"},
		{"opencode", key, nil, "needs a model"},
		{"opencode google/m", key, []string{openCodeAuthFile, `{"openai": {"type": "oauth"}}`}, "GEMINI_API_KEY for google/ models<nil>"},
		{"opencode openai/m", key, []string{openCodeAuthFile, `{"openai": {"type": "oauth"}}`}, "auth.json for openai/ models; the agent's commands can read"},
		{"opencode xai/m", key, nil, "run `opencode auth login`, or set XAI_API_KEY"},
		{"opencode ollama/m", nil, nil, "no key that drover can see"},
		{"opencode amazon-bedrock/m", map[string]string{"AWS_ACCESS_KEY_ID": "k"}, nil, "with AWS_ACCESS_KEY_ID"},
		{"opencode xai/m", nil, []string{openCodeAuthFile, "["}, "auth.json is invalid"},
		{"opencode xai/m", nil, []string{openCodeConfigFile, `{"provider": {"xai": {"options": {"apiKey": "{file:gone}"}}}}`}, "correct the path"},
	} {
		program, model, _ := strings.Cut(c.program, " ")
		a, _ := newTestAgent(t, program, c.env, c.files...)
		assertContains(t, fmt.Sprint(a.CheckSetup(model)), c.expected)
	}
}

const openCodeConfigFile = ".config/opencode/opencode.json"

func TestOpenCode_ExpandsOnlySelectedProviderSettings(t *testing.T) {
	a, _ := newTestAgent(t, "opencode", map[string]string{"MINE": `a"b`, "OTHER": "unwanted"}, "team", "from a file\n", openCodeConfigFile, `{"provider": {
		"openai": {"options": {"apiKey": "{env:MINE}", "headers": {"X-Token": "{file:~/team}"}}}, "xai": {"options": {"apiKey": "{env:OTHER}"}}}}`)
	f, _, err := runOpenCodeWithAgent(t, a, newTextTurn(doneResult))
	actual := readFile(filepath.Join(f.home, openCodeConfigFile))
	if assertContains(t, actual, `"apiKey":"drover-`, `"baseURL":"http://127.0.0.1:`); err != nil || strings.Contains(actual, "unwanted") || strings.Contains(actual, "from a file") {
		t.Errorf("the call got %s: %v", actual, err)
	}
	assertContains(t, a.ListSecrets(), `a"b`, "from a file")
	upstream := a.profile.newUpstream("openai/small", agent.Program{})
	key, _ := upstream.GetKey(t.Context())
	assertContains(t, fmt.Sprint(key, upstream.Header), `a"b`, "X-Token:from a file")
}

func TestOpenCode_RejectsMissingModelAndRepositoryPlugins(t *testing.T) {
	a, _ := newTestAgent(t, "opencode", map[string]string{"OPENAI_API_KEY": "k"})
	_, err := newFakeHost(t).runCallWithAgent(t.Context(), a, agent.Call{})
	assertContains(t, err, "agent.model")
	for name, text := range map[string]string{
		".opencode/plugins/.p.js": "", ".opencode/plugin/p.ts": "", "opencode.jsonc": `{"plugin": ["p"]}`, ".opencode/opencode.json": `{"\u0070lugins": ["p"]}`,
	} {
		f := newFakeHost(t)
		writeFile(t, filepath.Join(f.dir, name), text)
		_, err := f.runCallWithAgent(t.Context(), a, agent.Call{Model: "openai/gpt"})
		assertContains(t, err, "plugins ("+name)
	}
}

func formatOpenAILogin(n int, ttl time.Duration) string {
	return fmt.Sprintf(`{"openai": {"type": "oauth", "access": "access-%d", "refresh": "refresh-%[1]d", "expires": %d, "accountId": "account-%[1]d"},
		"xai": {"type": "api", "key": "key-%[1]d"}}`, n, time.Now().Add(ttl).UnixMilli())
}

// startLoginSync starts a loginSyncer for a new home directory, and returns the path of the copy and the syncer.
func startLoginSync(t *testing.T, logins *openCodeLogins) (string, *loginSyncer) {
	home := t.TempDir()
	l, err := logins.startSync(t.Context(), "openai", home)
	if err != nil {
		t.Error(err)
	}
	return filepath.Join(home, openCodeAuthFile), l
}

func TestLoginSyncer_SavesRefreshAndSharesItWithNextCall(t *testing.T) {
	t.Parallel()
	logins := &openCodeLogins{file: filepath.Join(t.TempDir(), "auth.json")}
	writeFile(t, logins.file, formatOpenAILogin(1, -time.Hour))
	first, l := startLoginSync(t, logins)
	if actual := readFile(first); !strings.Contains(actual, "refresh-1") || strings.Contains(actual, "xai") {
		t.Errorf("the call got %s", actual)
	}
	second := make(chan string)
	go func() {
		file, l := startLoginSync(t, &openCodeLogins{file: logins.file})
		defer func() { second <- fmt.Sprint(readFile(file), l.close()) }()
	}()

	writeFile(t, first, formatOpenAILogin(2, time.Hour))

	assertContains(t, <-second, "access-2", `"refresh":""`, "<nil>")
	writeFile(t, first, formatOpenAILogin(3, 2*time.Hour)) // only the first refresh is accepted
	assertContains(t, l.close(), "<nil>")
	assertContains(t, readFile(logins.file), "access-2", "refresh-2", "account-1", "key-1")
	assertContains(t, logins.knownSecrets.All(), "refresh-1", "refresh-2")
}

func TestLoginSyncer_IgnoresChangesAfterFirstToolUse(t *testing.T) {
	t.Parallel()
	for _, ttl := range []time.Duration{time.Minute, 24 * time.Hour} {
		saved := formatOpenAILogin(1, ttl)
		a, home := newTestAgent(t, "opencode", nil, openCodeAuthFile, saved)
		_, _, err := runOpenCodeWithAgent(t, a, func(f *fakeHost) string {
			f.sendUpdate("tool_call", `"toolCallId": "t", "title": "bash"`)
			assertContains(t, readFile(filepath.Join(f.home, openCodeAuthFile)), "access-1", `"refresh":""`)
			writeFile(t, filepath.Join(f.home, openCodeAuthFile), formatOpenAILogin(2, 48*time.Hour))
			return newTextTurn(doneResult)(f)
		})
		if actual := readFile(filepath.Join(home, openCodeAuthFile)); err != nil || actual != saved {
			t.Errorf("the user has %s: %v", actual, err)
		}
	}
}

func TestOpenCode_ReportsMidCallTokenExpiryAsUnavailable(t *testing.T) {
	runInVirtualTime(t, func(t *testing.T) {
		for turn, expected := range map[string]agent.OutageKind{"tool_call": agent.Unavailable, "plan": agent.Auth} {
			a, _ := newTestAgent(t, "opencode", nil, openCodeAuthFile, formatOpenAILogin(1, -time.Minute))
			_, reply, err := runOpenCodeWithAgent(t, a, func(f *fakeHost) string {
				f.sendUpdate(turn, `"toolCallId": "t", "title": "bash", "entries": []`)
				return `"error": {"code": -32603, "message": "Internal error"}`
			}, formatOpenCodeEvent("session.error", "s", `"error": {"name": "UnknownError", "data": {"message": "Token refresh failed: 401"}}`))
			if reply.Outage == nil || reply.Outage.Kind != expected {
				t.Errorf("after a %s, got %+v, %v", turn, reply.Outage, err)
			}
		}
	})
}

func TestLoginSyncer_RejectsInvalidOrStaleTokens(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(user, copied string){
		"garbage": func(_, copied string) { writeFile(t, copied, "{") },
		"older":   func(_, copied string) { writeFile(t, copied, formatOpenAILogin(2, time.Minute)) },
		"a key":   func(_, copied string) { writeFile(t, copied, `{"openai": {"type": "api", "key": "refresh-2"}}`) },
		"a new login": func(user, copied string) {
			writeFile(t, user, formatOpenAILogin(3, time.Hour))
			writeFile(t, copied, formatOpenAILogin(2, time.Hour-time.Minute))
		},
		"a logout": func(user, copied string) { os.Remove(user); writeFile(t, copied, formatOpenAILogin(2, 2*time.Hour)) },
	} {
		logins := &openCodeLogins{file: filepath.Join(t.TempDir(), "auth.json")}
		writeFile(t, logins.file, formatOpenAILogin(1, 30*time.Minute))
		copied, l := startLoginSync(t, logins)
		change(logins.file, copied)
		if err := l.close(); err != nil || strings.Contains(readFile(logins.file), "refresh-2") {
			t.Errorf("after %s, the user has %s: %v", name, readFile(logins.file), err)
		}
	}
}
