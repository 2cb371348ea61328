package acp

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/jsonl"
	"github.com/drover/drover/internal/pricing"
)

const (
	// maxRetryDelay exceeds OpenCode's own backoff, so a longer delay was requested by the provider.
	maxRetryDelay = time.Minute
	// maxEventLag is the maximum delay of events behind protocol responses.
	maxEventLag = 5 * time.Second
	// refreshFailedPrefix starts an error message, and is followed by the HTTP status.
	refreshFailedPrefix = "Token refresh failed"
)

// openCodeServer is the loopback HTTP server that `opencode acp` always starts. Its events provide three things that
// the protocol omits: the HTTP status of an error, the cost during a turn, and the cost of subagents.
type openCodeServer struct {
	port     int
	password string

	done   chan struct{} // closed when the event stream ends
	idle   chan struct{} // holds a value while the session is idle
	outage atomic.Pointer[outageError]
}

// newOpenCodeServer adds a free port and a random password to program. Without a password, the server would run
// commands for any local user.
func newOpenCodeServer(program *agent.Program) (*openCodeServer, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot allocate a loopback port for OpenCode: %w", err)
	}
	s := &openCodeServer{port: listener.Addr().(*net.TCPAddr).Port, password: rand.Text(), idle: make(chan struct{}, 1)}
	program.Argv = append(program.Argv, "--hostname=127.0.0.1", "--port="+strconv.Itoa(s.port))
	program.Env = append(program.Env, "OPENCODE_SERVER_USERNAME=opencode", "OPENCODE_SERVER_PASSWORD="+s.password)
	return s, listener.Close()
}

// subscribeToEvents starts reading the event stream. The server is listening once the program has responded to
// initialize.
func (s *openCodeServer) subscribeToEvents(ctx context.Context, c *conversation) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d/global/event", s.port), nil)
	if err != nil {
		return err
	}
	request.SetBasicAuth("opencode", s.password)
	// A bare transport uses no proxy, and follows no redirect.
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return c.host.DialLoopback(ctx, s.port) }
	response, err := (&http.Transport{DialContext: dial, DisableKeepAlives: true, DisableCompression: true}).RoundTrip(request) //nolint:bodyclose // closed below
	if err == nil && response.StatusCode != http.StatusOK {
		response.Body.Close()
		err = fmt.Errorf("status %d", response.StatusCode)
	}
	if err != nil {
		return fmt.Errorf("cannot subscribe to OpenCode's events (%w): update OpenCode, and omit --port and --hostname from agent.command", err)
	}
	s.done = make(chan struct{})
	go func() {
		defer close(s.done)
		defer response.Body.Close()
		lines := bufio.NewScanner(response.Body)
		lines.Buffer(nil, agent.MaxLineBytes)
		for lines.Scan() {
			var e struct{ Payload openCodeEvent }
			if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok && json.Unmarshal(data, &e) == nil {
				s.handleEvent(e.Payload, c)
			}
		}
	}()
	return nil
}

type openCodeEvent struct {
	Type       string
	Properties struct {
		SessionID sdk.SessionId
		Part      struct {
			Type   string
			Cost   float64
			Tokens struct {
				Input, Output, Reasoning int64
				Cache                    struct{ Read, Write int64 }
			}
		}
		Status struct {
			Type, Message string
			Next          int64 // Unix milliseconds
		}
		Error openCodeError
	}
}

func (s *openCodeServer) handleEvent(e openCodeEvent, c *conversation) {
	p := e.Properties
	id := c.session.Load()
	isMainSession := id != nil && *id == p.SessionID // false for a subagent's session
	switch {
	case e.Type == "message.part.updated" && p.Part.Type == "step-finish":
		t := p.Part.Tokens
		c.meter.addRequest(pricing.Tokens{Input: t.Input, CachedInput: t.Cache.Read, CacheWrite: t.Cache.Write, Output: t.Output + t.Reasoning}, p.Part.Cost)
	case e.Type == "session.status" && p.Status.Type == "retry":
		jsonl.LogMessage(c.host, "The model's server failed ("+p.Status.Message+"); trying again.")
		if wait := time.Until(time.UnixMilli(p.Status.Next)); wait > maxRetryDelay {
			c.cancel(outageError{agent.Outage{Kind: agent.UsageLimit, RetryAfter: wait, Detail: jsonl.TruncateMessage(p.Status.Message)}})
		}
	case e.Type == "session.status" && isMainSession:
		select {
		case <-s.idle:
		default:
		}
		if p.Status.Type == "idle" {
			s.idle <- struct{}{}
		}
	case e.Type == "session.error" && isMainSession:
		// The error message for a missing refresh token differs between providers.
		if kind := p.Error.outageKind(); c.isTokenExpired() && (kind == agent.Auth || p.Error.Name == "UnknownError") {
			s.outage.Store(&errTokenExpired)
		} else if kind != "" {
			s.outage.Store(&outageError{agent.Outage{Kind: kind, Detail: jsonl.TruncateMessage(p.Error.Data.Message)}})
		}
	}
}

type openCodeError struct {
	Name string
	Data struct {
		Message, ResponseBody string
		StatusCode            int
		IsRetryable           bool
	}
}

func (e openCodeError) outageKind() agent.OutageKind {
	switch {
	case e.Name == "APIError" && e.Data.StatusCode == 0 && e.Data.IsRetryable: // no connection
		return agent.Unavailable
	case e.Name == "APIError":
		return classifyStatus(e.Data.StatusCode, e.Data.ResponseBody)
	case e.Name == "UnknownError" && strings.HasPrefix(e.Data.Message, refreshFailedPrefix+": 5"):
		return agent.Unavailable
	case e.Name == "UnknownError" && strings.HasPrefix(e.Data.Message, refreshFailedPrefix):
		return agent.Auth
	}
	return ""
}

// waitForTurnEnd waits for the last events of a turn and returns the outage that they report, or nil.
func (s *openCodeServer) waitForTurnEnd() *outageError {
	select {
	case <-s.idle:
	case <-s.done:
	case <-time.After(maxEventLag):
	}
	return s.outage.Load()
}

// waitUntilDone blocks until the event stream ends, which happens when the program exits.
func (s *openCodeServer) waitUntilDone() {
	if s.done != nil {
		<-s.done
	}
}
