package acp

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/pricing"
)

const (
	doneResult      = `{"status": "done"}`
	endTurnResponse = `"result": {"stopReason": "end_turn"}`
	resultSchema    = `{"type": "object", "required": ["status"], "properties": {"status": {"enum": ["done", "blocked"]}}}`
)

// fakeHost is a Host whose program is an in-process script. It encodes protocol messages manually, so that the SDK
// is not tested against itself.
type fakeHost struct {
	dir, home string
	// handlers maps a method to a function that returns the response's JSON members, or "" to exit.
	handlers map[string]func() string
	// serveConnection is the program's server on loopback.
	serveConnection func(conn net.Conn, port int)

	program  agent.Program
	execCtx  context.Context
	input    *bufio.Scanner
	received []string // the lines that the program has read

	mu           sync.Mutex
	logLines     []string
	details      string
	usageReports []agent.Usage
}

// newFakeHost returns a fakeHost that handles each prompt with the next function in turns.
func newFakeHost(t *testing.T, turns ...func(*fakeHost) string) *fakeHost {
	f := &fakeHost{dir: t.TempDir(), home: t.TempDir()}
	f.handlers = map[string]func() string{
		"initialize":  newStaticHandler(`"result": {"protocolVersion": 1}`),
		"session/new": newStaticHandler(`"result": {"sessionId": "s"}`),
		"session/prompt": func() string {
			if len(turns) == 0 {
				t.Error("the agent was prompted once too often")
				return ""
			}
			turn := turns[0]
			turns = turns[1:]
			return turn(f)
		},
	}
	return f
}

func newStaticHandler(response string) func() string { return func() string { return response } }

func newTextTurn(text string) func(*fakeHost) string {
	return func(f *fakeHost) string { f.sendText(text); return endTurnResponse }
}

func (f *fakeHost) Dir() string { return f.dir }
func (f *fakeHost) DialLoopback(_ context.Context, port int) (net.Conn, error) {
	client, server := net.Pipe()
	go func() {
		defer server.Close()
		f.serveConnection(server, port)
	}()
	return client, nil
}

func (f *fakeHost) WorkingDir() string { return f.Dir() }
func (f *fakeHost) Home() string       { return f.home }

func (f *fakeHost) LogLine(line string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.logLines = append(f.logLines, line)
}

func (f *fakeHost) LogDetail(text string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.details += text
}

func (f *fakeHost) ReportUsage(u agent.Usage) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.usageReports = append(f.usageReports, u)
}

func (f *fakeHost) Exec(ctx context.Context, p agent.Program) error {
	f.program, f.execCtx, f.input = p, ctx, bufio.NewScanner(p.Stdin)
	for f.readLine() != "" {
		var request struct {
			ID     json.RawMessage
			Method string
		}
		if json.Unmarshal(f.input.Bytes(), &request) != nil || request.ID == nil {
			continue
		}
		response := `"result": {}`
		if handler := f.handlers[request.Method]; handler != nil {
			response = handler()
		}
		if response == "" {
			break
		}
		f.sendMessage(`"id": %s, %s`, request.ID, response)
	}
	return ctx.Err()
}

func (f *fakeHost) readLine() string {
	if !f.input.Scan() {
		return ""
	}
	f.received = append(f.received, f.input.Text())
	return f.input.Text()
}

func (f *fakeHost) printLine(line string) { _, _ = io.WriteString(f.program.Stdout, line+"\r\n") }

func (f *fakeHost) sendMessage(members string, args ...any) {
	f.printLine(`{"jsonrpc": "2.0", ` + strings.ReplaceAll(fmt.Sprintf(members, args...), "\n", "") + "}")
}

func (f *fakeHost) sendUpdate(kind, members string) {
	f.sendMessage(`"method": "session/update", "params": {"sessionId": "s", "update": {"sessionUpdate": %q, %s}}`, kind, members)
}

func (f *fakeHost) sendText(text string) {
	quoted, _ := json.Marshal(text)
	f.sendUpdate("agent_message_chunk", `"content": {"type": "text", "text": `+string(quoted)+"}")
}

// sendRequest sends a request to the client and returns the response.
func (f *fakeHost) sendRequest(method, params string) string {
	f.sendMessage(`"id": "q", "method": %q, "params": {"sessionId": "s", %s}`, method, params)
	return f.readLine()
}

// runCall runs call with prices of $1 per 1,000 input tokens and $10 per 1,000 output tokens.
func (f *fakeHost) runCall(ctx context.Context, call agent.Call) (agent.Reply, error) {
	return f.runCallWithAgent(ctx, New([]string{"sh"}, nil), call)
}

func (f *fakeHost) runCallWithAgent(ctx context.Context, a *Agent, call agent.Call) (agent.Reply, error) {
	call.Schema, call.Prices = json.RawMessage(resultSchema), pricing.Table{"small": {Input: 1000, Output: 10000}}
	return a.Run(ctx, call, f)
}

// runInVirtualTime runs test under synctest, so that no grace period ends while a goroutine can run.
func runInVirtualTime(t *testing.T, test func(*testing.T)) {
	synctest.Test(t, func(t *testing.T) {
		defer time.Sleep(time.Minute) // the connection closes after the call has returned
		test(t)
	})
}

func assertContains(t *testing.T, actual any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if text := fmt.Sprint(actual); !strings.Contains(text, part) {
			t.Errorf("%.2000s\nlacks %q", text, part)
		}
	}
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
}

func readFile(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}
