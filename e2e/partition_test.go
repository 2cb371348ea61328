package e2e

import (
	"os/exec"
	"strings"
)

const (
	threePartProposalScript = `result '{"status": "done", "summary": "Three slices.", "parts": [{"slice": "cart API", "benefit": "ships alone"},
{"slice": "cart page", "depends_on": [1]}, {"slice": "export", "depends_on": [1]}]}'`
	oversizeDiscoveryScript = `result '{"status": "blocked", "discovery": {"kind": "oversize", "question": "Three features in one?"}}'`
)

// runDefine runs `drover define` with answers on stdin, asserts the exit status, and returns the combined output.
func (m *machine) runDefine(status int, answers string, args ...string) string {
	m.t.Helper()
	cmd := exec.CommandContext(m.t.Context(), binaryPath, append([]string{"define"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stdin = m.workDir, m.env, strings.NewReader(answers)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		m.t.Fatalf("define: %v, want the status %d\n%s", err, status, out)
	}
	return string(out)
}
