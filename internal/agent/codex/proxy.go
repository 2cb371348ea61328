package codex

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/agent/internal/environ"
	"github.com/drover/drover/internal/agent/internal/modelproxy"
)

// credentialKeys are the keys of a provider's table that the model proxy applies in Codex's place.
var credentialKeys = []string{"experimental_bearer_token", "http_headers", "env_http_headers", "query_params"}

// findExposureReason says why l's credentials must enter the sandbox. It is empty if they need not.
func (l login) findExposureReason(s settings) string {
	switch {
	case strings.HasPrefix(s.Provider, "amazon-bedrock"), l.provider.AWS != nil, l.provider.Auth != nil:
		return "Codex authenticates to this provider itself"
	case l.keyVariable == accessTokenVariable:
		return "Codex verifies this token itself"
	case l.isFromWrapper:
		return "the wrapper runs inside the sandbox"
	}
	return ""
}

// newUpstream returns the server that the model proxy forwards to, or nil if l cannot be proxied.
func (a *Agent) newUpstream(s settings, l login) *modelproxy.Upstream {
	if l.findExposureReason(s) != "" || localPorts[s.Provider] != "" {
		return nil
	}
	upstream := &modelproxy.Upstream{
		BaseURL: l.getBaseURL(s), GetKey: modelproxy.StaticKey(cmp.Or(l.variables[l.keyVariable], l.provider.Token)),
		Header: map[string]string{}, Query: l.provider.Query, Getenv: a.getenv,
	}
	maps.Copy(upstream.Header, l.provider.Headers)
	for header, variable := range l.provider.EnvHeaders {
		if value := strings.TrimSpace(l.variables[variable]); value != "" {
			upstream.Header[header] = value
		}
	}
	if l.subscription != nil {
		upstream.GetKey = a.newRefreshLogin().NewTokenGetter(func() bool {
			current, err := a.readStoredAuth()
			return err == nil && current.expiresWithin(time.Minute)
		})
		if account := l.subscription.Tokens.Account; account != "" {
			upstream.Header["ChatGPT-Account-ID"] = account
		}
	}
	return upstream
}

// replaceCredentials returns the settings and variables with access in place of every credential.
// Codex takes the token for an API key, so it makes no requests to a ChatGPT account's other services.
func (l login) replaceCredentials(s settings, access modelproxy.Access) (settings, environ.Variables) {
	s.OpenAIURL, s.ChatGPTURL = access.BaseURL, ""
	if table, isCustom := s.Providers[s.Provider].(map[string]any); isCustom {
		table = maps.Clone(table)
		maps.DeleteFunc(table, func(key string, _ any) bool { return slices.Contains(credentialKeys, key) })
		table["base_url"], table["env_key"] = access.BaseURL, apiKeyVariable
		s.Providers = map[string]any{s.Provider: table}
	}
	v := environ.Select(l.variables.Get, nonSecretVariables)
	v[apiKeyVariable] = access.Token
	return s, v
}
