package codex

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/agent/codex/codextest"
	"github.com/drover/drover/internal/agent/internal/hosttest"
	"github.com/drover/drover/internal/pricing"
)

// proxyURLExpression is a shell expression for the URL of the model proxy's Responses API.
const proxyURLExpression = `$(grep -om1 'http://127[0-9.:]*' "$CODEX_HOME/config.toml")/responses`

func TestRun_HidesKeyAndStopsShellAtBudget(t *testing.T) {
	if !isIsolated(t) {
		return
	}
	script := hosttest.BuildProxyScript(codextest.APIKey, proxyURLExpression, "$CODEX_API_KEY", `{"model":"shell"}`)
	server := codextest.NewServer(t, codextest.NewSequence(codextest.ShellReply(script), codextest.TextReply(doneResult)))
	host, c := hosttest.New(t), testCall
	// Each of the shell's requests costs $1.
	const rate = 1e6 / codextest.InputTokens
	c.Prices, c.BudgetUSD = pricing.Table{"shell": {Input: rate, CachedInput: rate}}, 3

	reply, err := newRealAgent(t, server, "").Run(t.Context(), c, host)

	assertError(t, err, "budget")
	host.CheckProxyScript(t, "200 200 200 402")
	requests := server.Requests()
	if len(requests) != 4 || slices.ContainsFunc(requests, func(c codextest.Conversation) bool { return c.Credential != codextest.APIKey }) {
		t.Errorf("expected 4 requests with the key, actual %d", len(requests))
	}
	if reply.Outage != nil || reply.Usage.InputTokens != 4*codextest.InputTokens || reply.Usage.CostUSD < c.BudgetUSD {
		t.Errorf("the reply is %+v", reply)
	}
}

func TestRun_AddsCredentialsOutsideTheSandbox(t *testing.T) {
	received := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { received <- fmt.Sprint(r.URL, r.Header) }))
	defer server.Close()
	program := writeScript(t, `env; cat "$CODEX_HOME"/*; curl -sf -d {} -H "Authorization: Bearer $CODEX_API_KEY" `+proxyURLExpression)
	for name, tc := range map[string]struct {
		config, auth string
		expected     []string
	}{
		"subscription": {
			config: "openai_base_url = 'URL/codex'", auth: codextest.FormatLogin(0, time.Now().AddDate(0, 0, 3)),
			expected: []string{"/codex/responses", codextest.Signature(0), "Chatgpt-Account-Id:[account]"},
		},
		"provider with a key in a variable": {
			config:   "model_provider = 'p'\nmodel_providers.p = {base_url = 'URL', env_key = 'P_LOGIN', env_http_headers.Team = 'P_TEAM'}",
			expected: []string{"Bearer made-up-key", "Team:[made-up-team]"},
		},
		"provider with credentials in its table": {
			config: "model_provider = 'p'\nmodel_providers.p = {base_url = 'URL', experimental_bearer_token = 'made-up-token', " +
				"http_headers.Api-Key = 'made-up-header', query_params.code = 'made-up-code'}",
			expected: []string{"Bearer made-up-token", "Api-Key:[made-up-header]", "/responses?code=made-up-code"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			host := hosttest.New(t)
			a := newTestAgent(t, program, strings.Replace(tc.config, "URL", server.URL, 1), tc.auth, "P_LOGIN=made-up-key", "P_TEAM=made-up-team")
			if _, err := a.Run(t.Context(), testCall, host); len(received) == 0 {
				t.Fatalf("no request was forwarded: %v", err)
			}
			actual := <-received
			for _, expected := range tc.expected {
				if !strings.Contains(actual, expected) {
					t.Errorf("expected %q in the request, actual %s", expected, actual)
				}
			}
			if strings.Contains(host.Log(), "made-up-") {
				t.Errorf("the program printed a credential:\n%s", host.Log())
			}
		})
	}
}
