package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover/drover/internal/agent/internal/environ"
	"github.com/drover/drover/internal/agent/internal/jsonl"
	"github.com/drover/drover/internal/agent/internal/userconfig"
	"github.com/drover/drover/internal/lazyregexp"
)

// providerKeys maps an OpenCode provider name to its API key variables, in priority order.
var providerKeys = map[string]environ.List{
	"anthropic": "ANTHROPIC_API_KEY", "deepseek": "DEEPSEEK_API_KEY", "groq": "GROQ_API_KEY", "mistral": "MISTRAL_API_KEY",
	"google": "GOOGLE_GENERATIVE_AI_API_KEY GEMINI_API_KEY GOOGLE_API_KEY", "openai": "OPENAI_API_KEY",
	"opencode": "OPENCODE_API_KEY", "openrouter": "OPENROUTER_API_KEY", "xai": "XAI_API_KEY",
}

var providerClouds = map[string]environ.Cloud{
	"amazon-bedrock": environ.AWS, "google-vertex": environ.Google, "google-vertex-anthropic": environ.Google,
}

// openCodeUserConfig is the part of the user's OpenCode configuration that a call uses. It covers only the provider
// of the call's model.
type openCodeUserConfig struct {
	model, provider string
	settings        map[string]json.RawMessage // the provider's settings, if any, keyed by its name
	key             string                     // the API key in settings
	baseURL         string
	npmPackage      string
	headers         map[string]string
	variables       environ.Variables
}

type openCodeConfig struct {
	Model    string
	Provider map[string]json.RawMessage
}

func (o *openCode) readConfig() (config openCodeConfig, err error) {
	for _, name := range []string{"config.json", "opencode.json", "opencode.jsonc"} {
		err = errors.Join(err, userconfig.ReadJSON(filepath.Join(o.configDir, name), &config))
	}
	return config, err
}

// loadProviderConfig loads the settings and variables of provider, and records their secrets.
func (o *openCode) loadProviderConfig(config openCodeConfig, provider string) (u openCodeUserConfig, err error) {
	u = openCodeUserConfig{provider: provider, settings: map[string]json.RawMessage{}}
	u.variables = environ.Select(o.getenv, providerKeys[provider]+" "+environ.List(baseURLVariables[provider])+" "+providerClouds[provider].Variables)
	u.baseURL = cmp.Or(u.variables[baseURLVariables[provider]], providerURLs[provider])
	o.logins.knownSecrets.Add(u.variables.ListSecrets()...)
	for name, text := range config.Provider {
		if !strings.EqualFold(name, provider) {
			continue
		}
		u.settings[name], err = o.expandReferences(text)
		var parsed struct {
			NPM, API string
			Options  struct {
				APIKey, BaseURL string
				Headers         map[string]string
			}
		}
		_ = json.Unmarshal(u.settings[name], &parsed) // OpenCode reports invalid settings
		u.key, u.baseURL = parsed.Options.APIKey, cmp.Or(parsed.Options.BaseURL, parsed.API, u.baseURL)
		u.npmPackage, u.headers = parsed.NPM, parsed.Options.Headers
		o.logins.knownSecrets.Add(u.key)
		for header, value := range parsed.Options.Headers {
			o.logins.knownSecrets.Add(environ.ExtractHeaderSecret(header, value))
		}
	}
	return u, err
}

var referencePattern = lazyregexp.Regexp(`\{(env|file):([^}"]+)\}`)

// expandReferences substitutes {env:NAME} and {file:PATH} in text, because OpenCode cannot access the variables or
// files inside the sandbox.
func (o *openCode) expandReferences(text json.RawMessage) (expanded json.RawMessage, err error) {
	return referencePattern().ReplaceAllFunc(text, func(found []byte) []byte {
		parts := referencePattern().FindStringSubmatch(string(found))
		value := o.getenv(parts[2])
		if path := parts[2]; parts[1] == "file" {
			if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
				path = filepath.Join(o.getenv("HOME"), rest)
			} else if !filepath.IsAbs(path) {
				path = filepath.Join(o.configDir, path)
			}
			if value, _ = userconfig.Read(path); value == "" {
				err = fmt.Errorf("OpenCode's settings in %s name %s, which is empty or cannot be read: correct the path", o.configDir, path)
			}
		}
		quoted, _ := json.Marshal(value) // a string always encodes
		return quoted[1 : len(quoted)-1]
	}), err
}

func (o *openCode) loadUserConfig(model string) (openCodeUserConfig, error) {
	config, err := o.readConfig()
	if err != nil {
		return openCodeUserConfig{}, err
	}
	// Without a model, OpenCode sends the code to its vendor's free model, regardless of the login.
	model = cmp.Or(model, config.Model)
	provider, _, ok := strings.Cut(strings.ToLower(model), "/")
	if !ok {
		return openCodeUserConfig{}, errNoModel
	}
	u, err := o.loadProviderConfig(config, provider)
	u.model = model
	return u, err
}

var errNoModel = errors.New("OpenCode needs a model as provider/name: set agent.model to a model that `opencode models` lists")

// describeLogin selects the login with OpenCode's precedence.
func (o *openCode) describeLogin(model string) (string, error) {
	saved, err := o.logins.readEntries()
	if err != nil {
		return "", err
	}
	u, err := o.loadUserConfig(model)
	if err != nil {
		return "", err
	}
	name := jsonl.TruncateMessage(u.provider)
	describe := func(source string) (string, error) { return source + " for " + name + "/ models", nil }
	switch {
	case u.key != "":
		return describe("the API key in your settings in " + o.configDir)
	case parseLogin(saved[u.provider]).Type == "oauth":
		return describe("the account in " + o.logins.file)
	case saved[u.provider] != nil:
		return describe("the API key in " + o.logins.file)
	}
	keys := strings.Fields(string(providerKeys[u.provider]))
	for _, variable := range keys {
		if u.variables[variable] != "" {
			return describe("the API key in " + variable)
		}
	}
	switch cloud, inCloud := providerClouds[u.provider]; {
	case inCloud:
		return name + cloud.DescribeLogin(u.variables), nil
	// Local servers and OpenCode's free models need no key, and another provider's key may be in agent.env.
	case len(u.settings) > 0 || len(keys) == 0 || u.provider == "opencode":
		return describe("no key that drover can see")
	}
	return "", fmt.Errorf("found no login for OpenCode's provider %s: run `opencode auth login`, or set %s", name, keys[0])
}

func (o *openCode) listSecrets() []string {
	// Reading the configuration records its secrets. An unreadable secret is never passed to a call.
	config, _ := o.readConfig()
	_, _ = o.logins.readEntries()
	for _, provider := range slices.Concat(slices.Collect(maps.Keys(providerKeys)), slices.Collect(maps.Keys(providerClouds)), slices.Collect(maps.Keys(config.Provider))) {
		_, _ = o.loadProviderConfig(config, provider)
	}
	return o.logins.knownSecrets.All()
}
