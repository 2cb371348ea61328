package codex

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"time"

	"github.com/drover/drover/internal/agent/internal/environ"
	"github.com/drover/drover/internal/agent/internal/execpath"
	"github.com/drover/drover/internal/agent/internal/userconfig"
)

const (
	authFile = "auth.json"

	apiKeyVariable      = "CODEX_API_KEY"
	accessTokenVariable = "CODEX_ACCESS_TOKEN"
	// nonSecretVariables hold no credentials.
	nonSecretVariables environ.List = "OPENAI_ORGANIZATION OPENAI_PROJECT CODEX_CA_CERTIFICATE CODEX_OSS_BASE_URL CODEX_OSS_PORT"
)

// login is the account that is billed for a call. The zero value means no login.
type login struct {
	description   string
	provider      provider
	variables     environ.Variables // credentials included
	keyVariable   string            // the variable that contains the key, if any
	keyFromEnv    bool
	isFromWrapper bool
	subscription  *storedAuth // a ChatGPT login
}

// storedAuth is the content of auth.json, which `codex login` writes.
type storedAuth struct {
	Mode        string    `json:"auth_mode"`
	APIKey      string    `json:"OPENAI_API_KEY,omitempty"`
	AccessToken string    `json:"personal_access_token,omitempty"`
	Tokens      tokens    `json:"tokens"`
	LastRefresh time.Time `json:"last_refresh"`
}

type tokens struct {
	ID      string `json:"id_token"`
	Access  string `json:"access_token"`
	Refresh string `json:"refresh_token"`
	Account string `json:"account_id,omitempty"`
}

// loadLogin reads the user's settings and selects the matching login.
func (a *Agent) loadLogin() (settings, login, error) {
	s, p, err := a.readSettings()
	if err != nil {
		return s, login{}, err
	}
	var l login
	switch {
	case p.EnvKey != "":
		if l = a.newKeyLogin(p.EnvKey, a.getenv(p.EnvKey), fmt.Sprintf("the key in %s, for Codex's provider %q", p.EnvKey, s.Provider)); l.variables == nil {
			return s, login{}, fmt.Errorf("found no key for Codex's provider %q: set %s, unless the variable is a forge token, which is never passed to an agent", s.Provider, p.EnvKey)
		}
	case cmp.Or(s.Provider, "openai") == "openai" || p.OpenAIAuth && p.Token == "":
		l, err = a.selectOpenAILogin()
	case strings.HasPrefix(s.Provider, "amazon-bedrock"):
		l.variables = environ.Select(a.getenv, environ.AWS.Variables)
		l.description = "Amazon Bedrock" + environ.AWS.DescribeLogin(l.variables)
		a.secrets.Add(l.variables.ListSecrets()...)
	default:
		l.description = fmt.Sprintf("Codex's provider %q", s.Provider)
	}
	// OPENAI_BASE_URL applies only to a key from the environment: that key must not be sent to OpenAI, and a stored
	// OpenAI login must not be sent to that URL.
	if l.keyFromEnv {
		s.OpenAIURL = cmp.Or(s.OpenAIURL, a.getenv("OPENAI_BASE_URL"))
	}
	v := a.loadProviderVariables(p)
	maps.Copy(v, l.variables)
	l.variables, l.provider = v, p
	return s, l, err
}

// loadProviderVariables returns the variables that p needs in addition to its key, and records its secrets.
func (a *Agent) loadProviderVariables(p provider) environ.Variables {
	a.secrets.Add(p.Token)
	for _, table := range []map[string]string{p.Headers, p.Query} {
		for name, value := range table {
			a.secrets.Add(environ.ExtractHeaderSecret(name, value))
		}
	}
	v := environ.Select(a.getenv, nonSecretVariables)
	for header, name := range p.EnvHeaders {
		if value := a.getenv(name); value != "" {
			v[name] = value
			a.secrets.Add(environ.ExtractHeaderSecret(header+name, value))
		}
	}
	return v
}

// newKeyLogin returns a login that passes value to Codex in variable, or the zero login if value is blank.
func (a *Agent) newKeyLogin(variable, value, description string) login {
	if value = strings.TrimSpace(value); value == "" {
		return login{}
	}
	a.secrets.Add(value)
	return login{description: description, keyVariable: variable, variables: environ.Variables{variable: value}}
}

// selectOpenAILogin selects the login with Codex's precedence. Codex ignores OPENAI_API_KEY, so it is checked last:
// a subscriber may have set it for other programs.
func (a *Agent) selectOpenAILogin() (login, error) {
	const billed = ", billed by use and not to a subscription"
	if l := a.newKeyLogin(apiKeyVariable, a.getenv(apiKeyVariable), "the API key in "+apiKeyVariable+billed); l.variables != nil {
		l.keyFromEnv = true
		return l, nil
	}
	if l := a.newKeyLogin(accessTokenVariable, a.getenv(accessTokenVariable), "the ChatGPT token in "+accessTokenVariable); l.variables != nil {
		return l, nil
	}
	s, err := a.readStoredAuth()
	file := filepath.Join(a.dir, authFile)
	switch {
	case err != nil:
		return login{}, err
	case s.Tokens.Access != "" && (strings.HasPrefix(s.Mode, "chatgpt") || s.Mode == "" && s.APIKey == ""):
		return login{description: "the ChatGPT subscription in " + file, subscription: s}, nil
	case s.APIKey != "":
		return a.newKeyLogin(apiKeyVariable, s.APIKey, "the API key in "+file+billed), nil
	case s.AccessToken != "":
		return a.newKeyLogin(accessTokenVariable, s.AccessToken, "the ChatGPT token in "+file), nil
	}
	l := a.newKeyLogin(apiKeyVariable, a.getenv("OPENAI_API_KEY"), "the API key in OPENAI_API_KEY"+billed)
	l.keyFromEnv = true
	switch {
	case l.variables != nil:
		return l, nil
	// Codex cannot be queried: `codex login status` ignores a key in the environment.
	case npmProduct.IsWrapper(a.argv):
		l.description = "the login that " + a.argv[0] + " provides, because drover found none"
		l.isFromWrapper = true
		return l, nil
	}
	return l, errors.New("found no login for Codex: set CODEX_API_KEY, or run `codex login` with cli_auth_credentials_store = \"file\" in Codex's config.toml")
}

// readStoredAuth reads auth.json. The result is empty if the user is logged out.
func (a *Agent) readStoredAuth() (*storedAuth, error) {
	var s storedAuth
	file := filepath.Join(a.dir, authFile)
	if !execpath.IsFile(file) {
		return &s, nil
	}
	for attempt := 1; ; attempt++ {
		data, err := userconfig.Read(file)
		if err != nil {
			return &s, err
		}
		if err = json.Unmarshal([]byte(data), &s); err == nil {
			a.secrets.Add(s.APIKey, s.AccessToken, s.Tokens.ID, s.Tokens.Access, s.Tokens.Refresh)
			return &s, nil
		}
		if attempt == 3 {
			return &s, fmt.Errorf("%s is invalid (%w): run `codex login`", file, err)
		}
		time.Sleep(50 * time.Millisecond) // Codex may be rewriting the file non-atomically
	}
}
