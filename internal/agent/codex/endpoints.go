package codex

import (
	"cmp"
	"strings"

	"github.com/drover/drover/internal/agent/internal/environ"
)

const (
	openAIURL  = "https://api.openai.com/v1"
	chatGPTURL = "https://chatgpt.com/backend-api/codex"
)

// localPorts are the default ports of Codex's built-in providers for local model servers.
var localPorts = map[string]string{"ollama": "11434", "lmstudio": "1234"}

// getBaseURL returns the URL to which Codex would send l's model requests.
func (l login) getBaseURL(s settings) string {
	configured := l.provider.BaseURL
	if cmp.Or(s.Provider, "openai") == "openai" {
		configured = s.OpenAIURL
	}
	if l.subscription != nil || l.keyVariable == accessTokenVariable {
		return cmp.Or(configured, chatGPTURL)
	}
	return cmp.Or(configured, openAIURL)
}

// listEndpoints returns the servers that Codex connects to when it has no model proxy.
func (l login) listEndpoints(s settings) []string {
	switch v := l.variables; {
	case strings.HasPrefix(s.Provider, "amazon-bedrock"):
		endpoints := append(environ.AWS.Endpoints(v), l.provider.BaseURL)
		if aws := l.provider.AWS; aws != nil && aws.Region != "" {
			endpoints = append(endpoints, environ.AWSEndpoints(aws.Region)...)
		}
		return endpoints
	case localPorts[s.Provider] != "":
		return []string{cmp.Or(v["CODEX_OSS_BASE_URL"], "http://localhost:"+cmp.Or(v["CODEX_OSS_PORT"], localPorts[s.Provider]))}
	case l.provider.BaseURL != "" && !l.provider.OpenAIAuth:
		return []string{l.provider.BaseURL}
	}
	return []string{l.getBaseURL(s), cmp.Or(s.ChatGPTURL, chatGPTURL), "auth.openai.com"}
}
