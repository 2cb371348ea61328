package claude

import (
	"cmp"

	"github.com/drover/drover/internal/agent/internal/environ"
)

const anthropicURL = "https://api.anthropic.com"

// getBaseURL returns the base URL of Microsoft Foundry if v selects that, and otherwise of Anthropic or a gateway.
func getBaseURL(v environ.Variables) string {
	if selectProvider(v.Get).enableVariable == foundryToggle {
		return cmp.Or(v[foundryBaseURLVariable], "https://"+v[foundryResourceVariable]+".services.ai.azure.com/anthropic")
	}
	return cmp.Or(v[baseURLVariable], anthropicURL)
}

// listEndpoints returns the servers that Claude Code connects to when it has no model proxy.
func listEndpoints(v environ.Variables) []string {
	switch p := selectProvider(v.Get); p.enableVariable {
	case "":
		return []string{getBaseURL(v)}
	case foundryToggle:
		return []string{getBaseURL(v), "login.microsoftonline.com"}
	default:
		return append(p.cloud.Endpoints(v), v.Values(`ANTHROPIC_BEDROCK_BASE_URL ANTHROPIC_BEDROCK_MANTLE_BASE_URL
			ANTHROPIC_VERTEX_BASE_URL ANTHROPIC_AWS_BASE_URL ANTHROPIC_GOOGLE_CLOUD_BASE_URL`)...)
	}
}
