// Package mcpconfig adds the MCP servers of the file that agent.mcp_config names to the calls of any agent.
package mcpconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os/exec"
	"slices"
	"strings"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/endpoint"
	"github.com/drover/drover/internal/agent/internal/environ"
	"github.com/drover/drover/internal/agent/internal/execpath"
)

// Agent is an agent.Agent whose calls get MCP servers.
type Agent struct {
	next      agent.Agent
	file      string
	variables map[string]string
	servers   agent.MCPServers // not expanded
	readErr   error
}

// Wrap returns next with the servers in file. variables holds the values that file may refer to, which are those that
// enter the sandbox anyway. CheckSetup and Run report an invalid file.
func Wrap(next agent.Agent, file string, variables map[string]string) *Agent {
	servers, err := readServers(file)
	return &Agent{next: next, file: file, variables: variables, servers: servers, readErr: err}
}

// resolveServers expands the servers for a call, and returns the paths, hosts and ports that they need as a Program.
func (a *Agent) resolveServers(workingDir, home string) (servers agent.MCPServers, access agent.Program, err error) {
	if a.readErr != nil {
		return nil, access, fmt.Errorf("agent.mcp_config: %s: %w", a.file, a.readErr)
	}
	variables := map[string]string{"HOME": home, "PWD": workingDir, "CLAUDE_PROJECT_DIR": workingDir, "workspaceFolder": workingDir}
	for name, value := range a.variables {
		variables[name] = cmp.Or(variables[name], value)
	}
	servers = agent.MCPServers{}
	for _, name := range slices.Sorted(maps.Keys(a.servers)) {
		server, err := expandVariables(a.servers[name], variables)
		if err = cmp.Or(err, addAccess(&access, server)); err != nil {
			return nil, access, fmt.Errorf("agent.mcp_config: %s: the server %q cannot start: %w", a.file, name, err)
		}
		servers[name] = server
	}
	return servers, access, nil
}

// addAccess adds the files or the address of server to access.
func addAccess(access *agent.Program, server agent.MCPServer) error {
	if server.Type != agent.MCPStdio {
		if address, err := url.Parse(server.URL); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
			return errors.New(`"url" is not an http or https URL`) // the value may contain a credential
		}
		endpoint.Allow(access, server.URL)
		return nil
	}
	files := append([]string{server.Command}, server.Args...)
	if !strings.Contains(server.Command, "/") { // a path may be in the workspace, which does not exist yet
		var err error
		if files[0], err = exec.LookPath(server.Command); err != nil {
			return fmt.Errorf(`the program %q is not on PATH: install the program, or correct "command"`, server.Command)
		}
	}
	paths, err := execpath.AddPackageDirs(slices.DeleteFunc(files, func(file string) bool { return !execpath.IsFile(file) }))
	access.ReadPaths = append(access.ReadPaths, paths...)
	return err
}

// CheckSetup implements agent.Agent. It also validates the servers.
func (a *Agent) CheckSetup(model string) (string, error) {
	if _, _, err := a.resolveServers(placeholderDir, placeholderDir); err != nil {
		return "", err
	}
	return a.next.CheckSetup(model)
}

// placeholderDir replaces a call's directories outside a call.
const placeholderDir = "/nonexistent"

// Run implements agent.Agent.
func (a *Agent) Run(ctx context.Context, call agent.Call, host agent.Host) (agent.Reply, error) {
	if call.ReadOnly && call.Unconfined {
		host.LogLine("[a read-only role gets no MCP servers without a sandbox]")
		return a.next.Run(ctx, call, host)
	}
	servers, access, err := a.resolveServers(host.WorkingDir(), host.Home())
	if err != nil {
		return agent.Reply{}, err
	}
	call.MCPServers = servers
	return a.next.Run(ctx, call, accessHost{host, access})
}

// accessHost is a Host that extends each program's access.
type accessHost struct {
	agent.Host
	access agent.Program
}

func (h accessHost) Exec(ctx context.Context, p agent.Program) error {
	p.ReadPaths, p.Hosts, p.Ports = slices.Concat(p.ReadPaths, h.access.ReadPaths), slices.Concat(p.Hosts, h.access.Hosts), slices.Concat(p.Ports, h.access.Ports)
	p.Ports = slices.Compact(slices.Sorted(slices.Values(p.Ports)))
	return h.Host.Exec(ctx, p)
}

// ProbeVersion implements agent.Prober.
func (a *Agent) ProbeVersion(run agent.ProgramRunner) (string, error) {
	if prober, ok := a.next.(agent.Prober); ok {
		return prober.ProbeVersion(run)
	}
	return "", nil
}

// ListSecrets implements agent.SecretSource. It returns only the credentials that are written in the file.
func (a *Agent) ListSecrets() (secrets []string) {
	for _, server := range a.servers {
		values := environ.Variables(server.Env).ListSecrets()
		for name, value := range server.Headers {
			values = append(values, environ.ExtractHeaderSecret(name, value))
		}
		secrets = append(secrets, slices.DeleteFunc(values, func(value string) bool { return value == "" || strings.Contains(value, "${") })...)
	}
	return secrets
}

// ListServerNames returns the sorted names of the enabled servers.
func (a *Agent) ListServerNames() []string { return slices.Sorted(maps.Keys(a.servers)) }
