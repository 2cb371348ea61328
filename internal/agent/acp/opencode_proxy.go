package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/modelproxy"
)

// proxiedPackages are the provider packages whose APIs the model proxy supports.
var proxiedPackages = []string{"@ai-sdk/openai-compatible", "@ai-sdk/openai", "@ai-sdk/anthropic", "@ai-sdk/google"}

// findProxiedKey returns the API key that OpenCode would use, or "" if the login cannot be proxied.
func (o *openCode) findProxiedKey(u openCodeUserConfig) string {
	entries, err := o.logins.readEntries()
	saved := parseLogin(entries[u.provider])
	isSupported := slices.Contains(proxiedPackages, u.npmPackage) || u.npmPackage == "" && providerKeys[u.provider] != ""
	if err != nil || !isSupported || u.baseURL == "" || u.key == "" && saved.Type != "" && saved.Type != "api" {
		return ""
	}
	key := cmp.Or(u.key, saved.Key)
	for variable := range strings.FieldsSeq(string(providerKeys[u.provider])) {
		key = cmp.Or(key, u.variables[variable])
	}
	return key
}

func (o *openCode) newUpstream(model string, _ agent.Program) *modelproxy.Upstream {
	u, err := o.loadUserConfig(model)
	key := o.findProxiedKey(u)
	if err != nil || key == "" {
		return nil
	}
	return &modelproxy.Upstream{BaseURL: u.baseURL, GetKey: modelproxy.StaticKey(key), Header: u.headers, Getenv: o.getenv}
}

// replaceCredentials returns the provider's settings with access in place of its base URL, key and headers.
func (u openCodeUserConfig) replaceCredentials(access modelproxy.Access) (map[string]json.RawMessage, error) {
	name, settings, options := u.provider, map[string]json.RawMessage{}, map[string]any{}
	var err error
	for configuredName, text := range u.settings {
		name, err = configuredName, json.Unmarshal(text, &settings)
	}
	if text := settings["options"]; text != nil {
		err = errors.Join(err, json.Unmarshal(text, &options))
	}
	if err != nil || settings == nil || options == nil {
		return nil, errors.New("OpenCode's settings for the provider " + name + ", and the provider's options, must be JSON objects")
	}
	delete(options, "headers")
	options["baseURL"], options["apiKey"] = access.BaseURL, access.Token
	if settings["options"], err = json.Marshal(options); err != nil {
		return nil, err
	}
	text, err := json.Marshal(settings)
	return map[string]json.RawMessage{name: text}, err
}
