package acp

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/agent"
)

const modelOptionResponse = `"result": {"sessionId": "s", "configOptions": [{"id": "m", "name": "Model", "category": "model", "type": "select",
	"currentValue": "small", "options": [{"group": "g", "name": "G", "options": [{"value": "small", "name": "S"}, {"value": "large", "name": "L"}]}]}]}`

func TestRun_OpensOneSessionInWorkspace(t *testing.T) {
	f := newFakeHost(t, func(f *fakeHost) string {
		f.printLine("Loaded the cache.")
		f.sendText("I will ")
		f.sendText("look.\x1b[2J")
		f.sendUpdate("tool_call", `"toolCallId": "1", "title": "bash", "kind": "execute"`)
		f.sendUpdate("tool_call_update", `"toolCallId": "1", "title": "make"`)
		f.sendUpdate("tool_call_update", `"toolCallId": "1", "status": "failed"`)
		f.sendUpdate("of_the_future", `"news": 1`)
		return newTextTurn(doneResult)(f)
	})
	reply, err := f.runCall(t.Context(), agent.Call{Prompt: "/logout"})
	if err != nil || string(reply.Result) != doneResult || !reply.Unmetered {
		t.Errorf("got %+v, %v", reply, err)
	}
	assertContains(t, f.received, fmt.Sprintf(`"cwd":%q,"mcpServers":[]`, f.dir), `"text":"Your brief:\n\n/logout`, `\"enum\"`)
	if strings.Contains(f.received[0], "true") {
		t.Errorf("the client advertises a capability: %s", f.received[0])
	}
	if expected := []string{"Loaded the cache.", "I will look.", "execute: bash", "execute: make", "Failed: make", doneResult}; !slices.Equal(f.logLines, expected) {
		t.Errorf("the log lines are %q", f.logLines)
	}
}

func TestRun_ExtractsResultOrRetriesOnce(t *testing.T) {
	const blocked = `{"status": "blocked", "summary": "a } and a \"status\": {", "findings": [{"status": "done"}]}`
	for name, c := range map[string]struct {
		messages []string
		expected string
	}{
		"in a fence":           {[]string{"Use `if x {`.\r\n```json\r\n" + blocked + "\r\n```\r\nBye {}"}, blocked},
		"after an example":     {[]string{doneResult + " was wrong: " + blocked}, blocked},
		"broken, after one":    {[]string{doneResult + ` was wrong: {"status": "blocked",}`, blocked}, blocked},
		"missing":              {[]string{"Done!", doneResult}, doneResult},
		"missing twice":        {[]string{"Done!", "Done!"}, ""},
		"against the schema":   {[]string{`{"status": "ok"}`, doneResult}, doneResult},
		"wrong, then missing":  {[]string{`{"status": "ok"}`, "Sorry."}, `{"status": "ok"}`},
		"after endless braces": {[]string{strings.Repeat(`{"a":`, 50_000) + "!" + doneResult}, doneResult},
	} {
		t.Run(name, func(t *testing.T) {
			var turns []func(*fakeHost) string
			for _, text := range c.messages {
				turns = append(turns, newTextTurn(text))
			}
			if reply, err := newFakeHost(t, turns...).runCall(t.Context(), agent.Call{}); err != nil || string(reply.Result) != c.expected {
				t.Errorf("got %s, %v", reply.Result, err)
			}
		})
	}
}

func TestRun_DiscardsPartialMessageOnReset(t *testing.T) {
	reply, err := newFakeHost(t, func(f *fakeHost) string {
		f.sendText(`{"status": "blocked", "findings": [`)
		f.sendUpdate("agent_message_chunk", fmt.Sprintf(`"content": {"type": "text", "text": %q}, "_meta": {"retry": true, "reset": true}`, doneResult))
		return endTurnResponse
	}).runCall(t.Context(), agent.Call{})
	if err != nil || string(reply.Result) != doneResult {
		t.Errorf("got %s, %v", reply.Result, err)
	}
}

func TestRun_HandlesBurstsAndLargeUpdates(t *testing.T) {
	f := newFakeHost(t, func(f *fakeHost) string {
		f.sendUpdate("tool_call", `"toolCallId": "1", "title": "cat", "rawOutput": "`+strings.Repeat("x", 11<<20)+`"`)
		for range 2000 {
			f.sendText("word ")
		}
		return newTextTurn(doneResult)(f)
	})
	if reply, err := f.runCall(t.Context(), agent.Call{}); err != nil || string(reply.Result) != doneResult {
		t.Errorf("got %s, %v", reply.Result, err)
	}
}

