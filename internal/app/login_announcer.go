package app

import (
	"context"
	"sync"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/runner"
)

// loginAnnouncer is a runner that reports the billed logins before its first agent call.
type loginAnnouncer struct {
	next   runner.Runner
	agents runner.Agents
	events event.Sink
	once   sync.Once
}

func (a *loginAnnouncer) RunAgent(ctx context.Context, spec runner.Spec, progress runner.Progress) (runner.Outcome, error) {
	a.once.Do(func() {
		logins, _ := a.agents.CheckSetup() // Prepare has reported any error
		for _, login := range logins {
			a.events.Info(event.AgentLogin, "", "the agent uses {login}", login)
		}
	})
	return a.next.RunAgent(ctx, spec, progress)
}

func (a *loginAnnouncer) RunChecks(ctx context.Context, spec runner.CheckSpec, progress runner.Progress) (runner.CheckResult, error) {
	return a.next.RunChecks(ctx, spec, progress)
}
