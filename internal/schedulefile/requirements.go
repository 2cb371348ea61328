package schedulefile

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/job"
)

// Requirements lists what a new machine, such as a CI runner, needs before it can run a cycle.
type Requirements struct {
	Packages []string // npm package names of the agents
	Secrets  []string // environment variables that may hold the agents' or the fleet's credentials
	Fleet    bool
	AppID    int // ID of the GitHub App that drover authenticates as, or 0
}

// DeriveRequirements returns the packages and secrets that c requires.
func DeriveRequirements(c config.Config) Requirements {
	if c.Fleet.Address != "" { // the agents and their credentials are on the workers
		return Requirements{Secrets: []string{"DROVER_FLEET_SECRET", "TEMPORAL_API_KEY"}, Fleet: true, AppID: c.Forge.AppID}
	}
	var roles []config.Role
	for _, role := range job.Roles {
		roles = append(roles, c.Agent.ResolveRole(string(role)))
	}
	if fallback, ok := c.Agent.ResolveFallback(); ok {
		roles = append(roles, fallback)
	}
	n := Requirements{Secrets: slices.Clone(c.Agent.Env), AppID: c.Forge.AppID}
	for _, known := range []struct{ name, pkg, secrets string }{
		{config.AgentClaude, "@anthropic-ai/claude-code", "ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN"},
		{config.AgentCodex, "@openai/codex", "CODEX_API_KEY"},
		{"gemini", "@google/gemini-cli", "GEMINI_API_KEY"},
		{"opencode", "opencode-ai", "ANTHROPIC_API_KEY GEMINI_API_KEY OPENAI_API_KEY OPENCODE_API_KEY OPENROUTER_API_KEY"},
	} {
		matchesAgent := func(word string) bool { return strings.HasPrefix(filepath.Base(word), known.name) }
		if slices.ContainsFunc(roles, func(r config.Role) bool {
			return r.Kind == known.name || r.Kind == config.AgentACP && slices.ContainsFunc(r.Command, matchesAgent)
		}) {
			n.Packages, n.Secrets = append(n.Packages, known.pkg), append(n.Secrets, strings.Fields(known.secrets)...)
		}
	}
	n.Secrets = slices.Compact(slices.Sorted(slices.Values(n.Secrets)))
	return n
}
