package claude

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/environ"
	"github.com/drover/drover/internal/agent/internal/userconfig"
)

// CLAUDE_CODE_* is not passed as a wildcard: a running Claude Code exports its session's IDs, sockets and tokens
// under that prefix, and their names change with each release.
const (
	allowedVariables environ.List = `ANTHROPIC_* ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_BASE_URL ANTHROPIC_CUSTOM_HEADERS CLAUDE_CODE_OAUTH_TOKEN
		CLAUDE_CODE_DISABLE_* CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC CLAUDE_CODE_MAX_* CLAUDE_CODE_MAX_RETRIES
		CLAUDE_CODE_EFFORT_LEVEL CLAUDE_CODE_AUTO_COMPACT_WINDOW CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS
		CLAUDE_CODE_EXTRA_BODY CLAUDE_CODE_SHELL CLAUDE_CODE_CERT_STORE CLAUDE_CODE_CLIENT_KEY_PASSPHRASE
		API_TIMEOUT_MS MAX_THINKING_TOKENS BASH_DEFAULT_TIMEOUT_MS BASH_MAX_TIMEOUT_MS BASH_MAX_OUTPUT_LENGTH
		DISABLE_TELEMETRY DISABLE_ERROR_REPORTING DISABLE_PROMPT_CACHING DO_NOT_TRACK
		HTTPS_PROXY HTTP_PROXY NO_PROXY https_proxy http_proxy no_proxy
		NODE_EXTRA_CA_CERTS CLAUDE_CODE_CLIENT_CERT CLAUDE_CODE_CLIENT_KEY`
	// excludedVariables are keys that are not for model requests, a parent session's socket, profiles that a call cannot
	// read, and provider-specific variables.
	excludedVariables environ.List = `ANTHROPIC_ADMIN_* ANTHROPIC_WEBHOOK_* ANTHROPIC_ENVIRONMENT_* ANTHROPIC_WORK_*
		ANTHROPIC_UNIX_SOCKET ANTHROPIC_PROFILE ANTHROPIC_CONFIG_DIR
		ANTHROPIC_BEDROCK_* ANTHROPIC_VERTEX_* ANTHROPIC_FOUNDRY_* ANTHROPIC_AWS_* ANTHROPIC_GOOGLE_CLOUD_*`
)

const foundryToggle = "CLAUDE_CODE_USE_FOUNDRY"

// provider is a third-party service that serves Anthropic's models.
type provider struct {
	name, enableVariable string
	settings             environ.List
	cloud                environ.Cloud
	authVariables        environ.List // if one is set, no cloud login is needed
}

// providers are in Claude Code's order of precedence.
var providers = []provider{
	{"Amazon Bedrock", "CLAUDE_CODE_USE_BEDROCK", "ANTHROPIC_BEDROCK_* CLAUDE_CODE_USE_MANTLE CLAUDE_CODE_SKIP_MANTLE_AUTH", environ.AWS, "CLAUDE_CODE_SKIP_BEDROCK_AUTH"},
	{"Microsoft Foundry", foundryToggle, "ANTHROPIC_FOUNDRY_*", environ.Cloud{}, "CLAUDE_CODE_SKIP_FOUNDRY_AUTH"},
	{"Claude Platform on AWS", "CLAUDE_CODE_USE_ANTHROPIC_AWS", "ANTHROPIC_AWS_*", environ.AWS, "ANTHROPIC_AWS_API_KEY CLAUDE_CODE_SKIP_ANTHROPIC_AWS_AUTH"},
	{"Claude on Google Cloud", "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", "ANTHROPIC_GOOGLE_CLOUD_*", environ.Google, "CLAUDE_CODE_SKIP_ANTHROPIC_GOOGLE_CLOUD_AUTH"},
	{"Amazon Bedrock's Mantle", "CLAUDE_CODE_USE_MANTLE", "ANTHROPIC_BEDROCK_*", environ.AWS, "CLAUDE_CODE_SKIP_MANTLE_AUTH"},
	{"Google Vertex AI", "CLAUDE_CODE_USE_VERTEX", "ANTHROPIC_VERTEX_* VERTEX_REGION_* CLOUD_ML_REGION", environ.Google, "CLAUDE_CODE_SKIP_VERTEX_AUTH"},
}

// selectProvider returns the first enabled provider, or the zero value.
func selectProvider(getenv func(string) string) provider {
	for _, p := range providers {
		if slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(strings.TrimSpace(getenv(p.enableVariable)))) {
			return p
		}
	}
	return provider{}
}

func (p provider) listVariables() environ.List {
	return environ.List(p.enableVariable) + " " + p.settings + " " + p.authVariables + " " + p.cloud.Variables
}

func (p provider) describeLogin(v environ.Variables) string {
	text := p.name + " (" + p.enableVariable + ")"
	if len(environ.Select(v.Get, p.authVariables)) == 0 {
		text += p.cloud.DescribeLogin(v)
	}
	return text
}

// loadVariables returns the user's variables that are passed to the program. Values in managed and in settings.json
// override the environment, as in Claude Code. Its cloud and gateway setup stores variables there, and without them
// the code would be sent to Anthropic.
func (a *Agent) loadVariables(managed managedSettings) (environ.Variables, error) {
	var user struct{ Env map[string]envValue }
	err := userconfig.ReadJSON(a.settingsFile, &user)
	saved := map[string]envValue{}
	maps.Copy(saved, user.Env)
	maps.Copy(saved, managed.Env)
	getenv := func(name string) string {
		if value, isSaved := saved[name]; isSaved {
			return string(value)
		}
		return a.getenv(name)
	}
	pick := func(l environ.List) environ.Variables {
		for name := range saved {
			if l.Has(name) {
				l += " " + environ.List(name)
			}
		}
		return environ.Select(getenv, l)
	}
	v := pick(allowedVariables)
	v.Delete(excludedVariables)
	maps.Copy(v, pick(selectProvider(getenv).listVariables()))
	return v, err
}

// envValue is a variable's value, which may be a JSON string, number or boolean.
type envValue string

func (s *envValue) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(s)) != nil {
		*s = envValue(data)
	}
	return nil
}

// addEnvironment adds v to the environment of program, with private config and temporary directories under home.
func addEnvironment(program *agent.Program, v environ.Variables, home string) error {
	temp := filepath.Join(home, "tmp")
	maps.Copy(v, environ.Variables{
		"CLAUDE_CONFIG_DIR":   filepath.Join(home, configDirName),
		"CLAUDE_CODE_TMPDIR":  temp,
		"DISABLE_AUTOUPDATER": "1",
		// Neither memory files nor background tasks may outlive the call.
		"CLAUDE_CODE_DISABLE_AUTO_MEMORY":      "1",
		"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
		// An @path in an issue must remain literal text and not attach the file.
		"CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1",
	})
	v.ApplyTo(program)
	return os.MkdirAll(temp, 0o700)
}
