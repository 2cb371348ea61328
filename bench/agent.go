package main

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/drover/drover/internal/issue"
)

//go:embed agent.sh
var agentScript string

// scriptedAgent is a copy of agent.sh, in a directory that it shares with the benchmark.
type scriptedAgent struct {
	*resourceScope
	dir string
}

func (s *resourceScope) newAgent() scriptedAgent {
	a := scriptedAgent{s, s.TempDir()}
	s.writeFile(a.scriptPath(), agentScript)
	s.writeFile(a.sharedPath("calls"), "")
	return a
}

func (a scriptedAgent) sharedPath(name string) string { return filepath.Join(a.dir, name) }
func (a scriptedAgent) scriptPath() string            { return a.sharedPath("agent.sh") }

// setScript sets the script for role, or the default script if role is "any".
func (a scriptedAgent) setScript(role, script string) { a.writeFile(a.sharedPath(role), script+"\n") }

func (a scriptedAgent) setIssueScript(role string, key issue.Key, script string) {
	a.setScript(fmt.Sprint(role, "-", key), script)
}

// countCalls returns the number of agent calls so far.
func (a scriptedAgent) countCalls() int {
	return strings.Count(a.readFile(a.sharedPath("calls")), "\n")
}

func formatSleepCommand(d time.Duration) string { return fmt.Sprintf("sleep %.4f", d.Seconds()) }
