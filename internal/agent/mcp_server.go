package agent

import "encoding/json"

// MCPServer is a Model Context Protocol server, in the format of Claude Code's mcpServers. The agent's program starts
// the server or connects to it, inside the sandbox.
type MCPServer struct {
	Type string `json:"type"`
	// For MCPStdio.
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	// For MCPHTTP and MCPSSE.
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

// The values of MCPServer.Type.
const (
	MCPStdio = "stdio"
	MCPHTTP  = "http"
	MCPSSE   = "sse"
)

// MCPServers maps names to servers.
type MCPServers map[string]MCPServer

// Encode returns the servers as the content of a configuration file.
func (s MCPServers) Encode() []byte {
	data, _ := json.Marshal(map[string]MCPServers{"mcpServers": s}) // strings always encode
	return data
}
