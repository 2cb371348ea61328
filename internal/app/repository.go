// Package app wires drover's components for one checkout: settings, local state, forge and agents. It is the only
// package that imports the concrete adapters.
package app

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/budget"
	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/core"
	"github.com/drover/drover/internal/detect"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/fleet"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/local"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/prompt"
	"github.com/drover/drover/internal/prune"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/runner"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/secret"
	"github.com/drover/drover/internal/snapshot"
	"github.com/drover/drover/internal/statedir"
	"github.com/drover/drover/internal/store"
)

// Repository is an opened checkout with its local state and its adapters.
type Repository struct {
	Settings Settings
	State    *statedir.Dir
	Forge    forge.Forge
	Mirror   *git.Mirror
	Store    *store.Store
	Budget   *budget.Limiter
	Redactor sanitize.Redactor
	Events   event.Sink
	Services *core.Services
	Reader   *report.Reader

	localRunner *runner.LocalRunner
	agents      runner.Agents
	fleet       *fleet.Dispatcher // nil if calls run locally
	// stopPruning is nil until Prepare is called.
	stopPruning func()
}

// Open opens the repository's state, creating it on first use. It makes no network request. onEvent receives every
// event; the events of jobs are also stored.
func Open(ctx context.Context, s Settings, onEvent event.Sink) (_ *Repository, err error) {
	prompts, err := prompt.LoadSet(func(role job.Role) string { return s.Config.Agent.ResolveRole(string(role)).Prompt })
	if err != nil {
		return nil, err
	}
	r := &Repository{Settings: s}
	if r.Forge, err = newForge(ctx, s, onEvent); err != nil {
		return nil, err
	}
	if err := r.openState(ctx); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	r.Events = newStoringSink(r.Store, onEvent)
	if r.Store.Warning != "" {
		r.Events.Warn(event.StateWarning, "", "{detail}", r.Store.Warning)
	}
	if board, ok := r.Forge.(*local.Forge); ok {
		board.MergeBranch, s.Config.Merge.CIGrace.Duration = newLocalMerger(r.Mirror), 0 // the local board has no CI to wait for
	}
	agentRunner := r.createRunner()

	adapters := core.Adapters{
		Tracker: r.Forge, Host: r.Forge, TrackerProvider: s.Config.Forge.Kind, HostProvider: s.Config.Forge.Kind,
		Git: r.Mirror, Checkout: r.Mirror, Store: r.Store, Runner: agentRunner, Budget: r.Budget, Prompts: prompts, Redactor: r.Redactor, Events: r.Events,
		Self: r.State.Process, IsAlive: r.State.IsProcessAlive, Salt: r.State.Salt, AgentFiles: s.listAgentFiles(),
	}
	if r.fleet != nil {
		adapters.Fleet = r.fleet
	}
	r.Services = core.NewServices(s.Config, adapters)
	r.Reader = &report.Reader{Jobs: r.Services.Jobs, Store: r.Store, Events: r.Events}
	return r, nil
}

func (r *Repository) openState(ctx context.Context) (err error) {
	s := r.Settings
	if r.State, err = statedir.Open(s.StateDir, s.Checkout.Remote()); err != nil {
		return err
	}
	if r.Mirror, err = git.OpenMirror(ctx, r.State.JoinPath("mirror.git"), s.Checkout, s.newGitLogin(r.Forge)); err != nil {
		return err
	}
	if r.Store, err = store.Open(ctx, r.State.Path); err != nil {
		return err
	}
	return s.validateCheckout(ctx, r.Store)
}

// newStoringSink returns a sink that passes each event to next, and stores those of jobs.
func newStoringSink(db *store.Store, next event.Sink) event.Sink {
	return func(e event.Event) {
		next(e)
		if e.Job != "" {
			_ = db.AddEvent(e) // a store error is reported when the job's record is saved
		}
	}
}

