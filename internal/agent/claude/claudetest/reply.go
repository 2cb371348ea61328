package claudetest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
)

// The usage that every reply reports.
const (
	InputTokens  = 1000
	OutputTokens = 100
)

// Reply is the model's next message, or an HTTP error.
type Reply struct {
	Header       http.Header // additional response headers
	CachedTokens int         // additional input tokens read from the cache
	// OnHalfSent, if set, is called when half of the message has been sent.
	OnHalfSent func()

	status    int
	errorType string
	tool      string
	body      string // the text, the tool's input or the error's message
}

// TextReply returns a reply that contains text and ends the turn.
func TextReply(text string) Reply { return Reply{body: text} }

// ToolReply returns a reply that calls the tool name. input is JSON.
func ToolReply(name, input string) Reply { return Reply{tool: name, body: input} }

// WriteReply returns a reply that makes Claude Code write content to path, which may be relative to the workspace.
func WriteReply(path, content string) Reply {
	return ToolReply("Write", fmt.Sprintf(`{"file_path":%s,"content":%s}`, quoteJSON(path), quoteJSON(content)))
}

// BashReply returns a reply that makes Claude Code run command.
func BashReply(command string) Reply {
	return ToolReply("Bash", fmt.Sprintf(`{"command":%s}`, quoteJSON(command)))
}

// StructuredOutputReply returns a reply that submits result, which is JSON, as the call's result.
func StructuredOutputReply(result string) Reply { return ToolReply("StructuredOutput", result) }

// HTTPError returns an API error response, such as 429 with "rate_limit_error".
func HTTPError(status int, errorType, message string) Reply {
	return Reply{status: status, errorType: errorType, body: message}
}

func (r Reply) writeResponse(w http.ResponseWriter, id, model string) {
	maps.Copy(w.Header(), r.Header)
	if r.status != 0 {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(r.status)
		fmt.Fprintf(w, `{"type":"error","error":{"type":%s,"message":%s}}`, quoteJSON(r.errorType), quoteJSON(r.body))
		return
	}

	start, delta, stop := `{"type":"text","text":""}`, `"type":"text_delta","text"`, "end_turn"
	if r.tool != "" {
		start = fmt.Sprintf(`{"type":"tool_use","id":"toolu_%s","name":%s,"input":{}}`, id, quoteJSON(r.tool))
		delta, stop = `"type":"input_json_delta","partial_json"`, "tool_use"
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(event, fields string, args ...any) {
		members := strings.TrimSuffix(`"type":`+quoteJSON(event)+","+fmt.Sprintf(fields, args...), ",")
		fmt.Fprintf(w, "event: %s\ndata: {%s}\n\n", event, members)
		// A failed flush means that the program has exited, which the test detects.
		_ = http.NewResponseController(w).Flush()
	}
	body := []rune(r.body)
	send("message_start", `"message":{"id":"msg_%s","type":"message","role":"assistant","model":%s,"content":[],`+
		`"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":%d,"cache_read_input_tokens":%d,"output_tokens":1}}`,
		id, quoteJSON(model), InputTokens, r.CachedTokens)
	send("content_block_start", `"index":0,"content_block":%s`, start)
	send("content_block_delta", `"index":0,"delta":{%s:%s}`, delta, quoteJSON(string(body[:len(body)/2])))
	if r.OnHalfSent != nil {
		r.OnHalfSent()
	}
	send("content_block_delta", `"index":0,"delta":{%s:%s}`, delta, quoteJSON(string(body[len(body)/2:])))
	send("content_block_stop", `"index":0`)
	send("message_delta", `"delta":{"stop_reason":%q,"stop_sequence":null},"usage":{"output_tokens":%d}`, stop, OutputTokens)
	send("message_stop", "")
}

func quoteJSON(s string) string {
	quoted, _ := json.Marshal(s) // a string always encodes
	return string(quoted)
}
