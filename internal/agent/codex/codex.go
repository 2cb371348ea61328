// Package codex runs OpenAI's Codex CLI as an agent.
package codex

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/endpoint"
	"github.com/drover/drover/internal/agent/internal/environ"
	"github.com/drover/drover/internal/agent/internal/execpath"
	"github.com/drover/drover/internal/agent/internal/exitreason"
	"github.com/drover/drover/internal/agent/internal/jsonl"
	"github.com/drover/drover/internal/agent/internal/modelproxy"
	"github.com/drover/drover/internal/agent/internal/tokenset"
	"github.com/drover/drover/internal/agent/internal/userconfig"
)

// configDirName is Codex's directory, in both the user's home and a call's home.
const configDirName = ".codex"

// Agent runs Codex.
type Agent struct {
	argv        []string
	getenv      func(string) string
	dir         string        // the user's Codex directory; empty if the user has no home
	gracePeriod time.Duration // the time allowed for the program to exit after its result

	secrets tokenset.Set
}

// New returns an Agent that runs argv, or codex from PATH if argv is empty. getenv looks up the user's environment
// variables.
func New(argv []string, getenv func(string) string) *Agent {
	dir := userconfig.ResolveDir(getenv("CODEX_HOME"), getenv("HOME"), configDirName)
	return &Agent{argv: slices.Clone(argv), getenv: getenv, dir: dir, gracePeriod: jsonl.GracePeriod}
}

// CheckSetup locates the program and describes the login that is billed.
func (a *Agent) CheckSetup(string) (string, error) {
	if _, err := a.locateProgram(); err != nil {
		return "", err
	}
	user, l, err := a.loadLogin()
	if reason := l.findExposureReason(user); err == nil && reason != "" {
		return modelproxy.DescribeExposure(l.description, reason), nil
	}
	return l.description, err
}

// ProbeVersion implements agent.Prober.
func (a *Agent) ProbeVersion(run agent.ProgramRunner) (string, error) {
	program, err := a.locateProgram()
	if err != nil {
		return "", err
	}
	return run(program.WithArgs("--version"))
}

// ListSecrets returns the user's Codex credentials, including tokens that a refresh has replaced.
func (a *Agent) ListSecrets() []string {
	// loadLogin records the secrets. An unreadable login is never passed to a call.
	_, _, _ = a.loadLogin()
	return a.secrets.All()
}

// Run executes one call.
func (a *Agent) Run(ctx context.Context, call agent.Call, host agent.Host) (agent.Reply, error) {
	program, err := a.locateProgram()
	if err != nil {
		return agent.Reply{}, err
	}
	user, l, err := a.loadLogin()
	if err != nil {
		return exitreason.NewAuthOutageReply(err), nil
	}
	run := func() (agent.Reply, error) {
		return modelproxy.Run(ctx, call, host, a.newUpstream(user, l), func(ctx context.Context, host agent.Host, access *modelproxy.Access) (agent.Reply, error) {
			s, v := user, l.variables
			if access != nil {
				s, v = l.replaceCredentials(user, *access)
			} else {
				endpoint.Allow(&program, l.listEndpoints(user)...)
			}
			config := newConfig(s, call, host)
			if err := a.prepareProgram(&program, host.Home(), call, config, v); err != nil {
				return agent.Reply{}, err
			}
			return runProgram(ctx, host, program, a.gracePeriod, call, config.Model)
		})
	}
	if l.subscription != nil {
		return a.runOnSubscription(ctx, l.subscription, host, run)
	}
	return run()
}

var npmProduct = execpath.Product{Name: "Codex", Command: "codex", Package: "@openai/codex", NativeGlob: "codex-%s/vendor/*/bin/codex"}

// locateProgram finds the program, with the helpers through which it runs commands.
func (a *Agent) locateProgram() (agent.Program, error) {
	program, err := npmProduct.Locate(a.argv)
	if err != nil {
		return program, err
	}
	target, err := filepath.EvalSymlinks(program.Argv[0])
	bin := filepath.Dir(target)
	program.ReadPaths = append(program.ReadPaths, filepath.Join(bin, "codex-code-mode-host"))
	if pkg := filepath.Dir(bin); execpath.IsFile(filepath.Join(pkg, "codex-package.json")) {
		program.ReadPaths = append(program.ReadPaths, pkg)
	}
	return program, err
}

// prepareProgram creates a private Codex directory under home for program. Its config trusts no project, so Codex
// ignores the repository's config, hooks and MCP servers.
func (a *Agent) prepareProgram(program *agent.Program, home string, call agent.Call, c config, v environ.Variables) error {
	dir := filepath.Join(home, configDirName)
	if err := os.MkdirAll(filepath.Join(dir, "rules"), 0o700); err != nil {
		return err
	}
	write := func(name string, content []byte, err error) error {
		if err != nil {
			return fmt.Errorf("cannot generate the call's %s: %w", name, err)
		}
		return os.WriteFile(filepath.Join(dir, name), content, 0o600)
	}
	text, err := c.encode(call.Prompt)
	errs := []error{write(configFile, text, err), write("rules/deny.rules", formatDenyRules(call.DenyRules), nil)}
	program.Argv = append(program.Argv, "exec", "--json", "--skip-git-repo-check")
	if len(call.Schema) > 0 {
		text, err := toStrictSchema(call.Schema)
		errs = append(errs, write("schema.json", text, err))
		program.Argv = append(program.Argv, "--output-schema", filepath.Join(dir, "schema.json"))
	}
	program.Argv, program.Stdin = append(program.Argv, "-"), strings.NewReader(call.Prompt)
	v.ApplyTo(program)
	program.Env = append(program.Env, "CODEX_HOME="+dir)
	if execpath.IsFile(c.Catalog) {
		program.ReadPaths = append(program.ReadPaths, c.Catalog)
	}
	return errors.Join(errs...)
}
