package acp

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/agent"
)

func TestRun_AppliesDenyRulesAndLogsToolOutput(t *testing.T) {
	var rejected []string
	f := newFakeHost(t, func(f *fakeHost) string {
		for _, call := range []string{
			`"toolCallId": "1", "title": "Download", "kind": "execute", "rawInput": {"command": "cd a && curl example.com"}`,
			`"toolCallId": "2", "title": "curl", "kind": "execute"`,
			`"toolCallId": "3", "title": "Edit", "kind": "edit", "locations": [{"path": "` + f.dir + `/dist/a.js"}]`,
			`"toolCallId": "4", "title": "List", "kind": "execute", "rawInput": {"command": "ls dist"}`,
		} {
			response := f.sendRequest("session/request_permission", `"toolCall": {`+call+`}, "options": [
				{"optionId": "yes", "name": "", "kind": "allow_once"}, {"optionId": "no", "name": "", "kind": "reject_once"}]`)
			if strings.Contains(response, `"no"`) {
				rejected = append(rejected, call[15:16])
			}
		}
		f.sendUpdate("tool_call_update", `"toolCallId": "4", "content": [{"type": "content", "content": {"type": "text", "text": "partial"}}]`)
		f.sendUpdate("tool_call_update", `"toolCallId": "4", "status": "completed", "content": [{"type": "content", "content": {"type": "text", "text": "a.js"}}]`)
		f.sendUpdate("tool_call", `"toolCallId": "5", "title": "Search", "status": "failed", "rawOutput": {"error": "no index"}`)
		return newTextTurn(doneResult)(f)
	})

	_, err := f.runCall(t.Context(), agent.Call{DenyRules: []agent.DenyRule{{Tool: "Bash", Pattern: "curl:*"}, {Tool: "Edit", Pattern: "/dist/**"}}})

	if expected := []string{"1", "2", "3"}; err != nil || !slices.Equal(rejected, expected) {
		t.Errorf("got the rejected calls %q and the error %v, expected %q", rejected, err, expected)
	}
	assertContains(t, f.logLines, "Denied, because the repository denies Bash(curl:*): Download", "Failed: Search")
	if expected := "command: ls dist\na.jserror: no index\n"; f.details != expected {
		t.Errorf("got the details %q, expected %q", f.details, expected)
	}
}

func TestRun_PassesSupportedMCPServers(t *testing.T) {
	f := newFakeHost(t, newTextTurn(doneResult))
	f.handlers["initialize"] = newStaticHandler(`"result": {"protocolVersion": 1, "agentCapabilities": {"mcpCapabilities": {"http": true}}}`)

	_, err := f.runCall(t.Context(), agent.Call{MCPServers: agent.MCPServers{
		"local":  {Type: agent.MCPStdio, Command: "server", Env: map[string]string{"A": "b"}},
		"remote": {Type: agent.MCPHTTP, URL: "https://docs.example"},
		"old":    {Type: agent.MCPSSE, URL: "https://old.example"},
	}})

	if request := f.received[1]; err != nil || strings.Contains(request, "old.example") {
		t.Errorf("got the request %s and the error %v, expected no sse server", request, err)
	}
	assertContains(t, f.received[1], `"command":"server"`, `"args":[]`, `{"name":"A","value":"b"}`, `"url":"https://docs.example"`)
	assertContains(t, f.logLines, "the MCP server old is skipped")
}

func TestFormatOpenCodePermission_DeniesRulesAndDirectoriesWithChangedInstructions(t *testing.T) {
	c := &conversation{host: &fakeHost{dir: "/work"}, call: agent.Call{
		DenyRules:    []agent.DenyRule{{Tool: "Bash", Pattern: "curl:*"}, {Tool: "Edit", Pattern: "/dist/**"}, {Tool: "Read", Pattern: ".env"}},
		ChangedFiles: []string{"AGENTS.md", "api/a.go", "web/CLAUDE.md"},
	}}
	for tool, expected := range map[string]map[string]string{
		agent.ToolBash: {"*": "allow", "curl *": "deny", ".env": ""},
		agent.ToolEdit: {"dist/**": "deny", ".env": "deny", "web/*": ""},
		agent.ToolRead: {"dist/**": "", ".env": "deny", "**/.env": "deny", "web/*": "deny", "api/*": "", "./*": ""},
	} {
		var actual map[string]string
		err := json.Unmarshal([]byte(formatOpenCodePermission(c, tool, true)), &actual)
		for pattern, action := range expected {
			if err != nil || actual[pattern] != action {
				t.Errorf("%s of %q: got %q and the error %v, expected %q", tool, pattern, actual[pattern], err, action)
			}
		}
	}
}