func TestRun_GrantsPermissionsByRole(t *testing.T) {
	for _, c := range []struct {
		call    agent.Call
		refused []string
	}{
		{agent.Call{}, nil},
		{agent.Call{ReadOnly: true}, []string{"edit", "delete", "move"}},
		{agent.Call{ReadOnly: true, Unconfined: true}, []string{"edit", "delete", "move", "execute", "other"}},
	} {
		var refused []string
		f := newFakeHost(t, func(f *fakeHost) string {
			for _, kind := range []string{"read", "edit", "delete", "move", "execute", "other"} {
				f.sendUpdate("tool_call", fmt.Sprintf(`"toolCallId": %q, "title": "t", "kind": %[1]q`, kind))
				response := f.sendRequest("session/request_permission", fmt.Sprintf(`"toolCall": {"toolCallId": %q}, "options": [
					{"optionId": "ever", "name": "", "kind": "allow_always"}, {"optionId": "yes", "name": "", "kind": "allow_once"},
					{"optionId": "no", "name": "", "kind": "reject_once"}]`, kind))
				if !strings.Contains(response, `"yes"`) {
					assertContains(t, response, `"no"`)
					refused = append(refused, kind)
				}
			}
			for _, method := range []string{"fs/read_text_file", "fs/write_text_file", "terminal/create"} {
				assertContains(t, f.sendRequest(method, `"path": "/etc/hostname", "content": "", "command": "true"`), "-32601")
			}
			return newTextTurn(doneResult)(f)
		})
		if _, err := f.runCall(t.Context(), c.call); err != nil || !slices.Equal(refused, c.refused) {
			t.Errorf("%+v was refused %q: %v", c.call, refused, err)
		}
	}
}

func TestRun_SelectsModelOrListsAvailableModels(t *testing.T) {
	const legacyResponse = `"result": {"sessionId": "s", "models": {"currentModelId": "small", "availableModels": [{"modelId": "small"}, {"modelId": "large"}]}}`
	for _, c := range []struct{ session, model, sent, expectedErr string }{
		{modelOptionResponse, "Large", `"session/set_config_option","params":{"configId":"m","sessionId":"s","value":"large"}`, "<nil>"},
		{modelOptionResponse, "L", `"value":"large"`, "<nil>"},
		{legacyResponse, "large", `"session/set_model","params":{"modelId":"large"`, "<nil>"},
		{modelOptionResponse, "huge", "", `no model "huge": choose one of small, large`},
		{legacyResponse, "huge", "", "choose one of small, large"},
		{`"result": {"sessionId": "s"}`, "huge", "", "does not support model selection"},
	} {
		f := newFakeHost(t, newTextTurn(doneResult))
		f.handlers["session/new"] = newStaticHandler(c.session)
		_, err := f.runCall(t.Context(), agent.Call{Model: c.model})
		assertContains(t, err, c.expectedErr)
		assertContains(t, f.received, c.sent)
	}
}

func TestRun_TriesAPIKeyAuthFirst(t *testing.T) {
	for _, keyWorks := range []bool{true, false} {
		f := newFakeHost(t, newTextTurn(doneResult))
		f.handlers["initialize"] = newStaticHandler(`"result": {"protocolVersion": 1, "authMethods": [{"id": "browser", "name": ""},
			{"id": "shell-key", "name": "", "type": "terminal"}, {"id": "api-key", "name": ""}]}`)
		f.handlers["session/new"] = func() string {
			if keyWorks && strings.Contains(fmt.Sprint(f.received), `"methodId":"api-key"`) {
				return `"result": {"sessionId": "s"}`
			}
			return `"error": {"code": -32000, "message": "Log in first"}`
		}
		reply, err := f.runCall(t.Context(), agent.Call{})
		sent := fmt.Sprint(f.received)
		if err != nil || (reply.Outage == nil) != keyWorks || strings.Contains(sent, "browser") == keyWorks || strings.Contains(sent, "shell-key") {
			t.Errorf("got %+v, %v after %s", reply, err, sent)
		}
	}
}

