package app

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/fleet"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/runner"
	"github.com/drover/drover/internal/secret"
	"github.com/drover/drover/internal/store"
	"github.com/drover/drover/internal/worker"
	"github.com/drover/drover/internal/workspace"
)

// RunWorker runs a fleet worker on this machine until ctx is done.
func RunWorker(ctx context.Context, c config.Config, events event.Sink) error {
	stateDir, err := config.StateDir()
	if err != nil {
		return err
	}
	opener := &workerOpener{settings: Settings{Config: c, StateDir: stateDir}, agents: agentPool{}, events: events}
	if _, err := opener.settings.newSandbox().Probe(ctx); err != nil {
		return err
	}
	return worker.Run(ctx, c, filepath.Join(stateDir, "worker"), opener, events)
}

// workerOpener implements worker.RepositoryOpener. All repositories share its agents and its circuit breaker.
type workerOpener struct {
	settings Settings
	mu       sync.Mutex // guards agents
	agents   agentPool
	breaker  runner.CircuitBreaker
	events   event.Sink
}

func (w *workerOpener) ListSecrets() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Concat(w.agents.listSecrets(), listEnvSecrets(w.settings.Config.Agent.Env), w.settings.listSetupSecrets())
}

func (w *workerOpener) OpenRepository(ctx context.Context, spec fleet.RepositorySpec, dir, root string) (fleet.Repository, *workspace.Pools, error) {
	mirror, err := git.OpenMirrorWithConfig(ctx, filepath.Join(dir, "mirror.git"), root, spec.Git)
	if err != nil {
		return fleet.Repository{}, nil, err
	}
	s := w.settings
	s.Checkout.Root, s.Config.Workspace, s.Config.Prices, s.Config.Agent = root, spec.Workspace, spec.Prices, spec.Agent
	s.Config.Agent.Env, s.Config.Workspace.SetupEnv = w.settings.Config.Agent.Env, w.settings.Config.Workspace.SetupEnv // an engine may not choose which of this machine's variables it reads
	s.Config.Services, s.Config.Sandbox.AllowHosts = spec.Services, slices.Concat(w.settings.Config.Sandbox.AllowHosts, spec.AllowHosts)
	resolveFile := func(path string) string {
		if rest, ok := strings.CutPrefix(path, spec.Root+"/"); ok && slices.ContainsFunc(spec.Files, func(f fleet.File) bool { return f.Path == rest }) {
			return filepath.Join(root, rest)
		}
		return path
	}
	for _, command := range s.Config.Agent.ListCommands() {
		for i, arg := range command {
			command[i] = resolveFile(arg)
		}
	}
	s.Config.Agent.MCPConfig = resolveFile(s.Config.Agent.MCPConfig)
	s.Config.Agent = s.Config.Agent.WithLocalCommand(w.settings.Config.Agent)
	w.mu.Lock()
	local, agents := s.newLocalRunner(dir, mirror, w.events), w.agents.bindRoles(s.Config.Agent)
	w.mu.Unlock()
	// The engine does not know this machine's secrets when it shows a transcript.
	secrets := secret.NewFinder()
	secrets.DynamicValues, local.Redact = w.ListSecrets, secrets.Redact
	if _, err := agents.CheckSetup(); err != nil {
		return fleet.Repository{}, nil, err
	}
	// Each repository has a store of its own, since a call's id is unique only within one.
	db, err := store.Open(ctx, dir)
	options := runner.Options{Store: db, Objects: mirror, Agents: agents, CircuitBreaker: &w.breaker, Events: w.events}
	return fleet.Repository{Runner: runner.New(local, options), Mirror: mirror, Store: db}, local.Pools, err
}
