package coretest

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/budget"
	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/core"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/prompt"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/runner"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/scheduler"
	"github.com/drover/drover/internal/secret"
	"github.com/drover/drover/internal/textutil"
)

func (p *Process) sendToWorker(ctx context.Context, id string, request runner.Request, callbacks runner.Callbacks) (runner.Response, error) {
	time.Sleep(p.computeWorkerLatency(request))
	if err := p.waitWhileSuspended(); err != nil {
		return runner.Response{}, err
	}
	m := p.machine
	response, err := fake.Worker{Agent: m.fixture.Agent, Mirror: m.Mirror, Machine: m.Name, Setup: p.settings.Workspace.Setup}.Send(ctx, id, request, callbacks)
	return response, cmp.Or(p.waitWhileSuspended(), err)
}

// Report is the result of a cycle or of a run.
type Report = report.Cycle

// components holds what a command of the binary gets from app.Open and Repository.NewPipeline.
type components struct {
	services *core.Services
	pipeline *core.Pipeline
	reader   *report.Reader
	labels   board.Labels
}

// openComponents constructs the components of the process on the fakes.
func (p *Process) openComponents() (components, error) {
	s, m := p.settings, p.machine
	prompts, err := prompt.LoadSet(func(role job.Role) string { return s.Agent.ResolveRole(string(role)).Prompt })
	if err != nil {
		return components{}, err
	}
	forgeClient, mirror, secrets := m.fixture.NewClient(p.sendRequest), m.Mirror.NewClient(p.sendRequest), secret.NewFinder(s.secrets...)
	limiter := &budget.Limiter{SpendLog: &budget.SpendLog{Dir: filepath.Join(m.StateDir, "spend")}, PerDayUSD: s.Budget.PerDay}
	services := core.NewServices(s.Config, core.Adapters{
		Tracker: forgeClient, Host: forgeClient, Git: mirror, Store: p.store, Budget: limiter, Prompts: prompts, Checkout: fakeCheckout{},
		Runner: runner.New(runner.RemoteRunner{Send: p.sendToWorker}, runner.Options{
			Store: p.store, Objects: mirror, Agents: bindAgents(s.Agent), Limiter: limiter, CircuitBreaker: &runner.CircuitBreaker{}, Redact: secrets.Redact, Events: p.handleEvent,
		}),
		Redactor: sanitize.Redactor{Secrets: secrets, PrivateDirs: textutil.PathAliases{}.WithAlias(m.StateDir, "$DROVER_STATE_DIR")},
		Events:   p.handleEvent, Self: claim.Process{Machine: m.Name, ID: p.name}, IsAlive: m.isProcessAlive, Salt: m.Name,
	})
	session := core.Session{PrepareOnly: s.isPrepareOnly, LimitUSD: s.limitUSD}
	if s.answer != nil {
		session.Prompter = scriptedPrompter(s.answer)
	}
	if s.confirmIssues != nil {
		session.Confirmer = scriptedConfirmer(s.confirmIssues)
	}
	labels := core.ResolveLabels(s.Labels, forgeClient.Info())
	return components{
		services: services, pipeline: services.NewPipeline(labels, session), labels: labels,
		reader: &report.Reader{Jobs: services.Jobs, Store: p.store, Events: p.handleEvent},
	}, nil
}

// scriptedPrompter returns the line that the user types for a job's question.
type scriptedPrompter func(*job.Record) string

func (answer scriptedPrompter) AskQuestion(_ context.Context, record *job.Record) (job.Answer, bool) {
	line := answer(record)
	return job.ParseAnswer(line), line != ""
}

// scriptedConfirmer returns the issues that the user selects.
type scriptedConfirmer func(offered []issue.Key) []issue.Key

func (confirm scriptedConfirmer) ConfirmIssues(_ context.Context, issues []scheduler.ReadyIssue) []issue.Key {
	offered := make([]issue.Key, len(issues))
	for i, ready := range issues {
		offered[i] = ready.Key
	}
	return confirm(offered)
}

func (p *Process) handleEvent(e event.Event) {
	p.recordEvent(e)
	p.update(func(r *Result) {
		if url := e.FindAttr(event.PullRequestURL); e.Kind == event.JobOutcome && url != "" && !slices.Contains(r.PullRequestURLs, url) {
			r.PullRequestURLs = append(r.PullRequestURLs, url)
		}
	})
}

func bindAgents(c config.Agent) runner.Agents {
	agents := runner.Agents{Roles: map[job.Role]runner.AgentBinding{}}
	for _, role := range job.Roles {
		resolved := c.ResolveRole(string(role))
		agents.Roles[role] = runner.AgentBinding{Program: resolved.Kind, Model: resolved.Model}
	}
	if fallback, exists := c.ResolveFallback(); exists {
		agents.Fallback = runner.AgentBinding{Program: fallback.Kind, Model: fallback.Model}
	}
	return agents
}
