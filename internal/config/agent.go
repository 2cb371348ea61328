package config

import (
	"cmp"
	"slices"

	"github.com/drover/drover/internal/job"
)

// Agent configures the coding agent and its limits.
type Agent struct {
	Kind        string          `toml:"kind"`
	Command     []string        `toml:"command"`
	Model       string          `toml:"model"`
	Env         []string        `toml:"env"`
	MCPConfig   string          `toml:"mcp_config"` // an absolute path
	Timeout     Duration        `toml:"timeout"`
	IdleTimeout Duration        `toml:"silence"`
	Roles       map[string]Role `toml:"roles"`
	Fallback    Fallback        `toml:"fallback"`
}

// Role holds the settings of the agent in one role.
type Role struct {
	Kind    string   `toml:"kind"`
	Command []string `toml:"command"`
	Model   string   `toml:"model"`
	Prompt  string   `toml:"prompt"`  // the path of a file that replaces the built-in prompt
	Enabled *bool    `toml:"enabled"` // nil means true
}

// Fallback configures the agent that is used while another agent is paused.
type Fallback struct {
	Kind    string   `toml:"kind"`
	Command []string `toml:"command"`
	Model   string   `toml:"model"`
}

// ResolveRole returns the effective settings for role.
func (a Agent) ResolveRole(role string) Role {
	return a.Roles[role].inheritFrom(Role{Kind: a.Kind, Command: a.Command, Model: a.Model})
}

// ResolveFallback returns the effective settings of the fallback agent, and whether a fallback is configured.
func (a Agent) ResolveFallback() (Role, bool) {
	f := a.Fallback
	return Role{Kind: f.Kind, Command: f.Command, Model: f.Model}.inheritFrom(a.ResolveRole("")), f.Kind != "" || f.Model != "" || len(f.Command) > 0
}

// ListDisabledRoles returns the roles that have enabled = false.
func (a Agent) ListDisabledRoles() []job.Role {
	return slices.DeleteFunc(slices.Clone(job.Roles), func(role job.Role) bool {
		enabled := a.Roles[string(role)].Enabled
		return enabled == nil || *enabled
	})
}

// ListCommands returns every command line in the settings. The returned slices alias the slices in a.
func (a Agent) ListCommands() [][]string {
	commands := [][]string{a.Command, a.Fallback.Command}
	for _, role := range a.Roles {
		commands = append(commands, role.Command)
	}
	return commands
}

// WithLocalCommand returns a copy of a in which each role of local.Kind uses local.Command, if that is set. It applies
// only to the claude and codex kinds, whose command is just the machine-specific path of the executable.
func (a Agent) WithLocalCommand(local Agent) Agent {
	if len(local.Command) == 0 || local.Kind != AgentClaude && local.Kind != AgentCodex {
		return a
	}
	roles := map[string]Role{}
	for _, name := range listRoleNames() {
		role := a.ResolveRole(name)
		if role.Kind == local.Kind {
			role.Command = local.Command
		}
		roles[name] = role
	}
	if fallback, ok := a.ResolveFallback(); ok && fallback.Kind == local.Kind {
		a.Fallback.Command = local.Command
	}
	a.Roles = roles
	return a
}

// inheritFrom fills the empty fields of r from parent. Command and Model are specific to an agent kind, so they are
// inherited only if the kinds match.
func (r Role) inheritFrom(parent Role) Role {
	r.Kind = cmp.Or(r.Kind, parent.Kind)
	r.Prompt = cmp.Or(r.Prompt, parent.Prompt)
	r.Enabled = cmp.Or(r.Enabled, parent.Enabled)
	// For the acp kind, a different executable is a different agent.
	if r.Kind == parent.Kind && (r.Kind != AgentACP || len(r.Command) == 0 || len(parent.Command) == 0 || r.Command[0] == parent.Command[0]) {
		r.Model = cmp.Or(r.Model, parent.Model)
		if len(r.Command) == 0 {
			r.Command = parent.Command
		}
	}
	return r
}

// listRoleNames returns the keys of agent.roles.
func listRoleNames() []string {
	names := make([]string, len(job.Roles))
	for i, role := range job.Roles {
		names[i] = string(role)
	}
	return names
}
