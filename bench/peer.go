package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const noPeerMessage = "not run: give Sortie's binary with -peer"

// peerWorkflowTemplate configures Sortie to create a worktree for each issue, run one turn of the scripted agent,
// commit, and hand off the issue. Sortie pushes nothing, and its web server is disabled. Concurrent `git worktree add`
// commands can conflict, so the hook retries once to avoid Sortie's backoff.
const peerWorkflowTemplate = `---
tracker: {kind: file, active_states: [Ready], terminal_states: [Done], handoff_state: Review}
file: {path: issues.json}
server: {port: 0}
polling: {interval_ms: %d}
workspace: {root: %q}
agent: {kind: claude-code, command: %q, max_turns: 1, max_concurrent_agents: %d}
hooks:
  after_create: |
    add() { git -C '%s' worktree add --quiet --detach "$SORTIE_WORKSPACE" main; }
    add || add
  after_run: git add --all && git -c gc.auto=0 -c user.name=peer -c user.email=peer@example.invalid commit --quiet --message Work
---
{{ .issue.title }}
`

type peerIssue struct {
	ID         string `json:"id"`
	Identifier string `json:"identifier"`
	Title      string `json:"title"`
	State      string `json:"state"`
}

// runPeer runs Sortie with the fixture's repository and agent, and returns the time from its start to the last issue's
// handoff.
func (w *fixture) runPeer(issues, slots int, poll time.Duration) time.Duration {
	var board []peerIssue
	for n := range issues {
		board = append(board, peerIssue{strconv.Itoa(n + 1), strconv.Itoa(n + 1), "Add a constant", "Ready"})
	}
	data, err := json.Marshal(board)
	w.requireNoError(err)
	// Use a separate clone, without drover's branches or earlier worktrees.
	dir := w.TempDir()
	clone := filepath.Join(dir, "clone.git")
	w.testForge.RunGit("clone", "--quiet", "--bare", "--single-branch", w.testForge.RunGit("remote", "get-url", "origin"), clone)
	w.writeFile(filepath.Join(dir, "issues.json"), string(data))
	w.writeFile(filepath.Join(dir, "WORKFLOW.md"), fmt.Sprintf(peerWorkflowTemplate, poll.Milliseconds(), filepath.Join(dir, "work"), w.agent.scriptPath(), slots, clone))

	cmd := exec.Command(w.peerPath, "--log-format", "json", "WORKFLOW.md")
	cmd.Dir, cmd.Env = dir, w.newMinimalEnv()
	before := w.agent.countCalls()
	p := w.startProcess(cmd)
	p.waitUntil("the last call", func() bool { return w.agent.countCalls()-before >= issues })
	var ends []time.Time
	p.waitUntil("the last hand-off", func() bool {
		ends = parseHandoffTimes(p)
		return len(ends) >= issues
	})
	p.stop()
	if calls := w.agent.countCalls() - before; calls != issues {
		p.fail(fmt.Sprintf("made %d calls for %d issues", calls, issues))
	}
	return ends[issues-1].Sub(p.startedAt)
}

// parseHandoffTimes returns each issue's completion time from Sortie's log. A warning fails the benchmark, because the
// times would not be comparable.
func parseHandoffTimes(p *process) (times []time.Time) {
	for line := range strings.Lines(p.readOutput()) {
		var entry struct {
			Time       time.Time
			Level, Msg string
		}
		switch {
		case json.Unmarshal([]byte(line), &entry) != nil: // the line is incomplete
		case entry.Level == "WARN" || entry.Level == "ERROR":
			p.fail("warned: " + line)
		case strings.HasPrefix(entry.Msg, "handoff transition succeeded"):
			times = append(times, entry.Time)
		}
	}
	return times
}
