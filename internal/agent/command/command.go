// Package command runs any program as an agent: the brief goes to its standard
// input, and it writes its result to a file.
package command

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/execpath"
	"github.com/drover/drover/internal/agent/internal/jsonl"
)

// The names of a call's files in its home directory.
const (
	schemaFile = "drover-schema.json"
	resultFile = "drover-result.json"
	mcpFile    = "drover-mcp.json"
)

const resultPollInterval = 500 * time.Millisecond

// Agent runs one command line.
type Agent struct {
	argv []string
}

// New returns an Agent for argv, whose first element is absolute or on PATH.
func New(argv []string) *Agent {
	return &Agent{argv: slices.Clone(argv)}
}

// CheckSetup locates the program. The program manages its own login, if any.
func (a *Agent) CheckSetup(string) (string, error) {
	_, err := a.findProgram()
	return "", err
}

// Run executes one call.
func (a *Agent) Run(ctx context.Context, call agent.Call, host agent.Host) (agent.Reply, error) {
	program, err := a.findProgram()
	if err != nil {
		return agent.Reply{}, err
	}
	home, err := os.OpenRoot(host.Home())
	if err != nil {
		return agent.Reply{}, err
	}
	defer home.Close()
	if err := home.WriteFile(schemaFile, call.Schema, 0o600); err != nil {
		return agent.Reply{}, err
	}
	program.Stdin = strings.NewReader(call.Prompt)
	program.Env = []string{
		"DROVER_ROLE=" + call.Role,
		"DROVER_ISSUE=" + call.Issue.String(),
		"DROVER_SCHEMA=" + filepath.Join(host.Home(), schemaFile),
		"DROVER_RESULT=" + filepath.Join(host.Home(), resultFile),
	}
	if len(call.MCPServers) > 0 {
		if err := home.WriteFile(mcpFile, call.MCPServers.Encode(), 0o600); err != nil {
			return agent.Reply{}, err
		}
		program.Env = append(program.Env, "DROVER_MCP_CONFIG="+filepath.Join(host.Home(), mcpFile))
	}
	if call.Model != "" {
		program.Env = append(program.Env, "DROVER_MODEL="+call.Model)
	}

	wasKilled, execErr := execUntilFinalResult(ctx, host, program, home)
	reply, isFinal, err := readResult(home)
	host.ReportUsage(reply.Usage)
	if execErr == nil || reply.Outage != nil || wasKilled && isFinal {
		return reply, err
	}
	if info, statErr := home.Stat(resultFile); wasKilled && reply.Result != nil && statErr == nil {
		reply.ResultWrittenAt = info.ModTime()
		return reply, execErr
	}
	return agent.Reply{Usage: reply.Usage}, execErr
}

// execUntilFinalResult runs program and kills it jsonl.GracePeriod after it writes a final result. wasKilled is true
// in that case, and if ctx was canceled first.
func execUntilFinalResult(ctx context.Context, host agent.Host, program agent.Program, home *os.Root) (wasKilled bool, err error) {
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	var finalSince time.Time
	stopPolling := jsonl.Poll(ctx, resultPollInterval, func() {
		switch _, isFinal, _ := readResult(home); { // a half-written file is not final
		case !isFinal:
			finalSince = time.Time{}
		case finalSince.IsZero():
			finalSince = time.Now()
		case time.Since(finalSince) >= jsonl.GracePeriod:
			kill()
		}
	})
	defer stopPolling()
	err = host.Exec(ctx, program)
	return ctx.Err() != nil, err
}

func (a *Agent) findProgram() (agent.Program, error) {
	if len(a.argv) == 0 {
		return agent.Program{}, errors.New(`agent kind "command" has no program: set agent.command, such as ["python3", "agent.py"]`)
	}
	return execpath.Find(a.argv)
}
