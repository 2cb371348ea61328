// Package claude runs Claude Code as an agent.
package claude

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/endpoint"
	"github.com/drover/drover/internal/agent/internal/execpath"
	"github.com/drover/drover/internal/agent/internal/exitreason"
	"github.com/drover/drover/internal/agent/internal/jsonl"
	"github.com/drover/drover/internal/agent/internal/modelproxy"
	"github.com/drover/drover/internal/agent/internal/userconfig"
)

// readTools are offered to every call. No call gets the tools that schedule work, access other sessions or load
// definitions from the workspace.
const readTools = "Read,Grep,Glob"

var npmProduct = execpath.Product{Name: "Claude Code", Command: "claude", Package: "@anthropic-ai/claude-code", NativeGlob: "claude-code-%s*/claude"}

// Agent runs Claude Code.
type Agent struct {
	argv        []string
	getenv      func(string) string
	gracePeriod time.Duration // the time allowed for the program to exit after its result

	settingsFile       string
	managedDirectories []string

	subscription *subscription
}

// New returns an Agent that runs argv, or claude from PATH if argv is empty. getenv looks up the user's environment
// variables.
func New(argv []string, getenv func(string) string) *Agent {
	return &Agent{
		argv: slices.Clone(argv), getenv: getenv, gracePeriod: jsonl.GracePeriod, subscription: newSubscription(getenv),
		settingsFile: filepath.Join(userconfig.ResolveDir(getenv("CLAUDE_CONFIG_DIR"), getenv("HOME"), configDirName), "settings.json"), managedDirectories: managedDirectories,
	}
}

// ListSecrets returns the credentials that calls use, including tokens that a refresh has replaced.
func (a *Agent) ListSecrets() []string {
	// loadLogin records the tokens. An unreadable login is never passed to a call.
	l, _ := a.loadLogin()
	return append(a.subscription.tokens.All(), l.variables.ListSecrets()...)
}

// Run executes one call.
func (a *Agent) Run(ctx context.Context, call agent.Call, host agent.Host) (agent.Reply, error) {
	program, err := npmProduct.Locate(a.argv)
	if err != nil {
		return agent.Reply{}, err
	}
	args, err := buildFlags(call, host)
	if err != nil {
		return agent.Reply{}, err
	}
	program.Argv = append(program.Argv, args...)
	// A prompt that starts with a slash would be parsed as a command.
	program.Stdin = strings.NewReader("Your brief:\n\n" + call.Prompt)

	l, err := a.loadLogin()
	if err != nil {
		return exitreason.NewAuthOutageReply(err), nil
	}
	program.ReadPaths = append(program.ReadPaths, a.listManagedPaths()...)
	upstream := a.newUpstream(l)
	run := func(ctx context.Context, host agent.Host, access *modelproxy.Access) (agent.Reply, error) {
		v := l.variables
		if access != nil {
			v = l.replaceCredentials(*access)
		} else {
			endpoint.Allow(&program, listEndpoints(v)...)
		}
		if err := addEnvironment(&program, v, host.Home()); err != nil {
			return agent.Reply{}, err
		}
		out := &stream{host: host, meter: meter{prices: call.Prices}}
		return out.buildReply(jsonl.RunProgram(ctx, host, program, a.gracePeriod, out.handleEvent))
	}
	if l.readSubscription == nil {
		return modelproxy.Run(ctx, call, host, upstream, run)
	}
	tokens := a.newTokenSource(l.readSubscription)
	if upstream != nil {
		upstream.GetKey = tokens.getToken
	}
	return tokens.runCall(ctx, host, func(c credentials) (agent.Reply, error) {
		maps.Copy(l.variables, c.toVariables())
		return modelproxy.Run(ctx, call, host, upstream, run)
	})
}

// baseFlags make Claude Code print events, and load no MCP servers or skills of its own.
var baseFlags = []string{"--print", "--output-format", "stream-json", "--verbose", "--no-session-persistence", "--strict-mcp-config", "--disable-slash-commands"}

// buildFlags returns flags that load nothing from the workspace: its settings could run programs or send the login
// elsewhere, and an earlier call may have edited its instructions.
func buildFlags(call agent.Call, host agent.Host) ([]string, error) {
	settingsFlags, err := buildSettingsFlags(call, host)
	if err != nil {
		return nil, err
	}
	// Without partial messages, a long reply looks like inactivity.
	args := slices.Concat(baseFlags, []string{"--include-partial-messages"}, settingsFlags, buildToolFlags(call))
	if len(call.Schema) > 0 {
		schema, err := removeSchemaKeyword(call.Schema)
		if err != nil {
			return nil, fmt.Errorf("invalid result schema: %w", err)
		}
		args = append(args, "--json-schema="+string(schema))
	}
	if call.Model != "" {
		args = append(args, "--model="+call.Model)
	}
	if call.BudgetUSD > 0 {
		args = append(args, "--max-budget-usd="+strconv.FormatFloat(call.BudgetUSD, 'f', -1, 64))
	}
	return args, nil
}

// removeSchemaKeyword drops $schema, since Claude Code refuses to start on draft 2020-12.
func removeSchemaKeyword(schema []byte) ([]byte, error) {
	var keywords map[string]json.RawMessage
	if err := json.Unmarshal(schema, &keywords); err != nil {
		return nil, err
	}
	if keywords["$schema"] == nil {
		return schema, nil
	}
	delete(keywords, "$schema")
	return json.Marshal(keywords)
}
