package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/endpoint"
	"github.com/drover/drover/internal/agent/internal/environ"
	"github.com/drover/drover/internal/agent/internal/userconfig"
)

const (
	openCodeVariables = "OPENCODE_DISABLE_MODELS_FETCH"

	// openCodeSettingsTemplate is formatted with the model, the provider settings, and the edit, bash and read
	// permissions. No
	// permission is "ask", because a subagent's request never reaches the client and would block forever.
	openCodeSettingsTemplate = `{
		"model": %s, "provider": %s,
		"permission": {"edit": %s, "bash": %s, "read": %s, "external_directory": "allow", "doom_loop": "allow", "question": "deny"},
		"autoupdate": false, "share": "disabled", "snapshot": false, "agent": {"title": {"disable": true}}
	}`
	// openCodeLockFile, together with a node_modules directory, prevents each call from installing the plugin SDK.
	openCodeLockFile = `{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}`
)

// openCode is the programProfile of OpenCode.
type openCode struct {
	getenv    func(string) string
	configDir string
	logins    *openCodeLogins
}

func newOpenCode(getenv func(string) string) *openCode {
	dir := func(variable, fallback string) string {
		return filepath.Join(userconfig.ResolveDir(getenv(variable), getenv("HOME"), fallback), "opencode")
	}
	return &openCode{
		getenv: getenv, configDir: dir("XDG_CONFIG_HOME", ".config"),
		logins: &openCodeLogins{file: filepath.Join(dir("XDG_DATA_HOME", ".local/share"), "auth.json")},
	}
}

func (o *openCode) prepareCall(ctx context.Context, c *conversation) (func(), error) {
	u, err := o.loadUserConfig(c.call.Model)
	if err != nil {
		return nil, err
	}
	if err := rejectPlugins(c.host.Dir()); err != nil {
		return nil, err
	}
	if c.server, err = newOpenCodeServer(&c.program); err != nil {
		return nil, err
	}
	c.call.Model, c.provider = u.model, u.provider

	home := c.host.Home()
	if c.access == nil {
		u.variables.ApplyTo(&c.program)
		endpoint.Allow(&c.program, u.listEndpoints()...)
	} else if u.settings, err = u.replaceCredentials(*c.access); err != nil {
		return nil, err
	}
	if o.getenv("OPENCODE_DISABLE_MODELS_FETCH") == "" {
		endpoint.Allow(&c.program, modelCatalogHosts...)
	}
	c.program.Env = append(c.program.Env, o.buildEnv(home)...)
	if err := writeOpenCodeSettings(filepath.Join(home, ".config", "opencode"), c, u); err != nil {
		return nil, err
	}
	if c.access != nil {
		return c.server.waitUntilDone, nil
	}
	syncer, err := o.logins.startSync(ctx, u.provider, home)
	if err != nil {
		return nil, fmt.Errorf("cannot copy OpenCode's login for the call: %w", err)
	}
	c.onToolUse, c.isTokenExpired = sync.OnceFunc(syncer.disableRefresh), syncer.isTokenExpired
	return func() {
		c.server.waitUntilDone()
		if err := syncer.close(); err != nil {
			c.host.LogLine("OpenCode's login could not be saved, so you may have to log in again: " + err.Error())
		}
	}, nil
}

func (o *openCode) buildEnv(home string) []string {
	env := []string{
		"OPENCODE_DISABLE_PROJECT_CONFIG=1", "OPENCODE_PURE=1", "OPENCODE_DISABLE_EXTERNAL_SKILLS=1", "OPENCODE_DISABLE_AUTOUPDATE=1",
		"XDG_CONFIG_HOME=" + filepath.Join(home, ".config"), "XDG_DATA_HOME=" + filepath.Join(home, ".local", "share"),
	}
	// OpenCode connects to its own loopback server over HTTP, which must bypass the proxy.
	return slices.Concat(env, environ.ExemptLoopback(o.getenv), environ.Select(o.getenv, openCodeVariables).Entries())
}

func writeOpenCodeSettings(dir string, c *conversation, u openCodeUserConfig) error {
	model, _ := json.Marshal(u.model) // a string always encodes
	providers, err := json.Marshal(u.settings)
	settings := fmt.Appendf(nil, openCodeSettingsTemplate, model, providers, formatOpenCodePermission(c, agent.ToolEdit, isToolAllowed(c.call, "edit")),
		formatOpenCodePermission(c, agent.ToolBash, isToolAllowed(c.call, "execute")), formatOpenCodePermission(c, agent.ToolRead, true))
	return errors.Join(err,
		writeJSON(filepath.Join(dir, "opencode.json"), json.RawMessage(settings)),
		writeJSON(filepath.Join(dir, "package-lock.json"), json.RawMessage(openCodeLockFile)),
		os.Mkdir(filepath.Join(dir, "node_modules"), 0o700))
}
