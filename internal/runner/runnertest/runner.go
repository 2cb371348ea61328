package runnertest

import (
	"context"
	"crypto/rand"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/registry"
	"github.com/drover/drover/internal/runner"
	"github.com/drover/drover/internal/sandbox"
	"github.com/drover/drover/internal/store"
	"github.com/drover/drover/internal/testenv"
	"github.com/drover/drover/internal/workspace"
)

// AgentFunc is an agent.Agent that returns a valid result unless the function fails.
type AgentFunc func(context.Context, agent.Call, agent.Host) error

// CheckSetup implements agent.Agent.
func (AgentFunc) CheckSetup(string) (string, error) { return "", nil }

// Run implements agent.Agent.
func (f AgentFunc) Run(ctx context.Context, call agent.Call, host agent.Host) (agent.Reply, error) {
	return agent.Reply{Result: []byte(`{"status": "done", "findings": []}`)}, f(ctx, call, host)
}

// RunPromptInShell is the AgentFunc that runs the prompt's first paragraph as a shell script. The runner may append others.
func RunPromptInShell(ctx context.Context, call agent.Call, host agent.Host) error {
	script, _, _ := strings.Cut(call.Prompt, "\n\n")
	return host.Exec(ctx, agent.Program{Argv: []string{"/bin/sh", "-ec", script}})
}

// NewSpec returns a call of role on the base commit, with a unique ID and script as its prompt.
func NewSpec(role job.Role, commit, script string) runner.Spec {
	return runner.Spec{ID: rand.Text(), Job: "1", Issue: "1", Role: role, Prompt: script + "\n\n", Base: commit, Commit: commit, BudgetUSD: 10}
}

// NewLocalRunner returns a runner with no timeouts and no allowed host. Its state directory is the parent of Pools.Dir.
func NewLocalRunner(t *testing.T, mirror *git.Mirror) *runner.LocalRunner {
	t.Helper()
	dir, sb := t.TempDir(), sandbox.New(sandbox.Options{})
	t.Cleanup(func() { _ = sandbox.RemoveAll(dir) })
	if _, err := sb.Probe(t.Context()); err != nil {
		testenv.SkipMissing(t, "a sandbox: %v", err)
	}
	return &runner.LocalRunner{
		Events: func(event.Event) {}, Mirror: mirror, Sandbox: sb,
		Pools:   &workspace.Pools{Dir: filepath.Join(dir, "work"), Mirror: mirror, Sandbox: sb},
		Timeout: time.Hour, IdleTimeout: time.Hour, CheckTimeout: time.Hour,
		Network: runner.NetworkPolicy{
			Registries: registry.NewResolver(registry.Options{Repository: mirror, Sandbox: sb}),
			Upstream:   func(*url.URL) (*url.URL, error) { return nil, nil },
		},
	}
}

// NewRunner wraps local in the layers of runner.New, with run as the agent of every role and a store in local's state directory.
func NewRunner(t *testing.T, local *runner.LocalRunner, run AgentFunc) (runner.Runner, *store.Store) {
	t.Helper()
	db, err := store.Open(t.Context(), filepath.Dir(local.Pools.Dir))
	requireNoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	agents := runner.Agents{Roles: map[job.Role]runner.AgentBinding{}}
	for _, role := range job.Roles {
		agents.Roles[role] = runner.AgentBinding{Program: "sh", Agent: &run} // a binding is a map key, and a func is not comparable
	}
	return runner.New(local, runner.Options{Store: db, Objects: local.Mirror, Agents: agents, Events: local.Events}), db
}
