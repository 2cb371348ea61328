package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"sync/atomic"

	"github.com/drover/drover/internal/agent/internal/endpoint"
	"github.com/drover/drover/internal/agent/internal/tokenset"
)

const (
	// geminiSettingsTemplate is formatted with the auth method and the maximum attempt count. Plan mode would wait for
	// user approval, and a repository's .env could select another project to bill. The cost of subagents and web tools
	// is missing from the session's token counts. An interactive shell needs a pseudo-terminal, which some sandboxes
	// lack.
	geminiSettingsTemplate = `{
		"security": {"auth": {"selectedType": %q}},
		"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "plan": {"enabled": false}, "maxAttempts": %d},
		"tools": {"exclude": ["google_web_search", "web_fetch"], "shell": {"enableInteractiveShell": false}},
		"experimental": {"enableAgents": false},
		"advanced": {"ignoreLocalEnv": true},
		"privacy": {"usageStatisticsEnabled": false}
	}`
	// geminiMaxAttempts is half of Gemini CLI's default, because drover can retry later without occupying a slot.
	geminiMaxAttempts = 5
)

// gemini is the programProfile of Gemini CLI.
type gemini struct {
	getenv          func(string) string
	knownSecrets    tokenset.Set
	refreshedTokens atomic.Pointer[googleTokens]
}

func (g *gemini) prepareCall(ctx context.Context, c *conversation) (func(), error) {
	u, err := g.loadUserConfig()
	if err != nil {
		return nil, err
	}
	c.meter.fallbackModel = "gemini"
	c.loginPrompt = "Please visit the following URL to authorize"
	if len(c.call.MCPServers) > 0 {
		c.call.MCPServers = nil
		c.host.LogLine("[the MCP servers are skipped: Gemini CLI starts servers only if it also runs the repository's hooks]")
	}
	if u.selectAuthMethod() == geminiAuthOAuth {
		if err := g.refreshIfDue(ctx, u, c); err != nil {
			return nil, err
		}
	}
	env, err := u.writeSettings(c.host.Home())
	if err != nil {
		return nil, err
	}
	if c.access != nil {
		u.replaceCredentials(*c.access).ApplyTo(&c.program)
	} else {
		u.variables.ApplyTo(&c.program)
		endpoint.Allow(&c.program, u.listEndpoints()...)
	}
	// The call's model is selected in the session, which detects an invalid name. In GEMINI_MODEL, an invalid name would
	// look like an outage.
	c.program.Env = append(append(c.program.Env, env...), "GEMINI_MODEL="+cmp.Or(u.variables["GEMINI_MODEL"], u.Model.Name))
	return startGeminiMeter(c.host.Home(), c.meter), nil
}

// writeSettings writes settings.json in the new directory home, and returns the matching environment variables.
func (u geminiUserConfig) writeSettings(home string) ([]string, error) {
	settings := fmt.Appendf(nil, geminiSettingsTemplate, u.selectAuthMethod(), cmp.Or(u.General.MaxAttempts, geminiMaxAttempts))
	return []string{
		// Disables the repository's settings, hooks, MCP servers, skills and GEMINI.md.
		"GEMINI_CLI_TRUST_WORKSPACE=false",
		// Otherwise Gemini CLI relaunches itself only to raise its memory limit.
		"GEMINI_CLI_NO_RELAUNCH=true",
		"GEMINI_CLI_HOME=" + home, "GEMINI_SANDBOX=false", "NO_BROWSER=true",
	}, writeJSON(filepath.Join(home, ".gemini", "settings.json"), json.RawMessage(settings))
}
