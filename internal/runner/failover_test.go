package runner

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/job"
)

// setOutages makes each binding cost $1 and report its outage, or succeed if it has none.
func (f *layersFixture) setOutages(outages map[AgentBinding]agent.Outage) {
	f.execute = func(_ context.Context, spec Spec, progress Progress) (Outcome, error) {
		progress.OnUsage(job.Usage{USD: 1})
		if outage, exists := outages[spec.Binding]; exists {
			return Outcome{Changeset: draftChangeset, Outage: &outage}, nil
		}
		return doneOutcome, nil
	}
}

func (f *layersFixture) listRecordedModels() (models []string) {
	for _, record := range f.listRecords() {
		models = append(models, record.Model)
	}
	return models
}

func TestFailover_ContinuesWithFallbackUntilOutageEnds(t *testing.T) {
	runWithLayers(t, func(t *testing.T, f *layersFixture) {
		f.options.Agents.Fallback = fallbackBinding
		f.setOutages(map[AgentBinding]agent.Outage{primaryBinding: {Kind: agent.UsageLimit, RetryAfter: time.Hour}})

		outcome := f.runCall(newImplementerSpec("first"))
		f.setOutages(nil)
		f.runCall(newImplementerSpec("second"))
		time.Sleep(time.Hour)
		f.runCall(newImplementerSpec("third"))

		assertNoDiff(t, "the outcome", outcome, Outcome{Result: doneOutcome.Result, Changeset: doneOutcome.Changeset, Usage: job.Usage{USD: 2}})
		assertNoDiff(t, "the fallback's draft", f.executedSpecs[1].Draft, draftChangeset)
		assertNoDiff(t, "the fallback's budget", f.executedSpecs[1].BudgetUSD, 9)
		assertNoDiff(t, "the models", f.listRecordedModels(), []string{"large", "small", "small", "large"})
		assertNoDiff(t, "the number of warnings", len(f.events), 1)
		totalUSD, _ := f.options.Limiter.SpendLog.ReadTodayTotal()
		assertNoDiff(t, "the daily total", totalUSD, 4)
	})
}

func TestFailover_ReturnsOutageThatEndsFirst(t *testing.T) {
	short, long := agent.Outage{Kind: agent.Unavailable, RetryAfter: time.Minute}, agent.Outage{Kind: agent.UsageLimit, RetryAfter: time.Hour}
	auth := agent.Outage{Kind: agent.Auth}
	for name, test := range map[string]struct{ primary, fallback, expected agent.Outage }{
		"primary ends first":     {short, long, short},
		"fallback ends first":    {long, short, short},
		"primary needs a login":  {auth, long, long},
		"fallback needs a login": {long, auth, long},
	} {
		t.Run(name, func(t *testing.T) {
			runWithLayers(t, func(t *testing.T, f *layersFixture) {
				f.options.Agents.Fallback = fallbackBinding
				f.setOutages(map[AgentBinding]agent.Outage{primaryBinding: test.primary, fallbackBinding: test.fallback})

				assertNoDiff(t, "the outage", f.runCall(newImplementerSpec("first")).Outage, &test.expected)
				assertNoDiff(t, "the outage of the next call", f.runCall(newImplementerSpec("second")).Outage, &test.expected)
				assertNoDiff(t, "the models", f.listRecordedModels(), []string{"large", "small"})
			})
		})
	}
}

func TestFailover_DoesNotUseFallback(t *testing.T) {
	for name, test := range map[string]struct {
		kind       agent.OutageKind
		budgetUSD  float64
		hasBreaker bool
	}{
		"after a setup failure":   {OutageSetup, 5, true},
		"after a service failure": {OutageService, 5, true},
		"without budget":          {agent.UsageLimit, 1, true},
		"for a remote worker":     {agent.UsageLimit, 5, false},
	} {
		t.Run(name, func(t *testing.T) {
			runWithLayers(t, func(t *testing.T, f *layersFixture) {
				if f.options.Agents.Fallback = fallbackBinding; !test.hasBreaker {
					f.options.CircuitBreaker = nil
				}
				f.setOutages(map[AgentBinding]agent.Outage{primaryBinding: {Kind: test.kind}})
				spec := newImplementerSpec("step")
				spec.BudgetUSD = test.budgetUSD

				assertNoDiff(t, "the outcome", f.runCall(spec).String(), "paused: "+string(test.kind))
				assertNoDiff(t, "the models", f.listRecordedModels(), []string{"large"})
			})
		})
	}
}

func TestCircuitBreaker_DoublesBackoffUntilSuccess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var breaker CircuitBreaker
		recordOutage := func() time.Duration {
			outage := &agent.Outage{Kind: agent.Unavailable}
			breaker.recordResult(primaryBinding, outage)
			return outage.RetryAfter
		}
		for _, seconds := range []time.Duration{15, 30, 60, 120, 240, 480, 960, 1800, 1800} {
			assertNoDiff(t, "the backoff", recordOutage(), seconds*time.Second)
			assertNoDiff(t, "the backoff of a concurrent call", recordOutage(), seconds*time.Second)
			time.Sleep(seconds * time.Second)
		}

		breaker.recordResult(primaryBinding, nil)
		assertNoDiff(t, "the backoff after a success", recordOutage(), minBackoff)

		breaker.recordResult(primaryBinding, nil)
		if breaker.getActiveOutage(primaryBinding) == nil || breaker.getActiveOutage(fallbackBinding) != nil {
			t.Error("expected the outage to outlast the success of a concurrent call, and to affect only its binding")
		}
	})
}
