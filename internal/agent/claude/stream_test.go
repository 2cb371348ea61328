package claude

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/hosttest"
	"github.com/drover/drover/internal/agent/internal/jsonl"
)

const resultEvent = `{"type":"result","subtype":"success","total_cost_usd":0.5,"structured_output":` + doneResult + "}"

// newFakeAgent returns an Agent whose program is the shell script in script.
func newFakeAgent(t *testing.T, script string) *Agent {
	t.Helper()
	path := filepath.Join(t.TempDir(), "claude")
	requireNoError(t, os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o700))
	return New([]string{path}, newGetenv("ANTHROPIC_API_KEY=made-up"))
}

func TestRun_HandlesProgramExitModes(t *testing.T) {
	for name, tc := range map[string]struct{ script, result, err string }{
		"hangs after its result": {script: "echo '" + resultEvent + "'; sleep 600", result: doneResult},
		"fails after its result": {script: "echo '" + resultEvent + "'; exit 1", result: doneResult},
		"no last line feed":      {script: "printf %s '" + resultEvent + "'", result: doneResult},
		"reaches its budget":     {script: `echo '{"type":"result","subtype":"error_max_budget_usd","is_error":true}'`, err: "budget"},
		"prints nothing":         {err: "without a result"},
		"crashes":                {script: "echo unknown option >&2; exit 2", err: "unknown option"},
		"reports an error":       {script: `echo '{"type":"result","is_error":true,"errors":["no valid output"]}'`, err: "no valid output"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newFakeAgent(t, tc.script)
			a.gracePeriod = 50 * time.Millisecond
			reply, err := a.Run(t.Context(), testCall, hosttest.New(t))
			assertError(t, err, tc.err)
			if string(reply.Result) != tc.result {
				t.Errorf("the result is %s", reply.Result)
			}
		})
	}
}

func decodeLines(t *testing.T, chunkSize int, lines ...string) (*stream, *hosttest.Host) {
	t.Helper()
	host := hosttest.New(t)
	s := &stream{host: host}
	d := &jsonl.Decoder[event]{Handle: func(e *event) { s.handleEvent(e) }, HandleText: func(text string) { jsonl.LogMessage(host, text) }}
	for chunk := range slices.Chunk([]byte(strings.Join(lines, "\r\n")+"\n"), chunkSize) {
		_, err := d.Write(chunk)
		requireNoError(t, err)
	}
	return s, host
}

func TestMeter_CountsEachMessageOnce(t *testing.T) {
	const first = `{"id":"a","model":"claude-sonnet-4-5","usage":{"input_tokens":1000,"cache_read_input_tokens":10000,"output_tokens":1}}`
	s, _ := decodeLines(t, 7,
		`{"type":"stream_event","event":{"type":"message_start","message":`+first+`}}`,
		`{"type":"assistant","message":`+first+`}`,
		`{"type":"stream_event","event":{"type":"message_delta","usage":{"output_tokens":200}}}`,
		`{"type":"assistant","message":`+first+`}`,
		`{"type":"assistant","message":{"id":"b","model":"claude-sonnet-4-5","usage":{"cache_creation_input_tokens":800}}}`,
	)
	reply, _ := s.buildReply(nil)
	if u := reply.Usage; u.InputTokens != 11800 || u.OutputTokens != 200 || math.Abs(u.CostUSD-0.012) > 1e-9 {
		t.Errorf("usage is %+v", u)
	}
}

func TestMeter_CountsOneHourCacheAndAuxiliaryRequests(t *testing.T) {
	const message = `{"type":"assistant","message":{"id":"a","model":"claude-sonnet-4-5",` +
		`"usage":{"cache_creation_input_tokens":1000,"cache_creation":{"ephemeral_1h_input_tokens":1000}}}}`
	if s, _ := decodeLines(t, 99, message); math.Abs(s.meter.total().CostUSD-0.006) > 1e-9 {
		t.Errorf("the estimate is %+v", s.meter.total())
	}
	s, _ := decodeLines(t, 99, message, `{"type":"result","total_cost_usd":1,"modelUsage":{`+
		`"a":{"cacheCreationInputTokens":1000},"b":{"inputTokens":20,"cacheReadInputTokens":300,"outputTokens":4}}}`)
	if u := s.meter.total(); u != (agent.Usage{CostUSD: 1, InputTokens: 1320, OutputTokens: 4}) {
		t.Errorf("the final usage is %+v", u)
	}
}

