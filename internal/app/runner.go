package app

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/net/http/httpproxy"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/detect"
	"github.com/drover/drover/internal/egress"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/registry"
	"github.com/drover/drover/internal/runner"
	"github.com/drover/drover/internal/sandbox"
	"github.com/drover/drover/internal/secret"
	"github.com/drover/drover/internal/workspace"
)

// newLocalRunner builds the runner for calls and checks on this machine, with workspaces in dir.
func (s Settings) newLocalRunner(dir string, mirror *git.Mirror, events event.Sink) *runner.LocalRunner {
	sb := s.newSandbox()
	setup := workspace.Setup{
		Command: s.Config.Workspace.Setup, Inputs: s.Config.Workspace.SetupInputs,
		InputsCover: func(files fs.FS) bool { return detect.SetupInputsCover(s.Config.Workspace, files) },
	}
	return &runner.LocalRunner{
		Format: s.Config.Workspace.Format, Prices: s.Config.Prices, Events: events, Mirror: mirror, Sandbox: sb,
		Timeout: s.Config.Agent.Timeout.Duration, IdleTimeout: s.Config.Agent.IdleTimeout.Duration, CheckTimeout: cmp.Or(s.Config.Workspace.CheckTimeout.Duration, s.Config.Agent.Timeout.Duration),
		Pools:   &workspace.Pools{Dir: filepath.Join(dir, "work"), Mirror: mirror, Checkout: s.Checkout.Root, CopyPatterns: s.Config.Workspace.Copy, Setup: setup, Sandbox: sb},
		Network: s.newNetworkPolicy(mirror, sb), Services: s.buildServices(), SetupEnv: lookUpVariables(s.Config.Workspace.SetupEnv),
		SetupSecrets: secret.NewMasker(s.listSetupSecrets()...),
		// Do not serialize if the user sets max_parallel_checks, or opens the network and has no services.
		SerializesSharedChecks: s.Config.Workspace.MaxParallelChecks == 0 && (s.Config.Sandbox.Network != config.NetworkOpen || len(s.Config.Services) > 0),
	}
}

func (s Settings) newSandbox() *sandbox.Sandbox {
	return sandbox.New(sandbox.Options{
		Off: s.Config.Sandbox.Mode == config.SandboxOff, WritablePaths: s.Config.Sandbox.Writable, PassEnv: s.Config.Agent.Env, HiddenPaths: listHiddenPaths(s),
		OpenNetwork: s.Config.Sandbox.Network == config.NetworkOpen, TempLimit: int64(s.Config.Sandbox.MaxTempMB) << 20, MemoryLimit: int64(s.Config.Sandbox.MaxMemoryMB) << 20,
	})
}

func (s Settings) newNetworkPolicy(mirror *git.Mirror, sb *sandbox.Sandbox) runner.NetworkPolicy {
	upstream := httpproxy.FromEnvironment()
	all := cmp.Or(os.Getenv("ALL_PROXY"), os.Getenv("all_proxy"))
	upstream.HTTPProxy, upstream.HTTPSProxy = cmp.Or(upstream.HTTPProxy, all), cmp.Or(upstream.HTTPSProxy, all)
	registries := registry.NewResolver(registry.Options{
		Repository: mirror, Sandbox: sb, SetupEnv: lookUpVariables(s.Config.Workspace.SetupEnv),
		Commands: append([]string{s.Config.Workspace.Setup, s.Config.Workspace.Format, s.Config.Workspace.Lint}, s.Config.Workspace.Checks...),
	})
	return runner.NetworkPolicy{Hosts: egress.ParseRules(s.Config.Sandbox.AllowHosts...), Ports: s.Config.Sandbox.AllowPorts, Registries: registries, Upstream: upstream.ProxyFunc()}
}

func (s Settings) buildServices() (services runner.Services) {
	for _, name := range slices.Sorted(maps.Keys(s.Config.Services)) {
		service := s.Config.Services[name]
		services.List = append(services.List, sandbox.Service{
			Name: name, Command: service.Command, ReadyCommand: service.ReadyCommand,
			ReadyTimeout: cmp.Or(service.ReadyTimeout.Duration, config.DefaultReadyTimeout),
		})
		for variable, value := range service.Env {
			services.Env = append(services.Env, variable+"="+value)
		}
	}
	return services
}

// lookUpVariables returns NAME=value for those of the variables that are set.
func lookUpVariables(names []string) (entries []string) {
	for _, name := range names {
		if value, set := os.LookupEnv(name); set {
			entries = append(entries, name+"="+value)
		}
	}
	return entries
}
