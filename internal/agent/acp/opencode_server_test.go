package acp

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/agent"
)

// runOpenCode runs a call on a fakeHost that emits events and ends the turn with response.
func runOpenCode(t *testing.T, response string, events ...string) (*fakeHost, agent.Reply, error) {
	a, _ := newTestAgent(t, "opencode", map[string]string{"OPENAI_API_KEY": "selected", "XAI_API_KEY": "other"})
	return runOpenCodeWithAgent(t, a, func(f *fakeHost) string {
		f.sendUpdate("usage_update", `"size": 9, "used": 9, "cost": {"amount": 0.5, "currency": "USD"}`)
		f.sendText(doneResult)
		return response
	}, events...)
}

func runOpenCodeWithAgent(t *testing.T, a *Agent, turn func(*fakeHost) string, events ...string) (*fakeHost, agent.Reply, error) {
	prompted := make(chan struct{})
	f := newFakeHost(t, func(f *fakeHost) string {
		defer close(prompted)
		return turn(f)
	})
	f.handlers["session/new"] = newStaticHandler(strings.ReplaceAll(modelOptionResponse, `"small"`, `"openai/small"`))
	f.serveConnection = func(conn net.Conn, port int) {
		request, err := http.ReadRequest(bufio.NewReader(conn))
		if err != nil {
			t.Error(err)
			return
		}
		_, password, _ := request.BasicAuth()
		if !slices.Contains(f.program.Env, "OPENCODE_SERVER_PASSWORD="+password) || !slices.Contains(f.program.Argv, fmt.Sprint("--port=", port)) {
			t.Errorf("got the password %q and the port %d, expected the program's", password, port)
		}
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")
		<-prompted
		for _, event := range events {
			fmt.Fprintf(conn, "data: {\"payload\": %s}\n\n", event)
		}
	}
	reply, err := f.runCallWithAgent(t.Context(), a, agent.Call{Model: "openai/small"})
	return f, reply, err
}

func formatOpenCodeEvent(kind, session, members string) string {
	return fmt.Sprintf(`{"type": %q, "properties": {"sessionID": %q, %s}}`, kind, session, members)
}

func TestOpenCode_SumsStepAndSubagentUsage(t *testing.T) {
	runInVirtualTime(t, func(t *testing.T) {
		const step = `"part": {"type": "step-finish", "cost": %g, "tokens": {"input": 1000, "output": 60, "reasoning": 40}}`
		f, reply, err := runOpenCode(t, endTurnResponse,
			formatOpenCodeEvent("message.part.updated", "s", fmt.Sprintf(step, 0.5)),
			formatOpenCodeEvent("message.part.updated", "subagent", fmt.Sprintf(step, 0.0)))
		if expected := (agent.Usage{CostUSD: 0.5 + 2, InputTokens: 2000, OutputTokens: 200}); err != nil || reply.Usage != expected {
			t.Errorf("got %+v, %v", reply, err)
		}
		if env := f.program.Env; strings.Contains(fmt.Sprint(env), "_API_KEY=") {
			t.Errorf("the program got %q", env)
		}
	})
}

func TestOpenCode_FallsBackToProtocolUsage(t *testing.T) {
	runInVirtualTime(t, func(t *testing.T) {
		if _, reply, err := runOpenCode(t, endTurnResponse); err != nil || reply.Usage.CostUSD != 0.5 {
			t.Errorf("got %+v, %v", reply, err)
		}
	})
}

func TestOpenCode_DetectsOutagesFromEvents(t *testing.T) {
	runInVirtualTime(t, func(t *testing.T) {
		failure := func(session, name, data string) string {
			return formatOpenCodeEvent("session.error", session, fmt.Sprintf(`"error": {"name": %q, "data": {%s}}`, name, data))
		}
		retry := func(wait time.Duration) string {
			return formatOpenCodeEvent("session.status", "s", fmt.Sprintf(`"status": {"type": "retry", "next": %d}`, time.Now().Add(wait).UnixMilli()))
		}
		for event, expected := range map[string]agent.OutageKind{
			failure("s", "APIError", `"statusCode": 401`):                          agent.Auth,
			failure("s", "APIError", `"statusCode": 529`):                          agent.Unavailable,
			failure("s", "APIError", `"isRetryable": true`):                        agent.Unavailable,
			failure("s", "UnknownError", `"message": "Token refresh failed: 400"`): agent.Auth,
			failure("s", "APIError", `"statusCode": 400, "message": "429"`):        "",
			failure("subagent", "APIError", `"statusCode": 429`):                   "",
			failure("s", "UnknownError", `"message": "Token refresh failed: 503"`): agent.Unavailable,
			retry(2 * time.Hour):    agent.UsageLimit,
			retry(30 * time.Second): "",
		} {
			_, reply, err := runOpenCode(t, `"error": {"code": -32603, "message": "Internal error"}`, event)
			if actual := reply.Outage; (err == nil) != (expected != "") || actual != nil && (actual.Kind != expected || (actual.RetryAfter > time.Hour) != (expected == agent.UsageLimit)) {
				t.Errorf("%s gave %+v, %v", event, actual, err)
			}
		}
	})
}
