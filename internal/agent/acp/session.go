package acp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover/drover/internal/agent/internal/jsonl"
)

// loginTimeout aborts an auth method that waits for user interaction.
const loginTimeout = 15 * time.Second

// newSessionResponse is the response to session/new.
type newSessionResponse struct {
	SessionID     sdk.SessionId             `json:"sessionId"`
	ConfigOptions []sdk.SessionConfigOption `json:"configOptions"`
	// Models is the legacy model list, which the SDK has dropped but Gemini CLI still sends.
	Models struct {
		Current   string `json:"currentModelId"`
		Available []struct {
			ID   string `json:"modelId"`
			Name string `json:"name"`
		} `json:"availableModels"`
	} `json:"models"`
}

// openSession initializes the connection, creates a session in the workspace and selects the call's model.
func (c *conversation) openSession(ctx context.Context) error {
	initResponse, err := sdk.SendRequest[sdk.InitializeResponse](c.conn, ctx, sdk.AgentMethodInitialize,
		sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber})
	if err != nil {
		return classifyError("did not start", err)
	}
	if initResponse.ProtocolVersion != sdk.ProtocolVersionNumber {
		return fmt.Errorf("the agent implements version %d of the Agent Client Protocol, and drover version %d: update the program with the lower version",
			initResponse.ProtocolVersion, sdk.ProtocolVersionNumber)
	}
	if c.server != nil {
		if err := c.server.subscribeToEvents(ctx, c); err != nil {
			return err
		}
	}

	servers := c.convertMCPServers(initResponse.AgentCapabilities.McpCapabilities)
	session, err := c.newSession(ctx, servers)
	if c.mayAuthenticate {
		for _, method := range orderAuthMethods(initResponse.AuthMethods) {
			if requestErr, ok := errors.AsType[*sdk.RequestError](err); ok && requestErr.Code == codeAuthRequired && c.authenticate(ctx, method) {
				session, err = c.newSession(ctx, servers)
			}
		}
	}
	if err != nil {
		return classifyError("opened no session", err)
	}
	c.session.Store(&session.SessionID)
	return c.selectModel(ctx, session)
}

func (c *conversation) newSession(ctx context.Context, servers []sdk.McpServer) (newSessionResponse, error) {
	return sdk.SendRequest[newSessionResponse](c.conn, ctx, sdk.AgentMethodSessionNew,
		sdk.NewSessionRequest{Cwd: c.host.WorkingDir(), McpServers: servers})
}

// orderAuthMethods returns the methods that need no terminal, with IDs that contain "key" first. The protocol does
// not indicate which methods are interactive, and key-based methods are the least likely to be.
func orderAuthMethods(methods []sdk.AuthMethod) []sdk.AuthMethodId {
	var keys, others []sdk.AuthMethodId
	for _, m := range methods {
		switch {
		case m.Agent == nil:
		case strings.Contains(strings.ToLower(string(m.Agent.Id)), "key"):
			keys = append(keys, m.Agent.Id)
		default:
			others = append(others, m.Agent.Id)
		}
	}
	return slices.Concat(keys, others)
}

func (c *conversation) authenticate(ctx context.Context, method sdk.AuthMethodId) bool {
	jsonl.LogMessage(c.host, "Logging in by "+string(method))
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	return c.conn.SendRequestNoResult(ctx, sdk.AgentMethodAuthenticate, sdk.AuthenticateRequest{MethodId: method}) == nil
}
