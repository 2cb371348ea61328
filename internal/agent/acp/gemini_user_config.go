package acp

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"

	"github.com/subosito/gotenv"

	"github.com/drover/drover/internal/agent/internal/environ"
	"github.com/drover/drover/internal/agent/internal/jsonl"
	"github.com/drover/drover/internal/agent/internal/userconfig"
)

// Gemini CLI's auth method identifiers.
const (
	geminiAuthOAuth   = "oauth-personal"
	geminiAuthAPIKey  = "gemini-api-key"
	geminiAuthVertex  = "vertex-ai"
	geminiAuthGateway = "gateway"
	geminiAuthADC     = "compute-default-credentials"
)

const (
	geminiTokensFile = ".gemini/oauth_creds.json"

	geminiVariables environ.List = `GEMINI_API_KEY GOOGLE_API_KEY GOOGLE_APPLICATION_CREDENTIALS GEMINI_MODEL
		GOOGLE_GEMINI_BASE_URL GOOGLE_VERTEX_BASE_URL GEMINI_CLI_CUSTOM_HEADERS GEMINI_API_KEY_AUTH_MECHANISM
		GOOGLE_GENAI_API_VERSION GOOGLE_GENAI_USE_VERTEXAI GOOGLE_GENAI_USE_GCA GEMINI_CLI_USE_COMPUTE_ADC CLOUD_SHELL
		GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_PROJECT_ID GOOGLE_CLOUD_LOCATION`
)

// geminiUserConfig is the part of the user's Gemini CLI configuration that a call uses.
type geminiUserConfig struct {
	home      string
	variables environ.Variables // excludes the keys of unused auth methods
	tokens    googleTokens

	Model    struct{ Name string }
	General  struct{ MaxAttempts int }
	Security struct{ Auth struct{ SelectedType string } }
}

func (g *gemini) loadUserConfig() (geminiUserConfig, error) {
	u := geminiUserConfig{home: userconfig.ResolveDir(g.getenv("GEMINI_CLI_HOME"), g.getenv("HOME"), "")}
	text, err := userconfig.Read(filepath.Join(u.home, ".gemini", ".env"))
	saved := gotenv.Parse(strings.NewReader(text))
	u.variables = environ.Select(func(name string) string { return cmp.Or(g.getenv(name), saved[name]) }, geminiVariables)
	err = errors.Join(err, userconfig.ReadJSON(filepath.Join(u.home, ".gemini", "settings.json"), &u))

	method := u.selectAuthMethod()
	if method == geminiAuthOAuth {
		err = errors.Join(err, userconfig.ReadJSON(filepath.Join(u.home, geminiTokensFile), &u.tokens))
		g.knownSecrets.Add(u.tokens.Access, u.tokens.Refresh)
	}
	if method != geminiAuthVertex {
		u.variables.Delete("GOOGLE_API_KEY GOOGLE_APPLICATION_CREDENTIALS")
	}
	if method != geminiAuthAPIKey && method != geminiAuthGateway {
		u.variables.Delete("GEMINI_API_KEY")
	}
	return u, err
}

// selectAuthMethod uses Gemini CLI's precedence: the selectedType setting overrides the environment variables.
func (u geminiUserConfig) selectAuthMethod() string {
	switch v := u.variables; {
	case u.Security.Auth.SelectedType != "":
		return u.Security.Auth.SelectedType
	case v["GOOGLE_GENAI_USE_GCA"] == "true":
		return geminiAuthOAuth
	case v["GOOGLE_GENAI_USE_VERTEXAI"] == "true":
		return geminiAuthVertex
	case v["GEMINI_API_KEY"] != "":
		return geminiAuthAPIKey
	case v["GOOGLE_GEMINI_BASE_URL"] != "":
		return geminiAuthGateway
	case v["GEMINI_CLI_USE_COMPUTE_ADC"] == "true", v["CLOUD_SHELL"] == "true":
		return geminiAuthADC
	}
	return geminiAuthOAuth
}

func (g *gemini) describeLogin(string) (string, error) {
	u, err := g.loadUserConfig()
	if err != nil {
		return "", err
	}
	switch method, v := u.selectAuthMethod(), u.variables; {
	case method == geminiAuthOAuth && u.tokens.Refresh == "":
		return "", errors.New("found no login for Gemini CLI: run `gemini` and sign in with Google, or set GEMINI_API_KEY")
	case method == geminiAuthOAuth:
		return "the Google account in " + filepath.Join(u.home, geminiTokensFile), nil
	case method == geminiAuthAPIKey && v["GEMINI_API_KEY"] == "":
		return "", errors.New("calls cannot access the API key that Gemini CLI has stored: set GEMINI_API_KEY")
	case method == geminiAuthAPIKey:
		return "the API key in GEMINI_API_KEY, billed by use", nil
	case method == geminiAuthVertex && v["GOOGLE_API_KEY"] != "":
		return "Google Vertex AI, with GOOGLE_API_KEY", nil
	case method == geminiAuthVertex && (cmp.Or(v["GOOGLE_CLOUD_PROJECT"], v["GOOGLE_CLOUD_PROJECT_ID"]) == "" || v["GOOGLE_CLOUD_LOCATION"] == ""):
		return "", errors.New("found no login for Gemini CLI on Vertex AI: set GOOGLE_API_KEY, or GOOGLE_CLOUD_PROJECT and GOOGLE_CLOUD_LOCATION")
	case method == geminiAuthVertex:
		return "Google Vertex AI" + environ.Google.DescribeLogin(v), nil
	case method == geminiAuthGateway:
		return "the gateway in GOOGLE_GEMINI_BASE_URL", nil
	default:
		return "Gemini CLI's " + jsonl.TruncateMessage(method) + " login", nil
	}
}

func (g *gemini) listSecrets() []string {
	u, _ := g.loadUserConfig() // records the tokens; an unreadable login is never passed to a call
	return append(g.knownSecrets.All(), u.variables.ListSecrets()...)
}
