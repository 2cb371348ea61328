package acp

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/hosttest"
)

func TestRun_NPMScriptReadsDependenciesAndIsKilledAfterTurn(t *testing.T) {
	t.Parallel()
	modules := filepath.Join(t.TempDir(), "node_modules")
	writeFile(t, filepath.Join(modules, "tool", "main.sh"), `. "$(dirname "$0")/../library/index.sh"`)
	writeFile(t, filepath.Join(modules, "library", "index.sh"), `
		read -r _; echo '{"jsonrpc": "2.0", "id": 1, "result": {"protocolVersion": 1}}'
		read -r _; echo '{"jsonrpc": "2.0", "id": 2, "result": {"sessionId": "s"}}'
		read -r _; printf '%s' '{"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": "s", "update": '
		printf '%s\n' '{"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": "{\"status\": \"done\"}"}}}}'
		echo '{"jsonrpc": "2.0", "id": 3, `+endTurnResponse+`}'
		sleep 600`)

	reply, err := New([]string{"sh", filepath.Join(modules, "tool", "main.sh")}, nil).Run(t.Context(), agent.Call{Schema: json.RawMessage(resultSchema)}, hosttest.New(t))
	if err != nil || string(reply.Result) != doneResult {
		t.Errorf("got %s, %v", reply.Result, err)
	}
}

func TestRun_ReportsNonACPProgram(t *testing.T) {
	t.Parallel()
	for script, expected := range map[string]string{"echo 'unknown flag' >&2; exit 2": "unknown flag", "echo Usage": "ACP mode"} {
		_, err := New([]string{"sh", "-c", script}, nil).Run(t.Context(), agent.Call{Schema: json.RawMessage(resultSchema)}, hosttest.New(t))
		assertContains(t, err, expected)
	}
	_, err := New([]string{"/nowhere/gemini"}, nil).CheckSetup("")
	assertContains(t, err, "agent.command")
}

func TestNew_DetectsKnownProgramsBehindLaunchers(t *testing.T) {
	for _, argv := range [][]string{{"gemini", "--acp"}, {"node", "/x/bundle/gemini.js"}, {"npx", "-y", "@google/gemini-cli@0.72.0"}} {
		if _, ok := New(argv, nil).profile.(*gemini); !ok {
			t.Errorf("%q was not recognized", argv)
		}
	}
	if p := New([]string{"goose", "--model", "gemini"}, nil).profile; p != (genericProfile{}) {
		t.Errorf("another program was detected as %T", p)
	}
}
