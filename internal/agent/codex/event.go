package codex

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/jsonl"
	"github.com/drover/drover/internal/lazyregexp"
)

// event is one line of `codex exec --json`, reduced to the fields that are used.
type event struct {
	Type    string
	Item    item                     // types "item.*"
	Message string                   // type "error"
	Error   struct{ Message string } // type "turn.failed"
	Usage   usage                    // type "turn.completed"
}

type item struct {
	Type    string
	Text    string
	Message string
	Status  string
	// Type "command_execution".
	Command  string
	Output   string `json:"aggregated_output"`
	ExitCode int    `json:"exit_code"`
	// Type "file_change".
	Changes []struct{ Path, Kind string }
	// Type "mcp_tool_call".
	Server, Tool string
	Arguments    json.RawMessage
	Result       struct{ Content []struct{ Type, Text string } }
	Error        struct{ Message string }
}

var shellWrapperPattern = lazyregexp.Regexp(`(?s)^/\S+ -l?c (?:'(.*)'|"(.*)"|(.*))$`)

// logStart logs the command, file change or MCP tool call of a started item.
func (i item) logStart(host agent.Host) {
	switch i.Type {
	case "command_execution":
		jsonl.LogAction(host, "Run", shellWrapperPattern().ReplaceAllString(i.Command, "$1$2$3"))
	case "file_change":
		var names []string
		for _, change := range i.Changes {
			names = append(names, filepath.Base(change.Path))
		}
		jsonl.LogAction(host, "Edit", strings.Join(names, ", "))
	case "mcp_tool_call":
		jsonl.LogAction(host, "Call", i.Server+"."+i.Tool)
		host.LogDetail(jsonl.FormatArguments(i.Arguments, ""))
	}
}

// logCompletion logs the text or the output of a completed item.
func (i item) logCompletion(host agent.Host) {
	jsonl.LogText(host, cmp.Or(i.Text, i.Message))
	details := []string{i.Output, i.Error.Message}
	for _, change := range i.Changes {
		details = append(details, change.Kind+" "+change.Path)
	}
	for _, part := range i.Result.Content {
		details = append(details, cmp.Or(part.Text, "["+part.Type+"]"))
	}
	switch {
	case i.Status == "declined":
		jsonl.LogMessage(host, "Denied: "+cmp.Or(i.Command, i.Type))
	case i.ExitCode != 0:
		details = append(details, fmt.Sprintf("[exit status %d]", i.ExitCode))
	case i.Status == "failed":
		details = append(details, "[the tool call failed]")
	}
	for _, detail := range details {
		host.LogDetail(detail)
	}
}
