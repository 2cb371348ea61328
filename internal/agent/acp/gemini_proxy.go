package acp

import (
	"cmp"
	"strings"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/environ"
	"github.com/drover/drover/internal/agent/internal/modelproxy"
	"github.com/drover/drover/internal/lazyregexp"
)

// geminiRoute names the variables that point Gemini CLI at another server, for one kind of login.
type geminiRoute struct{ keyVariable, baseURLVariable, defaultBaseURL string }

// selectRoute returns false if the user's login cannot be proxied.
func (u geminiUserConfig) selectRoute() (geminiRoute, bool) {
	switch u.selectAuthMethod() {
	case geminiAuthAPIKey, geminiAuthGateway:
		return geminiRoute{"GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", geminiURL}, true
	case geminiAuthOAuth:
		return geminiRoute{"GOOGLE_CLOUD_ACCESS_TOKEN", "CODE_ASSIST_ENDPOINT", "https://" + codeAssistHost}, true
	case geminiAuthVertex:
		host := "aiplatform.googleapis.com"
		if location := u.variables["GOOGLE_CLOUD_LOCATION"]; location == "us" || location == "eu" {
			host = environ.VertexHost(location)
		}
		return geminiRoute{"GOOGLE_API_KEY", "GOOGLE_VERTEX_BASE_URL", "https://" + host}, u.variables["GOOGLE_API_KEY"] != ""
	}
	return geminiRoute{}, false
}

func (g *gemini) newUpstream(_ string, program agent.Program) *modelproxy.Upstream {
	u, err := g.loadUserConfig()
	route, canProxy := u.selectRoute()
	if err != nil || !canProxy {
		return nil
	}
	upstream := &modelproxy.Upstream{
		BaseURL: cmp.Or(u.variables[route.baseURLVariable], route.defaultBaseURL), GetKey: modelproxy.StaticKey(u.variables[route.keyVariable]),
		Header: parseGeminiHeaders(u.variables["GEMINI_CLI_CUSTOM_HEADERS"]), Getenv: g.getenv,
	}
	if u.selectAuthMethod() == geminiAuthOAuth {
		upstream.GetKey = g.newLogin(u, program).NewTokenGetter(func() bool { return g.selectLatestTokens(u.tokens).Expiry.IsWithin(2 * time.Minute) })
	}
	return upstream
}

// geminiHeaderName starts an entry of GEMINI_CLI_CUSTOM_HEADERS. Any other comma is part of a value.
var geminiHeaderName = lazyregexp.Regexp(`(?:^|,)\s*([\w.-]+)\s*:`)

func parseGeminiHeaders(text string) map[string]string {
	headers, values := map[string]string{}, geminiHeaderName().Split(text, -1)
	for i, match := range geminiHeaderName().FindAllStringSubmatch(text, -1) {
		headers[match[1]] = strings.TrimSpace(values[i+1])
	}
	return headers
}

// replaceCredentials returns the user's variables with access in place of every credential.
func (u geminiUserConfig) replaceCredentials(access modelproxy.Access) environ.Variables {
	route, _ := u.selectRoute()
	v := u.variables.WithoutSecrets()
	v.Delete("GOOGLE_APPLICATION_CREDENTIALS GOOGLE_GEMINI_BASE_URL GOOGLE_VERTEX_BASE_URL")
	v[route.keyVariable], v[route.baseURLVariable] = access.Token, access.BaseURL
	if u.selectAuthMethod() == geminiAuthOAuth {
		v["GOOGLE_GENAI_USE_GCA"] = "true" // without it, GOOGLE_CLOUD_ACCESS_TOKEN is ignored
	}
	return v
}
