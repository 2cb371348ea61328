package acp

import (
	sdk "github.com/coder/acp-go-sdk"

	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/drover/drover/internal/agent"
)

// findDenyRule returns the first of the call's deny rules that matches tool.
func (c *conversation) findDenyRule(tool toolCall) (_ agent.DenyRule, found bool) {
	fileTool := map[sdk.ToolKind]string{
		sdk.ToolKindRead: agent.ToolRead, sdk.ToolKindSearch: agent.ToolRead,
		sdk.ToolKindEdit: agent.ToolEdit, sdk.ToolKindDelete: agent.ToolEdit, sdk.ToolKindMove: agent.ToolEdit,
	}[tool.kind]
	for _, rule := range c.call.DenyRules {
		matchesFile := func(file string) bool { return rule.MatchesFile(fileTool, file, c.host.WorkingDir(), c.host.Home()) }
		if tool.kind == sdk.ToolKindExecute && rule.MatchesCommand(tool.getCommand()) || fileTool != "" && slices.ContainsFunc(tool.files, matchesFile) {
			return rule, true
		}
	}
	return agent.DenyRule{}, false
}

// getCommand returns the shell script of an execute call. The protocol has no field for it.
func (t toolCall) getCommand() string {
	var input struct{ Command string }
	_ = json.Unmarshal(t.input, &input) // the title is the fallback
	return cmp.Or(input.Command, t.title)
}

// formatOpenCodePermission returns OpenCode's permission for tool as JSON: rules in an object, where the last match
// decides and * also matches a slash.
func formatOpenCodePermission(c *conversation, tool string, isAllowed bool) string {
	if !isAllowed {
		return `"deny"`
	}
	var patterns []string
	for _, rule := range c.call.DenyRules {
		switch fileTool := rule.ResolveFileTool(); {
		case tool == agent.ToolBash && rule.Tool == tool:
			patterns = append(patterns, rule.GetCommandPattern())
		case tool != agent.ToolBash && (fileTool == tool || fileTool == agent.ToolRead):
			absolute := rule.ResolveGlob(c.host.WorkingDir(), c.host.Home())
			for _, glob := range []string{absolute, absolute[1:], strings.TrimPrefix(absolute, c.host.WorkingDir()+"/")} { // OpenCode's paths are relative to the repository, or else to /
				for _, pattern := range []string{strings.ReplaceAll(glob, "**/", ""), glob} {
					patterns = append(patterns, pattern, pattern+"/*")
				}
			}
		}
	}
	if tool == agent.ToolRead {
		for _, directory := range listUntrustedDirs(c.call.ChangedFiles) {
			c.host.LogLine("[OpenCode's read tool is denied in " + directory + "/, because the tool would attach the changed instruction file]")
			patterns = append(patterns, directory+"/*", "*/"+directory+"/*")
		}
	}
	members := `"*": "allow"`
	for _, pattern := range slices.Compact(slices.Sorted(slices.Values(patterns))) {
		key, _ := json.Marshal(pattern) // a string always encodes
		members += ", " + string(key) + `: "deny"`
	}
	return "{" + members + "}"
}
