package acp

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/jsonl"
)

// maxMessageBytes exceeds the result limit, so that an oversized result can be reported as such.
const maxMessageBytes = 4 * agent.MaxResultBytes

// transcript logs the agent's messages and tool calls, and stores its latest message.
type transcript struct {
	host agent.Host

	mu      sync.Mutex
	message []byte // the text since the last tool call started
	tools   map[sdk.ToolCallId]toolCall
}

type toolCall struct {
	kind  sdk.ToolKind
	title string
	input json.RawMessage
	files []string
	// output is the latest content or raw output. It is logged when the call ends.
	output string
	status sdk.ToolCallStatus
}

func newTranscript(host agent.Host) *transcript {
	return &transcript{host: host, tools: map[sdk.ToolCallId]toolCall{}}
}

func (t *transcript) applyUpdate(u sdk.SessionUpdate) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case u.AgentMessageChunk != nil:
		if text := u.AgentMessageChunk.Content.Text; text != nil {
			// Gemini CLI restarts a reply after a stream failure, and marks the first chunk with "reset".
			var isReset bool
			if _ = u.AgentMessageChunk.Meta.Get("reset", &isReset); isReset || len(t.message) > maxMessageBytes {
				t.endMessage()
			}
			t.message = append(t.message, text.Text...)
		}
	case u.ToolCall != nil:
		t.endMessage()
		call := u.ToolCall
		t.mergeToolCall(call.ToolCallId, toolCall{kind: call.Kind, title: call.Title, status: call.Status}.withContent(call.RawInput, call.RawOutput, call.Content, call.Locations))
	case u.ToolCallUpdate != nil:
		change := u.ToolCallUpdate
		t.mergeToolCall(change.ToolCallId, convertUpdate(sdk.ToolCallUpdate{
			Kind: change.Kind, Title: change.Title, Status: change.Status, RawInput: change.RawInput, RawOutput: change.RawOutput, Content: change.Content, Locations: change.Locations,
		}))
	case u.Notice != nil:
		jsonl.LogMessage(t.host, u.Notice.Title)
	}
}

// mergeToolCall merges update into the stored tool call id. It logs a changed title, and the details once the call ends.
func (t *transcript) mergeToolCall(id sdk.ToolCallId, update toolCall) toolCall {
	old := t.tools[id]
	latest := toolCall{
		kind: cmp.Or(update.kind, old.kind), title: cmp.Or(update.title, old.title), status: cmp.Or(update.status, old.status),
		output: cmp.Or(update.output, old.output), input: update.input, files: slices.Compact(slices.Concat(old.files, update.files)),
	}
	if latest.input == nil {
		latest.input = old.input
	}
	if latest.title != old.title {
		jsonl.LogAction(t.host, string(cmp.Or(latest.kind, "tool"))+":", latest.title)
	}
	if latest.status != old.status && (latest.status == sdk.ToolCallStatusCompleted || latest.status == sdk.ToolCallStatusFailed) {
		if latest.status == sdk.ToolCallStatusFailed {
			jsonl.LogMessage(t.host, "Failed: "+latest.title)
		}
		t.host.LogDetail(jsonl.FormatArguments(latest.input, latest.title))
		t.host.LogDetail(latest.output)
		latest.input, latest.output = nil, ""
	}
	t.tools[id] = latest
	return latest
}

// resolveToolCall returns the stored details of call, which may contain only an ID.
func (t *transcript) resolveToolCall(call sdk.ToolCallUpdate) toolCall {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.mergeToolCall(call.ToolCallId, convertUpdate(call))
}

func convertUpdate(u sdk.ToolCallUpdate) toolCall {
	var call toolCall
	call.kind, _ = u.Kind.Value()
	call.title, _ = u.Title.Value()
	call.status, _ = u.Status.Value()
	input, _ := u.RawInput.Value()
	output, _ := u.RawOutput.Value()
	content, _ := u.Content.Value()
	locations, _ := u.Locations.Value()
	return call.withContent(input, output, content, locations)
}

// withContent returns t with the input, the output and the files of a tool call message.
func (t toolCall) withContent(rawInput, rawOutput json.RawMessage, content []sdk.ToolCallContent, locations []sdk.ToolCallLocation) toolCall {
	var texts []string
	for _, part := range content {
		switch {
		case part.Content != nil && part.Content.Content.Text != nil:
			texts = append(texts, part.Content.Content.Text.Text)
		case part.Diff != nil:
			texts, t.files = append(texts, "[new content of "+part.Diff.Path+"]\n"+part.Diff.NewText), append(t.files, part.Diff.Path)
		}
	}
	for _, location := range locations {
		t.files = append(t.files, location.Path)
	}
	if t.input, t.output = rawInput, strings.Join(texts, "\n"); t.output == "" {
		t.output = jsonl.FormatArguments(rawOutput, "")
	}
	return t
}

// endTurn returns and clears the latest message.
func (t *transcript) endTurn() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.endMessage()
}

func (t *transcript) endMessage() string {
	message := string(t.message)
	t.message = nil
	jsonl.LogText(t.host, message)
	return message
}
