package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover/drover/internal/agent"
)

// settings is the value of --settings.
type settings struct {
	DisableAllHooks bool `json:"disableAllHooks"`
	Permissions     struct {
		Deny []string `json:"deny,omitempty"`
	} `json:"permissions"`
}

// buildSettingsFlags writes the files for call's deny rules, path rules and MCP servers to the host's home, and returns
// the flags that select them.
func buildSettingsFlags(call agent.Call, host agent.Host) ([]string, error) {
	s := settings{DisableAllHooks: true}
	for _, rule := range call.DenyRules {
		// In --settings, a leading slash does not refer to the project's root.
		if rule.ResolveFileTool() != "" && strings.HasPrefix(rule.Pattern, "/") {
			rule.Pattern = "/" + rule.ResolveGlob(host.WorkingDir(), host.Home())
		}
		s.Permissions.Deny = append(s.Permissions.Deny, rule.String())
	}
	encoded, _ := json.Marshal(s) // strings always encode
	flags, sources := []string{"--settings=" + string(encoded)}, ""
	files := map[string][]byte{}
	// Claude Code shows a user's rule when it reads a file that matches. The user's directory is the call's own.
	for i, rule := range call.PathRules {
		var globs []string
		for _, glob := range rule.Globs {
			globs = append(globs, "/"+glob)
		}
		paths, _ := json.Marshal(globs) // strings always encode
		files[fmt.Sprintf("%s/rules/%04d.md", configDirName, i)], sources = fmt.Appendf(nil, "---\npaths: %s\n---\n%s\n", paths, rule.Text), "user"
	}
	if len(call.MCPServers) > 0 {
		files["mcp.json"], flags = call.MCPServers.Encode(), append(flags, "--mcp-config="+filepath.Join(host.Home(), "mcp.json"))
	}
	for name, content := range files {
		file := filepath.Join(host.Home(), name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, content, 0o600)); err != nil {
			return nil, err
		}
	}
	return append(flags, "--setting-sources="+sources), nil
}

// buildToolFlags returns the flags that offer and permit the tools of call.
func buildToolFlags(call agent.Call) []string {
	mode, offered := "acceptEdits", readTools+",Bash,Edit,Write,NotebookEdit"
	if call.ReadOnly {
		mode, offered = "dontAsk", readTools+",Bash"
	}
	allowed := offered
	if call.ReadOnly && call.Unconfined {
		allowed = readTools // Claude Code still runs the commands that it classifies as read-only
	}
	for _, name := range slices.Sorted(maps.Keys(call.MCPServers)) {
		allowed += ",mcp__" + name
	}
	return []string{"--permission-mode=" + mode, "--tools=" + offered, "--allowedTools=" + allowed}
}
