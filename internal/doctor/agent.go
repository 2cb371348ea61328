package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/egress"
	"github.com/drover/drover/internal/logexcerpt"
	"github.com/drover/drover/internal/sandbox"
	"github.com/drover/drover/internal/textutil"
)

// agentStartTimeout is the timeout of probeAgent.
const agentStartTimeout = time.Minute

func (d *Doctor) diagnoseAgent(ctx context.Context) (string, error) {
	logins, err := d.Agents.CheckSetup()
	if err != nil {
		return "", err
	}
	summary := d.AgentSummary
	if len(logins) > 0 {
		summary += "; calls use " + strings.Join(logins, " and ")
	}
	if len(d.MCPServers) > 0 {
		summary += "; the MCP servers are " + strings.Join(d.MCPServers, ", ")
	}
	if _, sandboxErr := d.LocalRunner.Sandbox.Probe(ctx); sandboxErr != nil {
		return summary + "; not started, because the sandbox is unavailable", nil
	}
	tried := map[agent.Prober]bool{}
	for _, c := range d.Agents.ListBindings() {
		trier, ok := c.Agent.(agent.Prober)
		if !ok || tried[trier] {
			continue
		}
		tried[trier] = true
		var name string
		output, err := trier.ProbeVersion(func(program agent.Program) (string, error) {
			name = program.Argv[0]
			return d.probeAgent(ctx, program)
		})
		if err != nil {
			return "", err
		}
		if name != "" {
			summary += fmt.Sprintf("\n%s starts: %s", name, textutil.TruncateLine(d.Secrets.Redact(output), 160))
		}
	}
	return summary, nil
}

// probeAgent runs program in the same sandbox as a call, which detects a broken installation or a runtime that the
// sandbox hides.
func (d *Doctor) probeAgent(ctx context.Context, program agent.Program) (string, error) {
	dir, err := os.MkdirTemp(d.TempDir, "doctor-")
	if err != nil {
		return "", err
	}
	defer func() { _ = sandbox.RemoveAll(dir) }()
	ctx, cancel := context.WithTimeout(ctx, agentStartTimeout)
	defer cancel()
	policy := d.LocalRunner.Network
	proxy := egress.NewProxy(egress.Options{Rules: append(egress.ParseRules(program.Hosts...), policy.Hosts...), Upstream: policy.Upstream, OnRefusal: func(string) {}})
	defer proxy.Close()
	var stdout, stderr logexcerpt.Log
	err = d.LocalRunner.Sandbox.Run(ctx, sandbox.Command{
		Argv: program.Argv, Env: program.Env, ReadPaths: program.ReadPaths, Dir: dir, Home: dir, Stdout: &stdout, Stderr: &stderr,
		Network: &sandbox.Network{Gateway: proxy, Ports: slices.Concat(program.Ports, policy.Ports)},
	})
	if err != nil {
		err = fmt.Errorf("`%s` fails (%w): reinstall the program or correct agent.command; if the command works in your shell, the program needs files that the sandbox hides\n%s",
			strings.Join(program.Argv, " "), err, textutil.TruncateMiddle(d.Secrets.Redact(stderr.String()), 1500))
	}
	return strings.TrimSpace(stdout.String()), err
}
