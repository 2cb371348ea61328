package app

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/acp"
	"github.com/drover/drover/internal/agent/claude"
	"github.com/drover/drover/internal/agent/codex"
	"github.com/drover/drover/internal/agent/command"
	"github.com/drover/drover/internal/agent/mcpconfig"
	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/runner"
)

// agentPool holds one instance per agent program, so that the roles that use the program share its credentials.
type agentPool map[string]agent.Agent

// bindRoles returns the agent binding of each role, and the fallback binding.
func (t agentPool) bindRoles(c config.Agent) runner.Agents {
	agents := runner.Agents{Roles: map[job.Role]runner.AgentBinding{}}
	for _, name := range job.Roles {
		agents.Roles[name] = t.bindAgent(c, c.ResolveRole(string(name)))
	}
	if fallbackRole, ok := c.ResolveFallback(); ok {
		agents.Fallback = t.bindAgent(c, fallbackRole)
	}
	return agents
}

func (t agentPool) bindAgent(c config.Agent, r config.Role) runner.AgentBinding {
	key := fmt.Sprintf("%s %q", r.Kind, r.Command)
	if t[key] == nil {
		t[key] = newAgent(r)
	}
	if program := t[key]; c.MCPConfig != "" {
		if key += " " + c.MCPConfig; t[key] == nil {
			t[key] = mcpconfig.Wrap(program, c.MCPConfig, readMCPVariables(c))
		}
	}
	return runner.AgentBinding{Program: getProgramName(r), Agent: t[key], Model: r.Model}
}

// readMCPVariables returns the variables that agent.mcp_config may refer to.
func readMCPVariables(c config.Agent) map[string]string {
	variables := map[string]string{"PATH": os.Getenv("PATH")}
	for _, name := range c.Env {
		variables[name] = getAllowedEnv(name)
	}
	return variables
}

// listAgentFiles lists the checkout files that the agent commands and agent.mcp_config reference,
// relative to the checkout root.
func (s Settings) listAgentFiles() (paths []string) {
	for _, command := range append(s.Config.Agent.ListCommands(), []string{s.Config.Agent.MCPConfig}) {
		for _, arg := range command {
			if path, err := filepath.Rel(s.Checkout.Root, arg); err == nil && filepath.IsLocal(path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

func getProgramName(r config.Role) string {
	if r.Kind == config.AgentACP || r.Kind == config.AgentCommand {
		return filepath.Base(r.Command[0])
	}
	return r.Kind
}

func newAgent(r config.Role) agent.Agent {
	switch r.Kind {
	case config.AgentCommand:
		return command.New(r.Command)
	case config.AgentCodex:
		return codex.New(r.Command, getAllowedEnv)
	case config.AgentACP:
		return acp.New(r.Command, getAllowedEnv)
	}
	return claude.New(r.Command, getAllowedEnv)
}

// getAllowedEnv is os.Getenv, but returns "" for drover's own credentials, because an agent's settings can name any
// variable as its API key.
func getAllowedEnv(name string) string {
	if slices.Contains(config.ListCredentialVariables(), name) {
		return ""
	}
	return os.Getenv(name)
}

// listSecrets returns the current credentials of the agents.
func (t agentPool) listSecrets() (values []string) {
	for _, a := range t {
		if holder, ok := a.(agent.SecretSource); ok {
			values = append(values, holder.ListSecrets()...)
		}
	}
	return values
}

// DescribeAgents names the implementer's agent, the roles that use a different agent, the fallback and the fleet.
func (r *Repository) DescribeAgents() string {
	defaultValue := r.agents.Roles[job.Implementer].String()
	text := "the agent is " + defaultValue
	for _, role := range job.Roles {
		if name := r.agents.Roles[role].String(); name != defaultValue {
			text += fmt.Sprintf("; the %s is %s", role, name)
		}
	}
	if name := r.agents.Fallback.String(); name != "" {
		text += "; the fallback is " + name
	}
	if r.fleet != nil {
		text += "; calls and checks go to the fleet at " + r.Settings.Config.Fleet.Address
	}
	return text
}

// CheckAgents is runner.Agents.CheckSetup. It does nothing in a fleet, where the workers perform this check.
func (r *Repository) CheckAgents() ([]string, error) {
	if r.fleet != nil {
		return nil, nil
	}
	return r.agents.CheckSetup()
}
