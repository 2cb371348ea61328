package modelproxy

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/proxytest"
	"github.com/drover/drover/internal/pricing"
	"github.com/drover/drover/internal/testenv"
)

const (
	realKey     = "made-up-real-key"
	requestBody = `{"model":"priced"}`
	usageReply  = `{"usage":{"input_tokens":1,"output_tokens":1}}` // $11
)

// prices are in dollars a token: 1 for input, 10 for output, 0.1 for a cache read and 1.5 for a cache write.
var prices = pricing.Table{"priced": {Input: 1e6, Output: 10e6, CacheWrite: 1.5e6}}

type recordingHost struct {
	agent.Host
	usage agent.Usage
}

func (h *recordingHost) LogDetail(string)              {}
func (h *recordingHost) LogLine(string)                {}
func (h *recordingHost) ReportUsage(usage agent.Usage) { h.usage = usage }

func startUpstream(t *testing.T, handler http.HandlerFunc) *Upstream {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return &Upstream{BaseURL: server.URL + "/base", GetKey: StaticKey(realKey), Getenv: func(string) string { return "" }}
}

// runClient makes a call without a budget, in which client is the agent. It returns the reported usage.
func runClient(t *testing.T, upstream *Upstream, client func(Access)) agent.Usage {
	t.Helper()
	host := &recordingHost{}
	reply, err := Run(t.Context(), agent.Call{Prices: prices}, host, upstream, func(_ context.Context, _ agent.Host, access *Access) (agent.Reply, error) {
		client(*access)
		return agent.Reply{}, nil
	})
	if err != nil || reply.Outage != nil || reply.Usage != host.usage {
		t.Fatalf("Run = %+v, %v, and the host has %+v", reply, err, host.usage)
	}
	return reply.Usage
}

// newRequest takes a route such as "POST /v1/messages".
func newRequest(t *testing.T, access Access, route, body string) *http.Request {
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(t.Context(), method, access.BaseURL+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+access.Token)
	return request
}

// sendRequest returns the status 0 if there is no response.
func sendRequest(request *http.Request) (status int, text string) {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body) // some tests abort the stream
	return response.StatusCode, fmt.Sprint(response.Header, string(body))
}

func TestRun_ForwardsOnlyModelRequests(t *testing.T) {
	var requestCount atomic.Int64
	runClient(t, startUpstream(t, func(http.ResponseWriter, *http.Request) { requestCount.Add(1) }), func(access Access) {
		for _, tc := range []struct {
			route, body string
			expected    int
		}{
			{"POST /v1/messages?beta=true", `{"tools":[{"name":"web_search"},{"type":"function","name":"mcp"}],"mcp_servers":[]}`, 200},
			{"POST /v1/messages/count_tokens", "", 200},
			{"POST /responses", `{"background":false}`, 200},
			{"POST /responses/compact", "", 200},
			{"POST /chat/completions", "", 200},
			{"POST /v1beta/models/gemini-2.5-pro:streamGenerateContent?alt=sse", "", 200},
			{"POST /v1internal:loadCodeAssist", "", 200},
			{"POST /v1internal:setCodeAssistGlobalUserSetting", "", 404},
			{"POST /v1internal:generateContent", `{"request":{"tools":[{"googleSearch":{}}]}}`, 400},
			{"GET /models", "", 200},
			{"GET /v1/messages", "", 404},
			{"POST /v1/messages/batches", "", 404},
			{"POST /v1/files", "", 404},
			{"POST /api/oauth/claude_cli/create_api_key", "", 404},
			{"POST /v1/messages/../files", "", 404},
			{"POST /../v1/messages", "", 404},
			{"POST /v1beta/models/..%2Ffiles:generateContent", "", 404},
			{"POST /v1/messages", "not JSON", 400},
			{"POST /v1/messages", `{"tools":[{"type":"web_fetch_20250910"}]}`, 400},
			{"POST /v1/messages", `{"mcp_servers":[{}]}`, 400},
			{"POST /responses", `{"input":[{"type":"additional_tools","tools":[{"type":"web_search"}]}]}`, 400},
			{"POST /responses", `{"background":true}`, 400},
			{"POST /responses", `{"tools":[{"type":"mcp"}]}`, 400},
			{"POST /v1beta/models/m:generateContent", `{"tools":{"urlContext":{}}}`, 400},
		} {
			actual, _ := sendRequest(newRequest(t, access, tc.route, cmp.Or(tc.body, requestBody)))
			if isForwarded := requestCount.Swap(0) > 0; actual != tc.expected || isForwarded != (tc.expected == 200) {
				t.Errorf("%s %s: expected %d, actual %d, forwarded: %t", tc.route, tc.body, tc.expected, actual, isForwarded)
			}
		}
	})
}

