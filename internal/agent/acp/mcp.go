package acp

import (
	sdk "github.com/coder/acp-go-sdk"

	"maps"
	"slices"

	"github.com/drover/drover/internal/agent"
)

// convertMCPServers returns the servers of the call for session/new, and logs each server that the program cannot use.
func (c *conversation) convertMCPServers(supported sdk.McpCapabilities) []sdk.McpServer {
	servers := []sdk.McpServer{}
	for _, name := range slices.Sorted(maps.Keys(c.call.MCPServers)) {
		s := c.call.MCPServers[name]
		headers, env := []sdk.HttpHeader{}, []sdk.EnvVariable{}
		for _, key := range slices.Sorted(maps.Keys(s.Headers)) {
			headers = append(headers, sdk.HttpHeader{Name: key, Value: s.Headers[key]})
		}
		for _, key := range slices.Sorted(maps.Keys(s.Env)) {
			env = append(env, sdk.EnvVariable{Name: key, Value: s.Env[key]})
		}
		switch {
		case s.Type == agent.MCPStdio:
			servers = append(servers, sdk.McpServer{Stdio: &sdk.McpServerStdio{Name: name, Command: s.Command, Args: append([]string{}, s.Args...), Env: env}})
		case s.Type == agent.MCPHTTP && supported.Http:
			servers = append(servers, sdk.McpServer{Http: &sdk.McpServerHttpInline{Name: name, Type: s.Type, Url: s.URL, Headers: headers}})
		case s.Type == agent.MCPSSE && supported.Sse:
			servers = append(servers, sdk.McpServer{Sse: &sdk.McpServerSseInline{Name: name, Type: s.Type, Url: s.URL, Headers: headers}})
		default:
			c.host.LogLine("[the MCP server " + name + " is skipped: the agent does not support the type " + s.Type + "]")
		}
	}
	return servers
}
