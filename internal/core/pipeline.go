package core

import (
	"cmp"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/control"
	"github.com/drover/drover/internal/engine"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/observe"
	"github.com/drover/drover/internal/planning"
	"github.com/drover/drover/internal/promptcontext"
	"github.com/drover/drover/internal/render"
	"github.com/drover/drover/internal/scheduler"
	"github.com/drover/drover/internal/step"
)

// Session holds what a command adds to the configuration.
type Session struct {
	// PrepareOnly and LimitUSD are the values of --prepare and --cost-limit.
	PrepareOnly bool
	LimitUSD    float64
	// Prompter and Confirmer are nil when no user is at the terminal.
	Prompter  engine.Prompter
	Confirmer scheduler.Confirmer
}

// Pipeline holds the components that run jobs and agents.
type Pipeline struct {
	// Policy is Services.Policy with the values of the Session.
	Policy    job.Policy
	Scheduler *scheduler.Scheduler
	Operator  *control.Operator
	Planner   *planning.Planner
}

// NewPipeline constructs the Pipeline for one command. It does no I/O.
func (s *Services) NewPipeline(labels board.Labels, session Session) *Pipeline {
	a, policy := s.adapters, s.Policy
	policy.PrepareOnly, policy.LimitUSD, policy.Interactive = session.PrepareOnly, session.LimitUSD, session.Prompter != nil
	loader, steps := s.NewLoader(labels), s.newStepDependencies(labels)
	if session.Confirmer != nil {
		loader.SettleDelay = 0 // the user's confirmation replaces the delay
	}
	jobEngine := &engine.Engine{
		NewExecutor: func(validated []board.Issue) engine.Executor { return step.NewExecutor(steps, validated) },
		Observer:    steps.Observer, Jobs: s.Jobs, Store: a.Store, Slots: s.slots, Prompter: session.Prompter, Redactor: a.Redactor, Events: a.Events,
	}
	jobScheduler := &scheduler.Scheduler{
		Engine: jobEngine, Loader: loader, Observer: steps.Observer, Jobs: s.Jobs, Checks: s.Checks, Tracker: a.Tracker, Git: a.Git, Store: a.Store,
		Budget: a.Budget, Limits: s.config.Pickup, Labels: labels, Redactor: a.Redactor, Heartbeat: s.Heartbeat, Events: a.Events,
		Messages: s.Messages, Confirmer: session.Confirmer, Fleet: a.Fleet,
	}
	return &Pipeline{
		Policy: policy, Scheduler: jobScheduler,
		Operator: &control.Operator{
			Service: s.Control, Scheduler: jobScheduler, Engine: jobEngine, Jobs: s.Jobs, Loader: loader, Tracker: a.Tracker,
			Policy: policy, Redactor: a.Redactor, Events: a.Events,
		},
		Planner: &planning.Planner{
			Tracker: a.Tracker, Roles: step.NewExecutor(steps, nil), BaseResolver: s.BaseResolver, Budget: a.Budget, Results: a.Store,
			Redactor: a.Redactor, ReadyLabel: labels.Ready, BudgetUSD: cmp.Or(policy.LimitUSD, policy.PerIssueUSD),
		},
	}
}

func (s *Services) newStepDependencies(labels board.Labels) step.Dependencies {
	a, c := s.adapters, s.config
	renderer := render.Renderer{Redactor: a.Redactor, PullRequestPrefix: s.Policy.PullRequestPrefix}
	observer := &observe.Observer{
		Tracker: a.Tracker, Host: a.Host, TrackerProvider: a.TrackerProvider, HostProvider: a.HostProvider,
		Git: a.Git, Jobs: s.Jobs, BaseResolver: s.BaseResolver, BaseChecks: s.Checks, Labels: labels,
		MentionsOnly: c.PullRequest.RespondTo == config.RespondToMentions, Redactor: a.Redactor, Events: a.Events,
	}
	return step.Dependencies{
		Tracker: a.Tracker, Host: a.Host, Git: a.Git, Jobs: s.Jobs, Observer: observer, Scanner: s.scanner, Messages: s.Messages, Checks: s.Checks,
		AgentRunner: a.Runner, Slots: s.slots, Prompts: a.Prompts, Renderer: renderer, Redactor: a.Redactor, Labels: labels,
		MergeMethod: forge.MergeMethod(c.Merge.Method), SetupBackoff: c.Pickup.Backoff.Duration, Events: a.Events,
		Routing: step.Routing{Reviewers: c.PullRequest.Reviewers, Assignees: c.PullRequest.Assignees, Labels: c.PullRequest.Labels},
		PromptSources: promptcontext.Sources{
			Tracker: a.Tracker, Git: a.Git, Trust: observer, Labels: labels, Renderer: renderer, Checks: c.Workspace.Checks, Areas: c.Areas, Events: a.Events,
		},
	}
}
