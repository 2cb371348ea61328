package runner

import (
	"cmp"
	"context"
	"strings"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/job"
)

// AgentBinding is an agent and the model that it runs.
type AgentBinding struct {
	Program string // the agent's kind, or the base name of its command
	Agent   agent.Agent
	Model   string
}

// String returns the display name of b.
func (b AgentBinding) String() string { return strings.TrimSpace(b.Program + " " + b.Model) }

// Agents holds the configured agents.
type Agents struct {
	Roles    map[job.Role]AgentBinding
	Fallback AgentBinding // the zero value if no fallback is configured
}

// HasFallback reports whether a fallback is configured.
func (a Agents) HasFallback() bool { return a.Fallback != AgentBinding{} }

// failover is the layer that sets Spec.Binding. If an agent has an outage during a call, the fallback continues from its
// changeset.
type failover struct {
	next    Runner
	agents  Agents
	breaker *CircuitBreaker
	events  event.Sink
}

func (f failover) RunAgent(ctx context.Context, spec Spec, progress Progress) (Outcome, error) {
	if spec.Binding = f.agents.Roles[spec.Role]; f.breaker == nil {
		return f.next.RunAgent(ctx, spec, progress)
	}
	outcome := Outcome{Changeset: spec.Draft}
	for tried := map[AgentBinding]bool{}; ; {
		binding, outage := f.selectAgent(spec.Binding)
		if outage != nil || tried[binding] {
			outcome.Outage = cmp.Or(outage, outcome.Outage)
			return outcome, nil
		}
		tried[binding] = true
		previousUsage, attempt, inner := outcome.Usage, spec, progress
		attempt.DraftIsMerge = spec.DraftIsMerge && outcome.Changeset == spec.Draft
		attempt.Binding, attempt.Draft, attempt.BudgetUSD = binding, outcome.Changeset, spec.BudgetUSD-previousUsage.USD
		inner.OnUsage = func(total job.Usage) { progress.reportUsage(previousUsage.Add(total)) }
		var err error
		outcome, err = f.next.RunAgent(ctx, attempt, inner)
		outcome.Usage = previousUsage.Add(outcome.Usage)
		if outcome.hasAgentOutage() || outcome.Result.Status != "" {
			f.breaker.recordResult(binding, outcome.Outage)
		}
		if err != nil || !outcome.hasAgentOutage() || !f.agents.HasFallback() || outcome.Usage.USD >= spec.BudgetUSD || ctx.Err() != nil {
			return outcome, err
		}
	}
}

func (f failover) RunChecks(ctx context.Context, spec CheckSpec, progress Progress) (CheckResult, error) {
	return f.next.RunChecks(ctx, spec, progress)
}

// selectAgent returns primary, or the fallback while primary has an outage. If neither is available, it returns the
// outage that ends first.
func (f failover) selectAgent(primary AgentBinding) (AgentBinding, *agent.Outage) {
	outage := f.breaker.getActiveOutage(primary)
	if outage == nil || !f.agents.HasFallback() {
		return primary, outage
	}
	fallbackOutage := f.breaker.getActiveOutage(f.agents.Fallback)
	switch {
	case fallbackOutage == nil:
		if f.breaker.markOutageReported(primary) {
			f.events.Warn(event.AgentFallback, "", "{agent} is paused ({cause}), so calls use the fallback {fallback}", primary, cmp.Or(outage.Detail, string(outage.Kind)), f.agents.Fallback)
		}
		return f.agents.Fallback, nil
	// An authentication outage does not end by itself, so prefer the other outage.
	case outage.Kind == agent.Auth && fallbackOutage.Kind != agent.Auth, fallbackOutage.Kind != agent.Auth && fallbackOutage.RetryAfter < outage.RetryAfter:
		return primary, fallbackOutage
	}
	return primary, outage
}
