package acp

import (
	"github.com/drover/drover/internal/agent/internal/environ"
)

const (
	geminiURL      = "https://generativelanguage.googleapis.com"
	codeAssistHost = "cloudcode-pa.googleapis.com"
)

// listEndpoints returns the servers that Gemini CLI connects to when it has no model proxy.
func (u geminiUserConfig) listEndpoints() []string {
	if u.selectAuthMethod() == geminiAuthVertex {
		return append(environ.Google.Endpoints(u.variables), u.variables["GOOGLE_VERTEX_BASE_URL"])
	}
	return []string{codeAssistHost, "oauth2.googleapis.com"}
}

// providerURLs are the default base URLs, by OpenCode's name for the provider.
var providerURLs = map[string]string{
	"anthropic": "https://api.anthropic.com/v1", "deepseek": "https://api.deepseek.com", "groq": "https://api.groq.com/openai/v1",
	"mistral": "https://api.mistral.ai/v1", "google": geminiURL + "/v1beta", "openai": "https://api.openai.com/v1",
	"opencode": "https://opencode.ai/zen/v1", "openrouter": "https://openrouter.ai/api/v1", "xai": "https://api.x.ai/v1",
	"github-copilot": "https://api.githubcopilot.com",
}

// accountHosts are the additional hosts that an account login uses, keyed by OpenCode provider name.
var accountHosts = map[string][]string{"openai": {"chatgpt.com", "auth.openai.com"}, "xai": {"auth.x.ai"}}

// baseURLVariables override providerURLs.
var baseURLVariables = map[string]string{"anthropic": "ANTHROPIC_BASE_URL", "openai": "OPENAI_BASE_URL"}

// listEndpoints returns the servers that OpenCode connects to when it has no model proxy.
func (u openCodeUserConfig) listEndpoints() []string {
	return append(append(providerClouds[u.provider].Endpoints(u.variables), u.baseURL), accountHosts[u.provider]...)
}

// modelCatalogHosts serve the list of models that OpenCode downloads when it starts.
var modelCatalogHosts = []string{"models.dev", "models.opencode.ai"}