func TestBuildReply_ClassifiesProviderErrorsAsOutages(t *testing.T) {
	for _, tc := range []struct {
		apiError, result string
		expected         agent.OutageKind
	}{
		{"cloud_credential_error", `"api_error_status":null`, agent.Auth},
		{"account_on_hold", `"api_error_status":400`, agent.Auth},
		{"unknown", `"api_error_status":402`, agent.UsageLimit},
		{"unknown", `"api_error_status":408`, agent.Unavailable},
		{"", `"startup_failure_reason":"org_signin_ended"`, agent.Auth},
		{"", `"startup_failure_reason":"org_config_required_unavailable"`, agent.Unavailable},
		{"", `"startup_failure_reason":"managed_settings_invalid"`, agent.Auth},
		{"model_not_found", `"api_error_status":404`, ""},
	} {
		s, _ := decodeLines(t, 99, `{"type":"assistant","error":"`+tc.apiError+`"}`, `{"type":"result","is_error":true,`+tc.result+"}")
		if reply, err := s.buildReply(nil); getOutageKind(reply) != tc.expected || (err != nil) != (tc.expected == "") {
			t.Errorf("%+v gave %+v, %v", tc, reply.Outage, err)
		}
	}
}

// The files are the assistant and result events of Claude Code 2.1.358, without IDs, timings and token counts.
func TestBuildReply_ClassifiesRecordedAPIErrors(t *testing.T) {
	for name, tc := range map[string]struct {
		outage agent.OutageKind
		err    string
	}{
		"rate_limit":   {outage: agent.UsageLimit},
		"invalid_key":  {outage: agent.Auth},
		"no_credit":    {outage: agent.UsageLimit},
		"overloaded":   {outage: agent.Unavailable},
		"bad_request":  {err: "no such field"},
		"quoted_limit": {},
	} {
		s, _ := decodeLines(t, 99, readFile(t, filepath.Join("testdata", name+".jsonl")))
		reply, err := s.buildReply(nil)
		if assertError(t, err, tc.err); getOutageKind(reply) != tc.outage || reply.Result != nil {
			t.Errorf("%s: got the outage %+v and the result %s, expected the outage %q", name, reply.Outage, reply.Result, tc.outage)
		}
	}
}

func TestStream_SkipsMalformedLines(t *testing.T) {
	s, host := decodeLines(t, 32<<10,
		"a \x1b[31mwarning", "[1]", "",
		`{"type":"user","message":{"content":"`+strings.Repeat("x", 9*agent.MaxResultBytes)+`"}}`,
		`{"type":"system","message":"text","error":{"code":1}}`,
		`{"type":"assistant","message":{"content":[{"type":"text","text":"one\ntwo"},{"type":"tool_use","name":"Read","input":{"pattern":1,"file_path":"a.go"}}]}}`,
		resultEvent,
	)
	if reply, err := s.buildReply(nil); err != nil || string(reply.Result) != doneResult || reply.Usage.CostUSD != 0.5 {
		t.Errorf("reply = %+v, %v", reply, err)
	}
	if expected := "a warning\n(an event too long to read was skipped)\none two\nRead a.go\n"; host.Log() != expected {
		t.Errorf("the log is %q", host.Log())
	}
}

func TestBuildReply_RejectsOversizedResult(t *testing.T) {
	s, _ := decodeLines(t, 32<<10, `{"type":"result","structured_output":"`+strings.Repeat("x", agent.MaxResultBytes)+`"}`)
	_, err := s.buildReply(nil)
	assertError(t, err, "larger than")
}
