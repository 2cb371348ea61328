package acp

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/hosttest"
	"github.com/drover/drover/internal/agent/internal/proxytest"
	"github.com/drover/drover/internal/testenv"
)

func formatGoogleLogin(ttl time.Duration) string {
	return fmt.Sprintf(`{"access_token": "old", "refresh_token": "lasting", "expiry_date": %d}`, time.Now().Add(ttl).UnixMilli())
}

// newGoogleAgent returns an Agent whose Google login expires after ttl, and whose fake Gemini CLI runs script to
// refresh.
func newGoogleAgent(t *testing.T, ttl time.Duration, script string) (a *Agent, home string) {
	a, home = newTestAgent(t, "gemini", map[string]string{"GEMINI_API_KEY": "unused"},
		geminiTokensFile, formatGoogleLogin(ttl), ".gemini/settings.json", `{"security": {"auth": {"selectedType": "oauth-personal"}}}`)
	writeFile(t, a.argv[0], "#!/bin/sh\n"+script)
	return a, home
}

func TestRun_RefreshesGoogleLoginOnceAndHidesIt(t *testing.T) {
	a, home := newGoogleAgent(t, 10*time.Minute, `echo ran >>"$HOME/runs"
		echo '{"access_token": "new", "refresh_token": "lasting", "expiry_date": 4102444800000}' >`+geminiTokensFile+"; exec sleep 600")
	saved := readFile(filepath.Join(home, geminiTokensFile))
	for range 2 {
		f := newFakeHost(t, func(f *fakeHost) string {
			if actual := readFile(filepath.Join(f.home, geminiTokensFile)); actual != "" || slices.Contains(f.program.Env, "GEMINI_API_KEY=unused") || !strings.Contains(fmt.Sprint(f.program.Env), "GOOGLE_CLOUD_ACCESS_TOKEN=drover-") {
				t.Errorf("the call got %s and %q", actual, f.program.Env)
			}
			assertContains(t, readFile(filepath.Join(f.home, ".gemini", "settings.json")), `"enableInteractiveShell":false`)
			f.printLine("Please visit the following URL to authorize") // ignored, because the session is already open
			return newTextTurn(doneResult)(f)
		})
		if reply, err := f.runCallWithAgent(t.Context(), a, agent.Call{}); err != nil || reply.Result == nil {
			t.Errorf("got %+v, %v", reply, err)
		}
	}
	assertContains(t, a.ListSecrets(), "old", "lasting", "new")
	copies, _ := filepath.Glob(filepath.Join(home, ".gemini", "drover-*"))
	if readFile(filepath.Join(home, geminiTokensFile)) != saved || readFile(filepath.Join(home, "runs")) != "ran\n" || len(copies) > 0 {
		t.Errorf("the user's login changed, was not refreshed just once, or is left in %q", copies)
	}
}

func TestRun_ReportsGoogleLoginFailureAsOutage(t *testing.T) {
	buildRejectScript := func(reason string) string {
		return `echo "Cached credentials are not valid: ` + reason + `" >"$GEMINI_DEBUG_LOG_FILE"; exec sleep 600`
	}
	for name, c := range map[string]struct {
		ttl      time.Duration
		script   string
		expected string
	}{
		"revoked":            {-time.Hour, buildRejectScript("invalid_grant"), "auth 0s the subscription's login is no longer valid"},
		"offline":            {-time.Hour, buildRejectScript("ECONNREFUSED"), "unavailable 0s"},
		"refused at a start": {time.Hour, "", "auth 0s the agent could not use"},
		"expired in a call":  {-time.Hour, `echo '{"access_token": "short", "refresh_token": "lasting", "expiry_date": '$(date +%s)'999}' >` + geminiTokensFile, "unavailable 1s"},
	} {
		a, _ := newGoogleAgent(t, c.ttl, c.script)
		f := newFakeHost(t)
		f.handlers["initialize"] = func() string { f.printLine("Please visit the following URL to authorize the application:"); return "" }
		if reply, err := f.runCallWithAgent(t.Context(), a, agent.Call{}); !strings.Contains(fmt.Sprint(reply.Outage), c.expected) {
			t.Errorf("%s: got %+v, %v", name, reply.Outage, err)
		}
	}
}

// Gemini CLI hardcodes the Google OAuth and Code Assist hosts, so an HTTPS proxy fakes both.
func TestRealGeminiCLI_RefreshesOutsideSandboxAndUsesAccessToken(t *testing.T) {
	testenv.SkipUnlessThorough(t)
	t.Parallel()
	program := testenv.RequireSetting(t, "gemini")
	if !testenv.RunInLoopbackNamespace(t) {
		return
	}
	google := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch _, method, _ := strings.Cut(r.URL.Path, ":"); {
		case r.URL.Path == "/token" && r.FormValue("refresh_token") == "lasting":
			fmt.Fprint(w, `{"access_token": "new", "expires_in": 3599}`)
		case r.Header.Get("Authorization") != "Bearer new":
			http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
		case method == "loadCodeAssist":
			fmt.Fprint(w, `{"currentTier": {"id": "standard-tier"}, "cloudaicompanionProject": "made-up"}`)
		case method == "streamGenerateContent":
			fmt.Fprintf(w, `data: {"response": {"candidates": [{"content": {"role": "model", "parts": [{"text": %q}]}, "finishReason": "STOP"}]}}`+"\n\n", doneResult)
		default:
			fmt.Fprint(w, `{"scope": "all", "expires_in": 3599}`) // token info; other responses may be empty
		}
	})
	for _, entry := range proxytest.Serve(t, google, "oauth2.googleapis.com", "www.googleapis.com", "cloudcode-pa.googleapis.com") {
		name, value, _ := strings.Cut(entry, "=")
		os.Setenv(name, value) // the test has its own process, whose environment the sandbox reads
	}
	writeFile(t, filepath.Join(os.Getenv("HOME"), geminiTokensFile), formatGoogleLogin(-time.Hour))

	host := hosttest.New(t)
	reply, err := New([]string{program, "--acp"}, os.Getenv).Run(t.Context(), agent.Call{Model: "gemini-2.5-pro", Schema: json.RawMessage(resultSchema)}, host)
	if sandboxTokens := readFile(filepath.Join(host.Home(), geminiTokensFile)); err != nil || string(reply.Result) != doneResult || sandboxTokens != "" {
		t.Errorf("got %s, %+v, %v on %s\n%s", reply.Result, reply.Outage, err, sandboxTokens, host.Log())
	}
}

func TestParseGeminiHeaders_KeepsCommasInValues(t *testing.T) {
	expected := map[string]string{"X-Team": "a, b", "Authorization": "Basic c:d"}
	if actual := parseGeminiHeaders("X-Team: a, b, Authorization:Basic c:d"); !maps.Equal(expected, actual) {
		t.Errorf("expected %q, actual %q", expected, actual)
	}
}
