package acp

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/jsonl"
)

// newOutputRouter returns the writer for the program's output. It forwards requests and responses to conn, and
// handles notifications directly because the SDK closes the connection on a burst of notifications.
func (c *conversation) newOutputRouter(conn io.Writer) io.Writer {
	return &jsonl.Decoder[json.RawMessage]{HandleText: c.handleNonProtocolLine, Handle: func(text *json.RawMessage) {
		var message struct {
			JSONRPC, Method string
			ID, Params      json.RawMessage
		}
		switch err := json.Unmarshal(*text, &message); {
		case err != nil || message.JSONRPC == "":
			c.handleNonProtocolLine(string(*text))
		case message.ID != nil:
			_, _ = conn.Write(append(*text, '\n')) // a pending request detects a closed connection
		case message.Method == sdk.ClientMethodSessionUpdate:
			c.handleSessionUpdate(message.Params)
		}
	}}
}

// handleNonProtocolLine logs an output line that is not a JSON-RPC message, and detects a login prompt.
func (c *conversation) handleNonProtocolLine(text string) {
	jsonl.LogMessage(c.host, text)
	// Before a session exists, text cannot be model output.
	if c.session.Load() == nil && c.loginPrompt != "" && strings.Contains(text, c.loginPrompt) {
		c.cancel(outageError{agent.Outage{Kind: agent.Auth, Detail: "the agent could not use the saved login: run the agent's program yourself, and log in again"}})
	}
}

func (c *conversation) handleSessionUpdate(params json.RawMessage) {
	var n sdk.SessionNotification
	// Newer protocol versions add update types. An undecodable update is only progress information and is ignored.
	if id := c.session.Load(); json.Unmarshal(params, &n) != nil || id == nil || n.SessionId != *id {
		return
	}
	if u := n.Update.UsageUpdate; u != nil {
		c.meter.applyUsageUpdate(u)
		return
	}
	if n.Update.ToolCall != nil || n.Update.ToolCallUpdate != nil {
		c.onToolUse()
	}
	c.transcript.applyUpdate(n.Update)
}

// handleRequest serves the agent's requests. File and terminal requests are rejected, because drover would execute
// them outside the sandbox.
func (c *conversation) handleRequest(_ context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	var request sdk.RequestPermissionRequest
	if err := json.Unmarshal(params, &request); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	return sdk.RequestPermissionResponse{Outcome: c.decidePermission(request)}, nil
}

func (c *conversation) decidePermission(request sdk.RequestPermissionRequest) sdk.RequestPermissionOutcome {
	if c.canceled.Load() {
		return sdk.NewRequestPermissionOutcomeCancelled()
	}
	// Prefer "once": an "always" decision may be saved in the repository, or apply to other tool kinds.
	preferredKinds := []sdk.PermissionOptionKind{sdk.PermissionOptionKindAllowOnce, sdk.PermissionOptionKindAllowAlways}
	tool := c.transcript.resolveToolCall(request.ToolCall)
	if reason := c.findDenialReason(tool); reason != "" {
		jsonl.LogMessage(c.host, "Denied, because "+reason+": "+tool.title)
		preferredKinds = []sdk.PermissionOptionKind{sdk.PermissionOptionKindRejectOnce, sdk.PermissionOptionKindRejectAlways}
	}
	for _, kind := range preferredKinds {
		if i := slices.IndexFunc(request.Options, func(o sdk.PermissionOption) bool { return o.Kind == kind }); i >= 0 {
			return sdk.NewRequestPermissionOutcomeSelected(request.Options[i].OptionId)
		}
	}
	return sdk.NewRequestPermissionOutcomeCancelled()
}

// findDenialReason says why the call may not use tool. It returns "" if the call may.
func (c *conversation) findDenialReason(tool toolCall) string {
	if !isToolAllowed(c.call, tool.kind) {
		return "this role is read-only"
	}
	if rule, found := c.findDenyRule(tool); found {
		return "the repository denies " + rule.String()
	}
	return ""
}

// isToolAllowed reports whether call may use a tool of this kind. A sandboxed read-only call may run commands,
// because its workspace is discarded.
func isToolAllowed(call agent.Call, kind sdk.ToolKind) bool {
	switch {
	case !call.ReadOnly:
		return true
	case call.Unconfined:
		return kind == sdk.ToolKindRead || kind == sdk.ToolKindSearch || kind == sdk.ToolKindThink
	}
	return kind != sdk.ToolKindEdit && kind != sdk.ToolKindDelete && kind != sdk.ToolKindMove
}
