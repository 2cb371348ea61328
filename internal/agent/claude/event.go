package claude

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/jsonl"
	"github.com/drover/drover/internal/agent/internal/tokencount"
)

// event is one line of stream-json, reduced to the fields that are used.
type event struct {
	Type    string
	Subtype string

	// Types "assistant" and "user", and "system" with the subtype "api_retry".
	Message message
	Error   string

	// Type "system" with the subtype "init".
	MCPServers []struct{ Name, Status string } `json:"mcp_servers"`

	// Type "system" with the subtype "permission_denied".
	ToolName string `json:"tool_name"`

	// Type "stream_event": a chunk of the message being generated.
	Event struct {
		Type    string
		Message message
		Usage   tokencount.Counts
		Delta   struct {
			Text        string
			Thinking    string
			PartialJSON string `json:"partial_json"`
		}
	}

	// Type "rate_limit_event".
	RateLimit struct {
		Status   string
		ResetsAt int64 // Unix seconds
	} `json:"rate_limit_info"`

	// Type "result".
	IsError          bool `json:"is_error"`
	APIErrorStatus   int  `json:"api_error_status"`
	Result           string
	Errors           []string
	StructuredOutput json.RawMessage `json:"structured_output"`
	TotalCostUSD     float64         `json:"total_cost_usd"`
	StartupFailure   string          `json:"startup_failure_reason"`
	// ModelUsage covers every request, such as those that compact the conversation.
	ModelUsage map[string]struct{ InputTokens, CacheReadInputTokens, CacheCreationInputTokens, OutputTokens int64 }
}

type message struct {
	ID      string
	Model   string
	Usage   tokencount.Counts
	Content []block
}

type block struct {
	Type string
	Text string
	// Type "tool_use".
	Name  string
	Input json.RawMessage
	// Type "tool_result". Content is a string or a list of blocks.
	Content json.RawMessage
	IsError bool `json:"is_error"`
}

// writeLog logs the text, tool call or tool result in b. A thinking block is omitted.
func (b block) writeLog(host agent.Host) {
	switch b.Type {
	case "tool_use":
		var input struct {
			Command, Pattern string
			FilePath         string `json:"file_path"`
		}
		_ = json.Unmarshal(b.Input, &input) // a field of another type is logged with the other arguments
		subject := cmp.Or(input.Command, input.FilePath, input.Pattern)
		jsonl.LogAction(host, b.Name, subject)
		host.LogDetail(jsonl.FormatArguments(b.Input, subject))
	case "tool_result":
		content := b.formatContent()
		// Claude Code rejects some calls, such as a read of a denied path, before it asks for permission.
		if reason, isRejected := strings.CutPrefix(content, "<tool_use_error>"); b.IsError && isRejected {
			jsonl.LogAction(host, "Refused:", strings.TrimSuffix(reason, "</tool_use_error>"))
		} else if b.IsError {
			host.LogDetail("[the tool call failed]")
		}
		host.LogDetail(content)
	default:
		jsonl.LogText(host, b.Text)
	}
}

func (b block) formatContent() (text string) {
	var parts []block
	if json.Unmarshal(b.Content, &text) == nil || json.Unmarshal(b.Content, &parts) != nil {
		return text
	}
	var texts []string
	for _, part := range parts {
		texts = append(texts, cmp.Or(part.Text, "["+part.Type+"]"))
	}
	return strings.Join(texts, "\n")
}
