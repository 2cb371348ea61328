package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/exitreason"
	"github.com/drover/drover/internal/agent/internal/jsonl"
	"github.com/drover/drover/internal/agent/internal/modelproxy"
)

// gracePeriod is the time allowed for the program to end its turn after cancellation, and then to exit.
const gracePeriod = time.Second

// refreshThreshold is the minimum remaining lifetime of an access token at the start of a call.
const refreshThreshold = 45 * time.Minute

// pollInterval is the interval between reads of the files in a call's home directory.
const pollInterval = 250 * time.Millisecond

// conversation is the state of one call: a program and one session.
type conversation struct {
	call       agent.Call
	host       agent.Host
	program    agent.Program
	access     *modelproxy.Access      // nil without a model proxy
	cancel     context.CancelCauseFunc // cancels the call with a cause
	meter      *meter
	transcript *transcript

	// The programProfile sets the following fields.
	mayAuthenticate bool
	provider        string // the prefix of the model IDs that are offered only with a login
	loginPrompt     string // the non-protocol output with which the program requests an interactive login
	server          *openCodeServer
	onToolUse       func()      // called on each tool call update
	isTokenExpired  func() bool // reports whether the call's access token has expired

	conn     *sdk.Connection
	session  atomic.Pointer[sdk.SessionId]
	canceled atomic.Bool
}

func newConversation(call agent.Call, host agent.Host, program agent.Program, stop context.CancelCauseFunc) *conversation {
	c := &conversation{call: call, host: host, program: program, cancel: stop, transcript: newTranscript(host)}
	c.onToolUse, c.isTokenExpired = func() {}, func() bool { return false }
	c.meter = &meter{prices: call.Prices, report: func(u agent.Usage) {
		host.ReportUsage(u)
		if call.BudgetUSD > 0 && u.CostUSD >= call.BudgetUSD {
			stop(exitreason.NewBudgetError(u))
		}
	}}
	return c
}

// runProgram runs the program until the conversation ends. Once a result has been received, the program's exit
// status is ignored.
func (c *conversation) runProgram(ctx context.Context) (json.RawMessage, error) {
	stdin, toProgram := io.Pipe()
	messages, toConn := io.Pipe()
	c.program.Stdin, c.program.Stdout = stdin, c.newOutputRouter(toConn)
	c.conn = sdk.NewConnection(c.handleRequest, toProgram, messages)
	c.conn.SetLogger(slog.New(slog.DiscardHandler))

	// programCtx outlives ctx by gracePeriod, so that the program can end its turn and report the cost.
	programCtx, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer kill()
	defer context.AfterFunc(ctx, func() {
		c.canceled.Store(true)
		time.AfterFunc(gracePeriod, kill)
		if id := c.session.Load(); id != nil {
			_ = c.conn.SendNotification(programCtx, sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: *id})
		}
	})()

	exited := make(chan error, 1)
	go func() {
		exited <- c.host.Exec(programCtx, c.program)
		stdin.Close()
		// The SDK may drop a response that is immediately followed by EOF.
		time.AfterFunc(gracePeriod/4, func() { toConn.Close() })
	}()

	result, err := c.requestResult(programCtx, ctx)
	toProgram.Close()
	defer time.AfterFunc(gracePeriod, kill).Stop()
	execErr := <-exited
	c.transcript.endTurn()

	switch {
	case err == nil, errors.As(err, &outageError{}):
		return result, err
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, errAgentExited):
		return nil, cmp.Or(execErr, err)
	}
	return nil, err
}

// requestResult sends its requests with programCtx, and starts no turn after callCtx is canceled.
func (c *conversation) requestResult(programCtx, callCtx context.Context) (json.RawMessage, error) {
	parser, err := newResultParser(c.call.Schema)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(c.openSession(programCtx), callCtx.Err()); err != nil {
		return nil, err
	}
	// A prompt that starts with a slash would be parsed as a command.
	message, err := c.runTurn(programCtx, "Your brief:\n\n"+c.call.Prompt+parser.buildInstructions())
	if err != nil {
		return nil, err
	}
	result, resultErr := parser.extractResult(message)
	if resultErr != nil {
		if err := callCtx.Err(); err != nil {
			return nil, err
		}
		c.host.LogLine("Requesting the result again: " + resultErr.Error())
		if message, err = c.runTurn(programCtx, parser.buildRetryPrompt(resultErr)); err != nil {
			return nil, err
		}
		if retried, _ := parser.extractResult(message); retried != nil {
			result = retried
		}
	}
	if len(result) > agent.MaxResultBytes {
		return nil, exitreason.ErrResultTooLarge
	}
	return result, nil
}

// runTurn sends prompt and returns the agent's last message.
func (c *conversation) runTurn(ctx context.Context, prompt string) (string, error) {
	id := *c.session.Load()
	response, err := sdk.SendRequest[sdk.PromptResponse](c.conn, ctx, sdk.AgentMethodSessionPrompt,
		sdk.PromptRequest{SessionId: id, Prompt: []sdk.ContentBlock{sdk.TextBlock(prompt)}})
	if c.server != nil {
		if o := c.server.waitForTurnEnd(); o != nil && err != nil {
			return "", *o
		}
	}
	if err != nil {
		return "", classifyError("failed", err)
	}
	c.meter.endTurn(response)
	message := c.transcript.endTurn()
	switch response.StopReason {
	case sdk.StopReasonEndTurn:
		return message, nil
	case sdk.StopReasonMaxTokens:
		return "", errors.New("the agent reached the token limit")
	case sdk.StopReasonMaxTurnRequests:
		return "", errors.New("the agent reached the request limit of the turn")
	case sdk.StopReasonRefusal:
		return "", errors.New("the agent refused to continue")
	}
	return "", fmt.Errorf("the agent ended the turn with the unexpected stop reason %s", jsonl.TruncateMessage(string(response.StopReason)))
}