func TestRun_ClassifiesErrorsFromProtocolFieldsOnly(t *testing.T) {
	runInVirtualTime(t, func(t *testing.T) {
		const badKey = `{"error": {"message": "Not valid", "details": [{"reason": "API_KEY_INVALID"}]}}`
		failure := func(code int, message string) string {
			return fmt.Sprintf(`"error": {"code": %d, "message": %q}`, code, message)
		}
		for response, expected := range map[string]string{
			failure(-32000, "No"): "outage auth: No",
			failure(401, "No"):    "outage auth",
			failure(400, badKey):  "outage auth: Not valid",
			failure(400, fmt.Sprintf(`{"error": {"message": %q}}`, badKey)): "outage auth: Not valid",
			failure(429, "Wait"):                            "outage usage_limit",
			failure(503, "Busy"):                            "outage unavailable",
			failure(400, "API_KEY_INVALID"):                 "the agent failed: API_KEY_INVALID",
			failure(-32603, "429 usage limit"):              "the agent failed: 429",
			`"result": {"stopReason": "max_tokens"}`:        "token limit",
			`"result": {"stopReason": "max_turn_requests"}`: "request limit",
			`"result": {"stopReason": "refusal"}`:           "refused",
			`"result": {"stopReason": "cancelled"}`:         "unexpected stop reason cancelled",
			"":                                              "exited before the end of the turn",
		} {
			reply, err := newFakeHost(t, func(f *fakeHost) string {
				f.sendText(`{"jsonrpc": "2.0", "id": 3, "error": {"code": 429}}` + "\n" + doneResult)
				return response
			}).runCall(t.Context(), agent.Call{})
			if reply.Outage != nil && err == nil {
				err = fmt.Errorf("outage %s: %s", reply.Outage.Kind, reply.Outage.Detail)
			}
			assertContains(t, err, expected)
			if reply.Result != nil {
				t.Errorf("%s gave a result", response)
			}
		}
	})
}

func TestRun_RejectsProtocolVersionMismatch(t *testing.T) {
	f := newFakeHost(t)
	f.handlers["initialize"] = newStaticHandler(`"result": {"protocolVersion": 2}`)
	_, err := f.runCall(t.Context(), agent.Call{})
	assertContains(t, err, "version 2")
}

func TestRun_UsesMostPreciseUsageSource(t *testing.T) {
	usage := func(members string) string { return `"result": {"stopReason": "end_turn", "usage": {` + members + `}}` }
	for name, c := range map[string]struct {
		cost, end string
		expected  float64
	}{
		"its cost":            {`, "cost": {"amount": 0.5, "currency": "USD"}`, usage(`"inputTokens": 9, "outputTokens": 9, "totalTokens": 18`), 0.5},
		"another currency":    {`, "cost": {"amount": 0.5, "currency": "JPY"}`, usage(`"inputTokens": 2000, "outputTokens": 100, "totalTokens": 2100`), 3},
		"cached tokens apart": {"", usage(`"inputTokens": 2000, "cachedReadTokens": 1000, "outputTokens": 0, "totalTokens": 3000`), 2.1},
		"cached ones within":  {"", usage(`"inputTokens": 2000, "cachedReadTokens": 1000, "outputTokens": 0, "totalTokens": 2000`), 1.1},
		"its context alone":   {"", endTurnResponse, 1 + 0.1 + 0.5},
	} {
		f := newFakeHost(t, func(f *fakeHost) string {
			for _, used := range []string{"1000", "1000", "1500" + c.cost} {
				f.sendUpdate("usage_update", `"size": 9000, "used": `+used)
			}
			f.sendText(doneResult)
			return c.end
		})
		f.handlers["session/new"] = newStaticHandler(modelOptionResponse)
		reply, err := f.runCall(t.Context(), agent.Call{})
		if err != nil || math.Abs(reply.Usage.CostUSD-c.expected) > 1e-9 || f.usageReports[0].CostUSD != 1 || reply.Unmetered != (c.end == endTurnResponse) {
			t.Errorf("%s: got %+v after %+v: %v", name, reply, f.usageReports, err)
		}
	}
}

func TestRun_CancelsTurnAtBudgetAndKeepsResult(t *testing.T) {
	runInVirtualTime(t, func(t *testing.T) {
		for stop, expected := range map[string]string{"cancelled": "budget, having spent $2.00", "end_turn": "<nil>"} {
			reply, err := newFakeHost(t, func(f *fakeHost) string {
				f.sendText(doneResult)
				f.sendUpdate("usage_update", `"size": 1, "used": 0, "cost": {"amount": 2, "currency": "USD"}`)
				assertContains(t, f.readLine(), "session/cancel")
				assertContains(t, f.sendRequest("session/request_permission", `"toolCall": {"toolCallId": "1"},
				"options": [{"optionId": "yes", "name": "", "kind": "allow_once"}]`), "cancelled")
				return fmt.Sprintf(`"result": {"stopReason": %q}`, stop)
			}).runCall(t.Context(), agent.Call{BudgetUSD: 1})
			assertContains(t, err, expected)
			if reply.Usage.CostUSD != 2 || (reply.Result == nil) == (err == nil) {
				t.Errorf("got %+v", reply)
			}
		}
	})
}

func TestRun_KillsProgramThatIgnoresCancellation(t *testing.T) {
	runInVirtualTime(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := newFakeHost(t, func(f *fakeHost) string {
			cancel()
			<-f.execCtx.Done()
			return ""
		}).runCall(ctx, agent.Call{})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}