func TestRun_ReplacesTokenWithCurrentCredentials(t *testing.T) {
	received := make(chan string, 1)
	upstream := startUpstream(t, func(_ http.ResponseWriter, r *http.Request) {
		received <- fmt.Sprint(r.URL, r.Header["Authorization"], r.Header["X-Api-Key"], r.Header["X-Team"])
	})
	var keyCount atomic.Int64
	upstream.GetKey = func(context.Context) (string, error) { return fmt.Sprint("key", keyCount.Add(1)), nil }
	upstream.Header, upstream.Query = map[string]string{"x-team": "a"}, map[string]string{"version": "1"}
	runClient(t, upstream, func(access Access) {
		bearer, apiKey := newRequest(t, access, "POST /v1/messages?version=2", "{}"), newRequest(t, access, "POST /v1/messages?beta=true", "{}")
		apiKey.Header = http.Header{"X-Api-Key": {access.Token}, "Authorization": {"Bearer other"}, "X-Team": {"b"}}
		for i, expected := range []string{"/base/v1/messages?version=1 [Bearer key1] [] [a]", "/base/v1/messages?beta=true&version=1 [] [key2] [a]"} {
			if status, text := sendRequest([]*http.Request{bearer, apiKey}[i]); status != http.StatusOK {
				t.Fatal(status, text)
			}
			if actual := <-received; actual != expected {
				t.Errorf("expected %q, actual %q", expected, actual)
			}
		}
	})
}

func TestRun_RefusesTokenOfEndedCall(t *testing.T) {
	upstream := startUpstream(t, func(http.ResponseWriter, *http.Request) { t.Error("the request was forwarded") })
	var first Access
	runClient(t, upstream, func(access Access) { first = access })
	if actual, _ := sendRequest(newRequest(t, first, "POST /v1/messages", "{}")); actual != 0 {
		t.Errorf("expected no response after the call, actual %d", actual)
	}
	runClient(t, upstream, func(second Access) {
		for _, token := range []string{first.Token, ""} {
			if actual, _ := sendRequest(newRequest(t, Access{second.BaseURL, token}, "POST /v1/messages", "{}")); actual != http.StatusUnauthorized {
				t.Errorf("token %q: expected 401, actual %d", token, actual)
			}
		}
	})
}

