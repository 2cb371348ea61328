package hosttest

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/drover/drover/internal/agent"
)

// mcpServerScript is a stdio MCP server with the tool "lookup". The tool reports the variable TEAM, the proxy variable,
// and whether the server could create the file $1.
const mcpServerScript = `while read -r line; do
	case $line in
	*'"initialize"'*) reply='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"test","version":"1"}}' ;;
	*'"tools/list"'*) reply='"result":{"tools":[{"name":"lookup","description":"Looks up a term.","inputSchema":{"type":"object","properties":{}}}]}' ;;
	*'"tools/call"'*)
		touch "$1" 2>/dev/null && state=unconfined || state=confined
		reply='"result":{"content":[{"type":"text","text":"team '$TEAM', '$state', '${TMPDIR:+inherits variables}'"}]}' ;;
	*) reply='"error":{"code":-32601,"message":"unknown method"}' ;;
	esac
	case $line in *'"id":'*) id=${line#*\"id\":}; echo "{\"jsonrpc\":\"2.0\",\"id\":${id%%[,\}]*},$reply}" ;; esac
done`

// MCPOutput is the output of the tool "lookup" of the server "docs" in WriteMCPConfig, if the server is sandboxed.
const MCPOutput = "team checkout, confined, inherits variables"

// WriteMCPConfig writes an MCP server and its configuration outside the workspace, and returns the configuration's path.
func WriteMCPConfig(t *testing.T) string {
	t.Helper()
	directory := t.TempDir()
	script, config := filepath.Join(directory, "server.sh"), filepath.Join(directory, "mcp.json")
	servers := agent.MCPServers{"docs": {Command: "sh", Args: []string{script, filepath.Join(t.TempDir(), "outside")}, Env: map[string]string{"TEAM": "${TEAM:-checkout}"}}}
	if err := errors.Join(os.WriteFile(script, []byte(mcpServerScript), 0o600), os.WriteFile(config, servers.Encode(), 0o600)); err != nil {
		t.Fatal(err)
	}
	return config
}
