package claude

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/hosttest"
)

// recordingHost records the program in place of running it.
type recordingHost struct {
	*hosttest.Host
	program agent.Program
}

func (h *recordingHost) Exec(_ context.Context, program agent.Program) error {
	h.program = program
	return nil
}

func TestRun_ExposesOnlyCredentialsThatCannotBeProxied(t *testing.T) {
	for name, tc := range map[string]struct{ env, managed, expectedHost string }{
		"API key":            {env: `"ANTHROPIC_API_KEY": "secret"`},
		"gateway":            {env: `"ANTHROPIC_AUTH_TOKEN": "secret", "ANTHROPIC_API_KEY": "secret", "ANTHROPIC_CUSTOM_HEADERS": "Team: secret"`},
		"subscription token": {env: `"CLAUDE_CODE_OAUTH_TOKEN": "secret"`},
		"Foundry":            {env: `"CLAUDE_CODE_USE_FOUNDRY": 1, "ANTHROPIC_FOUNDRY_RESOURCE": "r", "ANTHROPIC_FOUNDRY_API_KEY": "secret"`},
		"Bedrock":            {env: `"CLAUDE_CODE_USE_BEDROCK": 1, "AWS_REGION": "eu-west-1", "AWS_SECRET_ACCESS_KEY": "secret"`, expectedHost: "bedrock-runtime.eu-west-1.amazonaws.com"},
		"client certificate": {env: `"ANTHROPIC_API_KEY": "secret", "CLAUDE_CODE_CLIENT_CERT": "c.pem"`, expectedHost: "api.anthropic.com"},
		"managed base URL":   {env: `"ANTHROPIC_API_KEY": "secret"`, managed: `"ANTHROPIC_BASE_URL": "https://gateway.example"`, expectedHost: "gateway.example"},
	} {
		t.Run(name, func(t *testing.T) {
			directory := t.TempDir()
			writeFile(t, filepath.Join(directory, "settings.json"), `{"env": {`+tc.env+`}}`)
			writeFile(t, filepath.Join(directory, "managed", "managed-settings.json"), `{"env": {`+tc.managed+`}}`)
			a, host := New([]string{"false"}, newGetenv("CLAUDE_CONFIG_DIR="+directory)), &recordingHost{Host: hosttest.New(t)}
			a.managedDirectories = []string{filepath.Join(directory, "managed")}

			description, err := a.CheckSetup("")
			requireNoError(t, err)
			_, err = a.Run(t.Context(), testCall, host)
			assertError(t, err, "without a result")

			actual, isExposed := host.program, tc.expectedHost != ""
			if strings.Contains(fmt.Sprint(actual.Env), "secret") != isExposed || strings.Contains(description, "commands can read") != isExposed {
				t.Errorf("the login is %q, and the variables are %q", description, actual.Env)
			}
			if isExposed && !slices.Contains(actual.Hosts, tc.expectedHost) || !isExposed && (len(actual.Hosts) > 0 || len(actual.Ports) != 1) {
				t.Errorf("the hosts are %q, and the ports %d", actual.Hosts, actual.Ports)
			}
			if !slices.Contains(actual.ReadPaths, a.managedDirectories[0]) {
				t.Errorf("the managed settings are not among the readable paths %q", actual.ReadPaths)
			}
		})
	}
}

func TestRun_SendsGatewayCredentialsUpstream(t *testing.T) {
	headers := make(chan []string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		headers <- []string{r.Header.Get("Authorization"), r.Header.Get("X-Api-Key"), r.Header.Get("X-Gateway-Key")}
	}))
	defer server.Close()
	a := newFakeAgent(t, `curl -sf -d {} -H "Authorization: Bearer $ANTHROPIC_AUTH_TOKEN" "$ANTHROPIC_BASE_URL/v1/messages" && echo '`+resultEvent+"'")
	a.getenv = newGetenv("ANTHROPIC_BASE_URL="+server.URL, "ANTHROPIC_AUTH_TOKEN=token", "ANTHROPIC_API_KEY=key", "ANTHROPIC_CUSTOM_HEADERS=Team: a\nX-Gateway-Key: custom")
	_, err := a.Run(t.Context(), testCall, hosttest.New(t))
	requireNoError(t, err)
	if expected, actual := []string{"Bearer token", "key", "custom"}, <-headers; !slices.Equal(expected, actual) {
		t.Errorf("expected %q, actual %q", expected, actual)
	}
}
