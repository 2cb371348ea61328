package codextest

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// The usage that every reply reports. InputTokens includes CachedTokens.
const (
	InputTokens  = 1000
	CachedTokens = 400
	OutputTokens = 100
)

// Reply is the model's next message, or an HTTP error. Texts are of printable
// characters, tabs and line feeds, which Go quotes as JSON does.
type Reply struct {
	status int
	fields string // of the output item, or of the error
	isCall bool
}

// TextReply returns a reply that contains text and ends the turn. A call's result is also a text reply.
func TextReply(text string) Reply {
	return Reply{fields: fmt.Sprintf(`"type":"message","role":"assistant","content":[{"type":"output_text","text":%q}]`, text)}
}

// yieldTimeMS is how long Codex waits for a tool before it sends the model partial output. A loaded machine can exceed
// the default of 10 seconds.
const yieldTimeMS = 600_000

// ShellReply returns a reply that makes Codex run command.
func ShellReply(command string) Reply {
	return newToolCallReply(fmt.Sprintf("exec_command({cmd: %q, yield_time_ms: %d})", command, yieldTimeMS))
}

// WriteReply returns a reply that makes Codex create path with a patch.
func WriteReply(path, content string) Reply {
	patch := "*** Begin Patch\n*** Add File: " + path + "\n"
	for line := range strings.Lines(content) {
		patch += "+" + line
	}
	return newToolCallReply("apply_patch(" + strconv.Quote(patch+"*** End Patch") + ")")
}

// MCPReply returns a reply that makes Codex call tool of the MCP server, without arguments.
func MCPReply(server, tool string) Reply {
	return newToolCallReply("mcp__" + server + "__" + tool + "({})")
}

// newToolCallReply returns a reply that calls a tool from JavaScript, as current models do.
func newToolCallReply(call string) Reply {
	return Reply{isCall: true, fields: fmt.Sprintf(`"type":"custom_tool_call","name":"exec","input":%q`, fmt.Sprintf("// @exec: {\"yield_time_ms\": %d}\ntext(await tools.%s)", yieldTimeMS, call))}
}

// HTTPError returns an API error response, such as 401 with "invalid_api_key".
func HTTPError(status int, code, message string) Reply {
	return Reply{status: status, fields: fmt.Sprintf(`"type":%[1]q,"code":%[1]q,"message":%q`, code, message)}
}

// UsageLimitError returns the error response for a subscription that has reached its usage limit.
func UsageLimitError(resets time.Time) Reply {
	return Reply{status: http.StatusTooManyRequests, fields: fmt.Sprintf(`"type":"usage_limit_reached","plan_type":"pro","resets_at":%d`, resets.Unix())}
}

func (r Reply) writeResponse(w http.ResponseWriter, id int) {
	if r.status != 0 {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(r.status)
		fmt.Fprintf(w, `{"error":{%s}}`, r.fields)
		return
	}
	if r.isCall {
		r.fields += fmt.Sprintf(`,"call_id":"call_%d"`, id)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	const event = "event: %[1]s\ndata: {\"type\":%[1]q,%s}\n\n"
	fmt.Fprintf(w, event, "response.created", fmt.Sprintf(`"response":{"id":"resp_%d"}`, id))
	fmt.Fprintf(w, event, "response.output_item.done", `"item":{`+r.fields+`}`)
	fmt.Fprintf(w, event, "response.completed", fmt.Sprintf(
		`"response":{"id":"resp_%d","usage":{"input_tokens":%d,"input_tokens_details":{"cached_tokens":%d},"output_tokens":%d,"total_tokens":%d}}`,
		id, InputTokens, CachedTokens, OutputTokens, InputTokens+OutputTokens))
}
