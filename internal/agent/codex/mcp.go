package codex

import (
	"maps"
	"slices"

	"github.com/drover/drover/internal/agent"
)

// mcpStartupTimeoutSeconds leaves time for a launcher such as npx to download the server.
const mcpStartupTimeoutSeconds = 120

// mcpServer is a table of mcp_servers in config.toml.
type mcpServer struct {
	Command        string            `toml:"command,omitempty"`
	Args           []string          `toml:"args,omitempty"`
	Env            map[string]string `toml:"env,omitempty"`
	InheritedEnv   []string          `toml:"env_vars,omitempty"`
	URL            string            `toml:"url,omitempty"`
	Headers        map[string]string `toml:"http_headers,omitempty"`
	StartupTimeout int               `toml:"startup_timeout_sec"`
	ApprovalMode   string            `toml:"default_tools_approval_mode"`
	// IsRequired makes Codex wait for the server before its first request.
	IsRequired bool `toml:"required"`
}

// convertMCPServers returns the tables for the servers of call, and logs each server that Codex cannot use.
func convertMCPServers(call agent.Call, host agent.Host) map[string]mcpServer {
	tables := map[string]mcpServer{}
	for _, name := range slices.Sorted(maps.Keys(call.MCPServers)) {
		s := call.MCPServers[name]
		table := mcpServer{Command: s.Command, Args: s.Args, Env: s.Env, URL: s.URL, Headers: s.Headers, StartupTimeout: mcpStartupTimeoutSeconds, ApprovalMode: "approve", IsRequired: true}
		switch s.Type {
		case agent.MCPSSE:
			host.LogLine("[the MCP server " + name + " is skipped: Codex does not support the type sse]")
			continue
		case agent.MCPStdio:
			table.InheritedEnv = call.EnvNames // by default, Codex removes the proxy and the caches from a server's environment
		}
		tables[name] = table
	}
	return tables
}
