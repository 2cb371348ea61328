// Package core connects the components that process a repository's jobs. It knows no adapter by name, so that the binary
// and the tests on in-memory fakes share one wiring.
package core

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/drover/drover/internal/basebranch"
	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/checks"
	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/commitmsg"
	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/control"
	"github.com/drover/drover/internal/engine"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/jobrepo"
	"github.com/drover/drover/internal/prompt"
	"github.com/drover/drover/internal/promptcontext"
	"github.com/drover/drover/internal/runner"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/scan"
	"github.com/drover/drover/internal/scheduler"
	"github.com/drover/drover/internal/slot"
	"github.com/drover/drover/internal/snapshot"
	"github.com/drover/drover/internal/step"
	"github.com/drover/drover/internal/tracker"
)

// Git is the part of git.Mirror that the core uses.
type Git interface {
	step.Git
	scan.Git
	snapshot.Git
	control.Git
	promptcontext.Git
	commitmsg.Git
	claim.Remote
	ResolveDefaultBranch(ctx context.Context) (string, error)
}

// Store is the part of store.Store that the core uses.
type Store interface {
	jobrepo.Store
	engine.Store
	scheduler.Store
	checks.Store
	control.Store
}

// Adapters connects the core to the outside.
type Adapters struct {
	Tracker tracker.Tracker
	Host    forge.CodeHost
	// TrackerProvider and HostProvider name the two services, and are equal if one service is both.
	TrackerProvider, HostProvider string
	Git                           Git
	Checkout                      control.CheckoutSwitcher
	Store                         Store
	Runner                        runner.Runner
	Budget                        scheduler.Budget
	Fleet                         scheduler.Fleet // nil if calls run locally
	Prompts                       prompt.Set
	Redactor                      sanitize.Redactor
	Events                        event.Sink

	// Self identifies this process in claims. IsAlive reports whether another process on this machine is running.
	Self    claim.Process
	IsAlive func(id string) bool
	// Salt is scan.Scanner.Salt, and AgentFiles is scan.Scanner.AgentFiles.
	Salt       string
	AgentFiles []string
}

// Services holds the components that need neither the label scheme nor an engine.
type Services struct {
	// Policy is the policy that the configuration sets.
	Policy       job.Policy
	Jobs         *jobrepo.Repository
	BaseResolver *basebranch.Resolver
	Checks       *checks.Runner
	Control      *control.Service
	Messages     *commitmsg.Composer
	Heartbeat    *snapshot.Heartbeat

	config   config.Config
	adapters Adapters
	scanner  *scan.Scanner
	slots    *slot.Pool
}

// NewServices constructs the Services for c. It does no I/O.
func NewServices(c config.Config, a Adapters) *Services {
	info, w := a.Host.Info(), c.Workspace
	claims := &claim.Manager{Remote: a.Git, Self: a.Self, LeaseDuration: c.Pickup.LeaseDuration.Duration, IsAlive: a.IsAlive, PrivateDirs: a.Redactor.PrivateDirs}
	if info.BranchRefsOnly {
		claims.UseBranches()
	}
	s := &Services{
		Policy: newPolicy(c, info), Jobs: &jobrepo.Repository{Claims: claims, Store: a.Store}, Heartbeat: &snapshot.Heartbeat{},
		config: c, adapters: a, slots: slot.NewPool(c.Parallel, cmp.Or(w.MaxParallelChecks, c.Parallel)),
		scanner: &scan.Scanner{
			Git: a.Git, Secrets: a.Redactor.Secrets, Salt: a.Salt,
			Commands: append([]string{w.Setup, w.Format, w.Lint}, w.Checks...), AgentFiles: a.AgentFiles, AllowedPaths: c.Guards.Allow,
		},
	}
	s.BaseResolver = &basebranch.Resolver{Configured: c.Base, GetDefaultBranch: a.Git.ResolveDefaultBranch, FetchBranches: s.Jobs.FetchBranches}
	s.Checks = &checks.Runner{
		Executor: a.Runner, Git: a.Git, Store: a.Store, Slots: s.slots, Redactor: a.Redactor, Events: a.Events,
		Environment: fmt.Sprint(c.Services, c.Sandbox, w.SetupEnv, w.Copy),
		Setup:       w.Setup, Lint: w.Lint, Format: w.Format, Commands: w.Checks, FailureTTL: c.Pickup.Backoff.Duration, StartedAt: time.Now(),
	}
	s.Messages = &commitmsg.Composer{Git: a.Git, Settings: c.Commit, Filter: a.Redactor.Filter(), Events: a.Events}
	s.Control = &control.Service{Messages: s.Messages, Jobs: s.Jobs, Store: a.Store, Git: a.Git, Checkout: a.Checkout, Scanner: s.scanner, Policy: s.Policy, Redactor: a.Redactor}
	return s
}

func newPolicy(c config.Config, info forge.Info) job.Policy {
	policy := job.Policy{
		Setup: c.Workspace.Setup, Checks: c.Workspace.Checks, Lint: c.Workspace.Lint, DisabledRoles: c.Agent.ListDisabledRoles(),
		PerIssueUSD: c.Budget.PerIssue, Backoff: c.Pickup.Backoff.Duration, PullRequestPrefix: info.PullRequestPrefix,
		BaseFix: c.Merge.BaseFix, Stack: c.Merge.Stack, CIGrace: c.Merge.CIGrace.Duration, CITimeout: c.Merge.CITimeout.Duration,
	}
	if c.Merge.Auto {
		policy.MergeMode = job.AutoMerge
	}
	return policy
}

// ResolveLabels returns the label names that the settings l select on the forge that info describes.
func ResolveLabels(l config.Labels, info forge.Info) board.Labels {
	return board.Labels{Ready: l.Ready, InProgress: l.InProgress, InReview: l.InReview, NeedsHuman: l.NeedsHuman, ExtraHolds: l.Hold}.WithDefaults(l.Scheme, info.ScopedLabels)
}

// NewLoader returns a loader for the board.
func (s *Services) NewLoader(labels board.Labels) *snapshot.Loader {
	return &snapshot.Loader{
		Tracker: s.adapters.Tracker, Repository: s.adapters.Host.Info(), Git: s.adapters.Git, Jobs: s.Jobs, BaseResolver: s.BaseResolver,
		Labels: labels, BranchPattern: job.BranchPattern(s.config.Branch), SettleDelay: s.config.Pickup.SettleDelay.Duration,
	}
}