func TestRun_CountsReplies(t *testing.T) {
	const messageStart = `data: {"type":"message_start","message":{"usage":{"input_tokens":10,"output_tokens":1}}}` + "\n\n"
	text := strings.Repeat("x", 400)
	for name, tc := range map[string]struct {
		route, reply string
		isAborted    bool
		expectedUSD  float64
	}{
		"Messages stream": {reply: "event: message_start\r\n" + `data: {"type":"message_start","message":{"usage":{"input_tokens":10,"cache_read_input_tokens":100,` +
			`"cache_creation_input_tokens":6,"cache_creation":{"ephemeral_1h_input_tokens":2},"output_tokens":1}}}` + "\r\n\r\n" +
			`data: {"type":"message_delta","usage":{"cache_creation_input_tokens":6,"output_tokens":5}}` + "\r\n\r\n", expectedUSD: 10 + 10 + 4*1.5 + 2*2 + 50},
		"Messages JSON": {reply: "\n{\n\"usage\": {\"input_tokens\": 10,\n\"output_tokens\": 5}}\n", expectedUSD: 60},
		"Responses": {reply: `data: {"response":{"usage":null}}` + "\n\n" + `data: {"delta":"` + text + `"}` + "\n\n" +
			`data: {"response":{"model":"alias","usage":{"input_tokens":110,"input_tokens_details":{"cached_tokens":100},"output_tokens":5}}}`, expectedUSD: 70},
		"Chat Completions": {reply: `data: {"usage":{"prompt_tokens":110,"prompt_tokens_details":{"cached_tokens":100},"completion_tokens":5}}` + "\n\ndata: [DONE]\n\n", expectedUSD: 70},
		"Gemini": {route: "POST /v1beta/models/priced:streamGenerateContent", expectedUSD: 70, reply: `[{"usageMetadata":{"promptTokenCount":110,"candidatesTokenCount":1}},` +
			`{"usageMetadata":{"promptTokenCount":110,"cachedContentTokenCount":100,"candidatesTokenCount":2,"thoughtsTokenCount":3}}]`},
		"Code Assist":               {route: "POST /v1internal:streamGenerateContent", reply: `data: {"response":{"usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5}}}`, expectedUSD: 60},
		"usage in the model's text": {reply: messageStart + `data: {"delta":{"text":"\n\ndata: {\"usage\":{\"input_tokens\":99}}"},"usage":{"output_tokens":2}}` + "\n\n", expectedUSD: 30},
		"aborted Messages":          {reply: messageStart + `data: {"delta":{"type":"text_delta","text":"` + text + `"}}` + "\n\n", isAborted: true, expectedUSD: 1010},
		"aborted Responses":         {reply: `data: {"delta":"` + text + `"}` + "\n\n", isAborted: true, expectedUSD: float64(len(requestBody)/4) + 1000},
		"failure without output":    {reply: `data: {"type":"response.failed","response":{"usage":null}}` + "\n\n"},
		"token count":               {route: "POST /v1/messages/count_tokens", reply: usageReply},
	} {
		for _, isCompressed := range []bool{false, true} {
			upstream := startUpstream(t, func(w http.ResponseWriter, _ *http.Request) {
				if isCompressed {
					w.Header().Set("Content-Encoding", "gzip")
					compressor := gzip.NewWriter(w)
					fmt.Fprint(compressor, tc.reply)
					compressor.Close()
				} else {
					fmt.Fprint(w, tc.reply)
				}
				if w.(http.Flusher).Flush(); tc.isAborted {
					panic(http.ErrAbortHandler)
				}
			})
			actual := runClient(t, upstream, func(access Access) {
				if _, text := sendRequest(newRequest(t, access, cmp.Or(tc.route, "POST /v1/messages"), requestBody)); !strings.HasSuffix(text, tc.reply) {
					t.Errorf("%s: the client received %q", name, text)
				}
			})
			if math.Abs(actual.CostUSD-tc.expectedUSD) > 1e-9 {
				t.Errorf("%s (compressed: %t): expected $%g, actual %+v", name, isCompressed, tc.expectedUSD, actual)
			}
		}
	}
}

func TestRun_StreamsWithoutBufferingAndCountsDisconnectedClient(t *testing.T) {
	const expected = `data: {"delta":"12345678"}` + "\n"
	upstream := startUpstream(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, expected)
		w.(http.Flusher).Flush()
		<-r.Context().Done() // the reply ends only after the client has read its first line
	})
	usage := runClient(t, upstream, func(access Access) {
		response, err := http.DefaultClient.Do(newRequest(t, access, "POST /responses", requestBody))
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if actual, err := bufio.NewReader(response.Body).ReadString('\n'); actual != expected {
			t.Errorf("expected %q, actual %q, %v", expected, actual, err)
		}
	})
	if usage.OutputTokens != 2 || usage.InputTokens == 0 {
		t.Errorf("the usage is %+v", usage)
	}
}

