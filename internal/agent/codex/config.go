package codex

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/userconfig"
)

const configFile = "config.toml"

// settings is the part of the user's config.toml that a call uses: the model and the provider.
type settings struct {
	Model         string `toml:"model,omitempty"`
	Effort        string `toml:"model_reasoning_effort,omitempty"`
	Summary       string `toml:"model_reasoning_summary,omitempty"`
	Verbosity     string `toml:"model_verbosity,omitempty"`
	ContextWindow int64  `toml:"model_context_window,omitempty"`
	CompactAt     int64  `toml:"model_auto_compact_token_limit,omitempty"`
	Catalog       string `toml:"model_catalog_json,omitempty"`

	Provider   string `toml:"model_provider,omitempty"`
	OpenAIURL  string `toml:"openai_base_url,omitempty"`
	ChatGPTURL string `toml:"chatgpt_base_url,omitempty"`
	// Providers contains only the selected provider's table, which is passed through unchanged. The TOML library has no
	// stable raw value type.
	Providers map[string]any `toml:"model_providers,omitempty"`
}

// provider holds the fields of a model provider's table that drover reads.
type provider struct {
	BaseURL    string                   `toml:"base_url"`
	AWS        *struct{ Region string } `toml:"aws"`
	Auth       *struct{}                `toml:"auth"` // a command that prints a token
	EnvKey     string                   `toml:"env_key"`
	EnvHeaders map[string]string        `toml:"env_http_headers"`
	Headers    map[string]string        `toml:"http_headers"`
	Query      map[string]string        `toml:"query_params"`
	Token      string                   `toml:"experimental_bearer_token"`
	OpenAIAuth bool                     `toml:"requires_openai_auth"`
}

func (a *Agent) readSettings() (s settings, selected provider, err error) {
	text, err := userconfig.Read(filepath.Join(a.dir, configFile))
	if err != nil {
		return s, selected, err
	}
	var parsed struct {
		Providers map[string]provider `toml:"model_providers"`
	}
	if err := cmp.Or(toml.Unmarshal([]byte(text), &s), toml.Unmarshal([]byte(text), &parsed)); err != nil {
		return s, selected, fmt.Errorf("%s is not valid (%w): correct the file, or set CODEX_HOME to another directory", filepath.Join(a.dir, configFile), err)
	}
	// The other providers' tables may contain API keys.
	for name := range s.Providers {
		if name != s.Provider {
			delete(s.Providers, name)
		}
	}
	if s.Catalog != "" && !filepath.IsAbs(s.Catalog) {
		s.Catalog = filepath.Join(a.dir, s.Catalog)
	}
	return s, parsed.Providers[s.Provider], nil
}

// config is the call-specific part of config.toml. baseConfig is the rest.
type config struct {
	settings
	Sandbox      string               `toml:"sandbox_mode"`
	Instructions string               `toml:"developer_instructions,omitempty"`
	MCPServers   map[string]mcpServer `toml:"mcp_servers,omitempty"`
}

func newConfig(user settings, call agent.Call, host agent.Host) config {
	// Codex's own sandbox cannot start inside drover's.
	c := config{settings: user, Sandbox: "danger-full-access", MCPServers: convertMCPServers(call, host)}
	c.Model = cmp.Or(call.Model, c.Model)
	if call.ReadOnly {
		c.Instructions = "This task is read-only. You may run commands and tests. Every change to a file is discarded."
		// Codex reads files through a shell, which nothing else would confine.
		if call.Unconfined {
			c.Sandbox = "read-only"
		}
	}
	return c
}

// baseConfig uses only dotted keys, so that other top-level keys can follow it.
const baseConfig = `approval_policy = "never"
cli_auth_credentials_store = "file"
check_for_update_on_startup = false
analytics.enabled = false

# A login shell would replace PATH, and with it the user's toolchain.
allow_login_shell = false
features.shell_snapshot = false

# With this on, Codex waits for ever for a server that is down.
features.unbounded_connection_retries = false

# The model proxy reads each request, so it must be plain JSON.
features.enable_request_compression = false

# These cost money that the session's token counts do not show.
web_search = "disabled"
agents.enabled = false
features.fast_mode = false
features.image_generation = false

# These run other programs, reach the user's connected accounts or outlast a call.
features.hooks = false
features.apps = false
features.plugins = false
features.skill_mcp_dependency_install = false
features.goals = false
features.memories = false

# An earlier call may have edited the workspace's AGENTS.md and skills. The prompt has the trusted versions.
project_doc_max_bytes = 0
skills.include_instructions = false
skills.bundled.enabled = false

`

func (c config) encode(prompt string) ([]byte, error) {
	text, err := toml.Marshal(c)
	return append([]byte(baseConfig+formatDisabledSkills(prompt)), text...), err
}
