package claude

import (
	"cmp"
	"strings"

	"github.com/drover/drover/internal/agent/internal/environ"
	"github.com/drover/drover/internal/agent/internal/modelproxy"
)

const (
	baseURLVariable = "ANTHROPIC_BASE_URL"
	apiKeyVariable  = "ANTHROPIC_API_KEY"
	headersVariable = "ANTHROPIC_CUSTOM_HEADERS"

	foundryKeyVariable      = "ANTHROPIC_FOUNDRY_API_KEY"
	foundryBaseURLVariable  = "ANTHROPIC_FOUNDRY_BASE_URL"
	foundryResourceVariable = "ANTHROPIC_FOUNDRY_RESOURCE"
)

// newUpstream returns the server that the model proxy forwards to, or nil if l cannot be proxied.
func (a *Agent) newUpstream(l login) *modelproxy.Upstream {
	if l.keyVariable == "" || l.exposureReason != "" {
		return nil
	}
	v := l.variables
	upstream := &modelproxy.Upstream{
		BaseURL: getBaseURL(v), GetKey: modelproxy.StaticKey(v[l.keyVariable]), Header: map[string]string{},
		Getenv: func(name string) string { return cmp.Or(v[name], a.getenv(name)) },
	}
	// Claude Code sends the API key along with a gateway's token.
	if l.keyVariable == gatewayTokenVariable && v[apiKeyVariable] != "" {
		upstream.Header["x-api-key"] = v[apiKeyVariable]
	}
	for line := range strings.Lines(v[headersVariable]) {
		if name, value, isHeader := strings.Cut(line, ":"); isHeader && !isBetaHeader(line) {
			upstream.Header[strings.ToLower(strings.TrimSpace(name))] = strings.TrimSpace(value)
		}
	}
	return upstream
}

// isBetaHeader reports whether line sets the header to which Claude Code adds values of its own.
func isBetaHeader(line string) bool {
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(line)), "anthropic-beta:")
}

// replaceCredentials returns l's variables with access in place of every credential.
func (l login) replaceCredentials(access modelproxy.Access) environ.Variables {
	v := l.variables.WithoutSecrets()
	for line := range strings.Lines(l.variables[headersVariable]) {
		if isBetaHeader(line) {
			v[headersVariable] += line
		}
	}
	v[l.keyVariable] = access.Token
	// Telemetry and feature flags would go to Anthropic's hosts, which the call cannot reach.
	v["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
	if getBaseURL(v) == anthropicURL {
		// It is off by default behind a base URL, and a long tool call would then produce no output.
		v["CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING"] = "1"
	}
	if l.keyVariable == foundryKeyVariable {
		delete(v, foundryResourceVariable) // Claude Code refuses it beside a base URL
		v[foundryBaseURLVariable] = access.BaseURL
	} else {
		v[baseURLVariable] = access.BaseURL
	}
	return v
}