func TestRun_FiltersFailures(t *testing.T) {
	redirectTarget := startUpstream(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	for status, expected := range map[int]int{429: 429, 401: 401, 307: 502} {
		upstream := startUpstream(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", redirectTarget.BaseURL)
			w.Header().Set("X-Echo", r.Header.Get("Authorization"))
			http.Error(w, "refused "+r.Header.Get("Authorization")+r.Header.Get("X-Token"), status)
		})
		upstream.Header = map[string]string{"X-Token": "made-up-header"}
		usage := runClient(t, upstream, func(access Access) {
			if actual, text := sendRequest(newRequest(t, access, "POST /v1/messages", requestBody)); actual != expected || strings.Contains(text, "made-up") {
				t.Errorf("expected %d and no credential, actual %d %s", expected, actual, text)
			}
		})
		if usage != (agent.Usage{}) {
			t.Errorf("status %d cost %+v", status, usage)
		}
	}
}

func TestRun_StopsParallelClientsAtBudget(t *testing.T) {
	var requestCount atomic.Int64
	upstream := startUpstream(t, func(w http.ResponseWriter, _ *http.Request) {
		requestCount.Add(1)
		fmt.Fprint(w, usageReply)
	})
	call := agent.Call{Prices: prices, BudgetUSD: 11}
	reply, err := Run(t.Context(), call, &recordingHost{}, upstream, func(ctx context.Context, host agent.Host, access *Access) (agent.Reply, error) {
		var clients sync.WaitGroup
		for range 30 {
			request := newRequest(t, *access, "POST /v1/messages", requestBody)
			clients.Go(func() { sendRequest(request) })
		}
		clients.Wait()
		host.ReportUsage(agent.Usage{CostUSD: 0.01})
		<-ctx.Done() // the program ignores the refusals
		return agent.Reply{Outage: &agent.Outage{Kind: agent.UsageLimit}}, errors.New("killed")
	})
	count := requestCount.Load()
	if err == nil || !strings.Contains(err.Error(), "budget") || reply.Outage != nil || count > maxConcurrentRequests || reply.Usage.CostUSD != float64(11*count) {
		t.Errorf("after %d requests, Run = %+v, %v", count, reply, err)
	}
}

func TestRun_ReportsHigherOfProgramAndProxyCost(t *testing.T) {
	upstream := startUpstream(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, usageReply) })
	for programUSD, expected := range map[float64]float64{0: 11, 11: 11, 12: 12} {
		reply, err := Run(t.Context(), agent.Call{Prices: prices}, &recordingHost{}, upstream, func(_ context.Context, _ agent.Host, access *Access) (agent.Reply, error) {
			sendRequest(newRequest(t, *access, "POST /v1/messages", requestBody))
			return agent.Reply{Usage: agent.Usage{CostUSD: programUSD}, Unmetered: true}, nil
		})
		if err != nil || reply.Usage.CostUSD != expected || reply.Unmetered {
			t.Errorf("expected $%g, actual %+v, %v", expected, reply, err)
		}
	}
}

func TestRun_UsesConfiguredProxyAndCertificateAuthority(t *testing.T) {
	if !testenv.RunInLoopbackNamespace(t) {
		return
	}
	env := map[string]string{}
	for _, entry := range proxytest.Serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}), "models.example") {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	upstream := &Upstream{BaseURL: "https://models.example", GetKey: StaticKey(realKey), Getenv: func(name string) string { return env[name] }}
	for _, expected := range []int{http.StatusOK, http.StatusBadGateway} {
		runClient(t, upstream, func(access Access) {
			if actual, text := sendRequest(newRequest(t, access, "POST /v1/messages", "{}")); actual != expected {
				t.Errorf("expected %d, actual %d %s", expected, actual, text)
			}
		})
		delete(env, "NODE_EXTRA_CA_CERTS")
	}
}
