package acp

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/exitreason"
	"github.com/drover/drover/internal/agent/internal/jsonl"
)

// codeAuthRequired is the protocol's only error code for an outage.
const codeAuthRequired = -32000

var errAgentExited = errors.New("the agent exited before the end of the turn: check that agent.command starts the program in ACP mode, as `gemini --acp` and `opencode acp` do")

// outageError wraps an agent.Outage as an error.
type outageError struct{ Outage agent.Outage }

func (o outageError) Error() string { return o.Outage.Detail }

var errTokenExpired = outageError{agent.Outage{Kind: agent.Unavailable, RetryAfter: time.Second, Detail: "the login expired during the call, and the next one refreshes it"}}

// classifyError converts the error response to a request into an outageError, or into an error that starts with "the
// agent <action>".
func classifyError(action string, err error) error {
	requestErr, ok := errors.AsType[*sdk.RequestError](err)
	if !ok {
		return err
	}
	// The SDK reports an exited program as an error response.
	if data := string(requestErr.Data); data == `{"error":"peer disconnected before response"}` || strings.Contains(data, io.ErrClosedPipe.Error()) {
		return errAgentExited
	}
	text, _ := parseGoogleError(requestErr.Message)
	detail := jsonl.TruncateMessage(text + " " + string(requestErr.Data))
	kind := classifyStatus(requestErr.Code, requestErr.Message)
	if requestErr.Code == codeAuthRequired {
		kind = agent.Auth
	}
	if kind != "" {
		return outageError{agent.Outage{Kind: kind, Detail: detail}}
	}
	return fmt.Errorf("the agent %s: %s", action, detail)
}

// classifyStatus maps a model server's HTTP status, which Gemini CLI uses as its error code, to an outage kind.
func classifyStatus(status int, body string) agent.OutageKind {
	if _, badKey := parseGoogleError(body); badKey && status == http.StatusBadRequest {
		return agent.Auth
	}
	return exitreason.ClassifyStatus(status)
}

// parseGoogleError parses message as a possibly nested Google API error body. Google rejects an invalid key with
// status 400 and gives the cause in a reason field.
func parseGoogleError(message string) (text string, badKey bool) {
	type detail struct{ Reason string }
	var body struct {
		Error struct {
			Message string
			Details []detail
		}
	}
	if json.Unmarshal([]byte(message), &body) != nil || body.Error.Message == "" {
		return message, false
	}
	text, badKey = parseGoogleError(body.Error.Message)
	return text, badKey || slices.ContainsFunc(body.Error.Details, func(d detail) bool { return strings.HasPrefix(d.Reason, "API_KEY_") })
}