// createRunner sets up the runner, on this machine or on the fleet, and the redactor that knows its secrets.
func (r *Repository) createRunner() runner.Runner {
	s, pool := r.Settings, agentPool{}
	secrets := secret.NewFinder(append(listCredentials(s), r.Forge.Info().GitPassword)...)
	r.Redactor = sanitize.Redactor{Secrets: secrets, PrivateDirs: newPathMasker(s)}
	r.Budget = &budget.Limiter{SpendLog: &budget.SpendLog{Dir: filepath.Join(s.StateDir, "spend")}, PerDayUSD: s.Config.Budget.PerDay}
	r.localRunner, r.agents = s.newLocalRunner(r.State.Path, r.Mirror, r.Events), pool.bindRoles(s.Config.Agent)
	r.localRunner.Redact = secrets.Redact
	options := runner.Options{Store: r.Store, Objects: r.Mirror, Agents: r.agents, Limiter: r.Budget, Redact: secrets.Redact, Events: r.Events}
	if s.Config.Fleet.Address != "" {
		r.fleet = &fleet.Dispatcher{Config: s.Config.Fleet, Mirror: r.Mirror, Machine: r.State.Process.Machine, GetRepositorySpec: r.buildRepositorySpec}
		secrets.DynamicValues = withRenewedTokens(r.Forge, r.fleet.ListSecrets)
		return runner.New(runner.RemoteRunner{Send: r.fleet.Send}, options)
	}
	secrets.DynamicValues, options.CircuitBreaker = withRenewedTokens(r.Forge, pool.listSecrets), &runner.CircuitBreaker{}
	return &loginAnnouncer{next: runner.New(r.localRunner, options), agents: r.agents, events: r.Events}
}

// Close releases the repository's state.
func (r *Repository) Close() (err error) {
	if r.stopPruning != nil {
		r.stopPruning()
	}
	if r.fleet != nil {
		r.fleet.Close()
	}
	if r.Store != nil {
		err = r.Store.Close()
	}
	if r.State != nil {
		err = errors.Join(err, r.State.Close())
	}
	return err
}

// Prepare verifies that calls can run, before any issue is claimed, and starts background pruning.
func (r *Repository) Prepare(ctx context.Context) error {
	r.stopPruning = prune.StartDaily(ctx, r.State.Path, r.Settings.Config.Pickup.PollInterval.Duration, r.Events, r.pruneState)
	if err := r.Store.CheckDiskSpace(); err != nil {
		return err
	}
	if r.fleet != nil {
		if _, err := r.buildRepositorySpec(); err != nil {
			return err
		}
		_, err := r.fleet.CountWorkers(ctx)
		return err
	}
	if _, err := r.CheckAgents(); err != nil {
		return err
	}
	if _, err := r.localRunner.Pools.ListCopySources(); err != nil {
		return err
	}
	_, err := r.localRunner.Sandbox.Probe(ctx)
	return err
}

// detectLabelSettings returns the configured label settings or, in a repository without a config, those of its
// existing label scheme.
func (r *Repository) detectLabelSettings(ctx context.Context) (config.Labels, error) {
	s := r.Settings
	if s.isInitialized() || !s.Config.Labels.HasDefaultNames() {
		return s.Config.Labels, nil
	}
	existing, err := r.Forge.ListLabels(ctx)
	detected := detect.Labels(existing, r.Forge.Info().ScopedLabels)
	detected.Hold = s.Config.Labels.Hold
	return detected, err
}

// DetectLabels returns the repository's label names. It sends a request only if the repository has no config.
func (r *Repository) DetectLabels(ctx context.Context) (board.Labels, error) {
	settings, err := r.detectLabelSettings(ctx)
	return core.ResolveLabels(settings, r.Forge.Info()), err
}

// NewLoader returns a loader for the board, with the detected labels.
func (r *Repository) NewLoader(ctx context.Context) (*snapshot.Loader, error) {
	labels, err := r.DetectLabels(ctx)
	if err != nil {
		return nil, err
	}
	return r.Services.NewLoader(labels), nil
}

// NewPipeline returns the components that run jobs, with the detected labels.
func (r *Repository) NewPipeline(ctx context.Context, session core.Session) (*core.Pipeline, error) {
	labels, err := r.DetectLabels(ctx)
	if err != nil {
		return nil, err
	}
	return r.Services.NewPipeline(labels, session), nil
}
