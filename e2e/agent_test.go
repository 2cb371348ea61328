package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/testenv"
)

func (fx *fixture) installAgent() {
	writeFile(fx.t, fx.sharedPath("agent.sh"), testenv.FakeAgentScript)
	fx.setConfig("agent.kind", `"command"`)
	fx.setConfig("agent.command", fmt.Sprintf("[%q]", fx.sharedPath("agent.sh")))
	fx.setConfig("sandbox.writable", fmt.Sprintf("[%q]", fx.agentDir))
}

func (fx *fixture) sharedPath(name string) string { return filepath.Join(fx.agentDir, name) }

// setAgentScript sets the shell script that the fake agent runs for role.
func (fx *fixture) setAgentScript(role, script string) {
	writeFile(fx.t, fx.sharedPath(role+".sh"), script+"\n")
}

// setAgentScriptForIssue sets the shell script that the fake agent runs for role on one issue.
func (fx *fixture) setAgentScriptForIssue(role string, key issue.Key, script string) {
	fx.setAgentScript(fmt.Sprint(role, "-", key), script)
}

// signalCheckpoint unblocks agent scripts that wait in `await checkpoint`.
func (fx *fixture) signalCheckpoint(checkpoint string) {
	writeFile(fx.t, fx.sharedPath(checkpoint), "")
}

// clearCheckpoints resets checkpoints, so that they can be signaled again.
func (fx *fixture) clearCheckpoints(checkpoints ...string) {
	for _, checkpoint := range checkpoints {
		fx.requireNoError(os.RemoveAll(fx.sharedPath(checkpoint)))
	}
}

func (fx *fixture) isCheckpointReached(checkpoint string) bool {
	_, err := os.Stat(fx.sharedPath(checkpoint))
	return err == nil
}

// waitForCheckpoint blocks until an agent script runs `reach checkpoint`.
func (fx *fixture) waitForCheckpoint(checkpoint string) {
	fx.t.Helper()
	waitUntil(fx.t, "the agent reached "+checkpoint, func() bool { return fx.isCheckpointReached(checkpoint) })
}

// agentCall is one call of the scripted agent.
type agentCall struct {
	role  string
	issue issue.Key
}

// listAllCalls lists the calls so far, in order.
func (fx *fixture) listAllCalls() (calls []agentCall) {
	log, _ := os.ReadFile(fx.sharedPath("calls")) // the first call creates it
	for line := range strings.Lines(string(log)) {
		var call agentCall
		if _, err := fmt.Sscan(line, &call.role, &call.issue); err == nil {
			calls = append(calls, call)
		}
	}
	return calls
}

// listCalls lists the issues for which a role has been called, in order.
func (fx *fixture) listCalls(role string) (issues []issue.Key) {
	for _, call := range fx.listAllCalls() {
		if call.role == role {
			issues = append(issues, call.issue)
		}
	}
	return issues
}

func (fx *fixture) assertCallCount(role string, count int) {
	fx.t.Helper()
	if actual := fx.listCalls(role); len(actual) != count {
		fx.t.Errorf("the %s was called for %v, want %d calls", role, actual, count)
	}
}

// readPrompt returns the prompt of role's nth call for issue.
func (fx *fixture) readPrompt(role string, issue, n int) string {
	fx.t.Helper()
	text, err := os.ReadFile(fx.sharedPath(fmt.Sprintf("%s-%d.%d/brief", role, issue, n)))
	if err != nil {
		fx.t.Fatal(err)
	}
	return string(text)
}
