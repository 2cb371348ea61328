package mcpconfig

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drover/drover/internal/agent"
)

// recorder is an Agent and a Host that records the call and the program.
type recorder struct {
	agent.Host
	call    agent.Call
	program agent.Program
}

func (*recorder) CheckSetup(string) (string, error) { return "", nil }
func (*recorder) WorkingDir() string                { return "/work" }
func (*recorder) Home() string                      { return "/home" }
func (*recorder) LogLine(string)                    {}

func (r *recorder) Run(ctx context.Context, call agent.Call, host agent.Host) (agent.Reply, error) {
	r.call = call
	return agent.Reply{}, host.Exec(ctx, agent.Program{Ports: []int{80}})
}

func (r *recorder) Exec(_ context.Context, program agent.Program) error {
	r.program = program
	return nil
}

func wrapRecorder(t *testing.T, config string) (*Agent, *recorder) {
	t.Helper()
	file, r := filepath.Join(t.TempDir(), "mcp.json"), &recorder{}
	if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	return Wrap(r, file, map[string]string{"DOCS_TOKEN": "from-env"}), r
}

func TestRun_ExpandsServersAndGrantsAccess(t *testing.T) {
	a, r := wrapRecorder(t, "\ufeff"+`{"mcpServers": { // a comment`+"\r\n"+`
		"local": {"command": "./server", "args": ["${CLAUDE_PROJECT_DIR}/a", "${UNSET:-b}", "$literal"], "env": {"API_KEY": "literal-key"}},
		"remote": {"url": "https://docs.example/mcp", "headers": {"Authorization": "Bearer ${DOCS_TOKEN}"}},
		"loopback": {"type": "SSE", "url": "http://localhost:8080/sse"},
		"off": {"disabled": true},
	}}`)

	if _, err := a.Run(t.Context(), agent.Call{ReadOnly: true}, r); err != nil {
		t.Fatal(err)
	}

	if diff := cmp.Diff(agent.MCPServers{
		"local":    {Type: "stdio", Command: "./server", Args: []string{"/work/a", "b", "$literal"}, Env: map[string]string{"API_KEY": "literal-key"}},
		"remote":   {Type: "http", URL: "https://docs.example/mcp", Headers: map[string]string{"Authorization": "Bearer from-env"}},
		"loopback": {Type: "sse", URL: "http://localhost:8080/sse"},
	}, r.call.MCPServers); diff != "" {
		t.Error(diff)
	}
	if !slices.Equal(r.program.Hosts, []string{"docs.example"}) || !slices.Equal(r.program.Ports, []int{80, 8080}) || !slices.Equal(a.ListSecrets(), []string{"literal-key"}) {
		t.Errorf("got %+v and the secrets %q, expected the servers' addresses and the literal key", r.program, a.ListSecrets())
	}
	if _, err := a.Run(t.Context(), agent.Call{ReadOnly: true, Unconfined: true}, r); err != nil || r.call.MCPServers != nil {
		t.Errorf("got the servers %v and the error %v for an unconfined read-only call, expected neither", r.call.MCPServers, err)
	}
}

func TestCheckSetup_NamesInvalidServer(t *testing.T) {
	for servers, expected := range map[string]string{
		`{`:                                    "the JSON is invalid",
		`null`:                                 `"mcpServers" is missing`,
		`{"a b": {"command": "sh"}}`:           "only letters",
		`{"a": {}}`:                            `"command" is missing`,
		`{"a": {"command": ["sh"]}}`:           `the server "a" is invalid`,
		`{"a": {"type": "ws"}}`:                `"type" is "ws"`,
		`{"a": {"url": "docs"}}`:               "not an http or https URL",
		`{"a": {"command": "absent-program"}}`: `"absent-program" is not on PATH`,
		`{"a": {"command": "./a", "args": ["${GH_TOKEN}"]}}`: "GH_TOKEN is unset or not in agent.env",
	} {
		a, _ := wrapRecorder(t, `{"mcpServers": `+servers+"}")
		if _, err := a.CheckSetup(""); err == nil || !strings.Contains(err.Error(), expected) || !strings.HasPrefix(err.Error(), "agent.mcp_config: ") {
			t.Errorf("%s: got the error %v, expected %q", servers, err, expected)
		}
	}
}
