package acp

import (
	"cmp"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/pricing"
)

// meter tracks a call's cumulative usage from the most precise source available: per-request usage if the profile
// provides it, else the protocol's cost, else the token counts at the end of a turn, else the context size.
type meter struct {
	prices        pricing.Table
	report        func(agent.Usage)
	fallbackModel string // used for pricing if the model name, such as "auto", has no rate

	mu            sync.Mutex
	model         string
	requestUsage  agent.Usage
	billedUSD     float64
	turnUsage     agent.Usage
	estimate      pricing.Tokens // for the current turn
	contextTokens int64
}

func (m *meter) setModel(model string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, known := m.prices.LookupRate(model); !known {
		model = cmp.Or(m.fallbackModel, model)
	}
	m.model = model
}

func (m *meter) applyUsageUpdate(u *sdk.SessionUsageUpdate) {
	m.mutateAndReport(func() {
		if u.Cost != nil && u.Cost.Currency == "USD" {
			m.billedUSD = max(m.billedUSD, u.Cost.Amount)
		}
		// A new context size indicates another request. The previously sent tokens count as cached.
		if u.Used > 0 && u.Used != m.contextTokens {
			cached := min(m.contextTokens, u.Used)
			m.estimate.CachedInput += cached
			m.estimate.Input += u.Used - cached
			m.contextTokens = u.Used
		}
	})
}

func (m *meter) endTurn(response sdk.PromptResponse) {
	m.mutateAndReport(func() {
		if response.Usage == nil || response.Usage.InputTokens+response.Usage.OutputTokens <= 0 {
			return
		}
		used := convertUsage(response.Usage)
		// Gemini CLI lists the models that it used, but not the cached tokens per model.
		var quota struct {
			Models []struct{ Model string } `json:"model_usage"`
		}
		var usd float64
		if response.Meta.Get("quota", &quota) == nil {
			for _, named := range quota.Models {
				usd = max(usd, m.prices.EstimateCost(named.Model, used))
			}
		}
		m.estimate = pricing.Tokens{}
		m.turnUsage = m.addTokens(m.turnUsage, used, usd)
	})
}

func convertUsage(u *sdk.Usage) pricing.Tokens {
	count := func(n *int64) int64 { return max(*cmp.Or(n, new(int64)), 0) }
	t := pricing.Tokens{
		Input: count(&u.InputTokens), CachedInput: count(u.CachedReadTokens), CacheWrite: count(u.CachedWriteTokens),
		Output: count(&u.OutputTokens) + count(u.ThoughtTokens),
	}
	// Agents differ on whether InputTokens includes cached tokens. TotalTokens shows which convention applies.
	if u.TotalTokens < t.TotalInput()+u.OutputTokens {
		t.Input = max(t.Input-t.CachedInput-t.CacheWrite, 0)
	}
	return t
}

// addRequest adds the usage of one request. usd is its cost, or 0 if unknown.
func (m *meter) addRequest(used pricing.Tokens, usd float64) {
	m.mutateAndReport(func() { m.requestUsage = m.addTokens(m.requestUsage, used, usd) })
}

func (m *meter) addTokens(u agent.Usage, used pricing.Tokens, usd float64) agent.Usage {
	if usd <= 0 {
		usd = m.prices.EstimateCost(m.model, used)
	}
	return agent.Usage{CostUSD: u.CostUSD + usd, InputTokens: u.InputTokens + used.TotalInput(), OutputTokens: u.OutputTokens + used.Output}
}

// mutateAndReport calls apply and reports a changed total while holding m.mu, which keeps the reports ordered.
func (m *meter) mutateAndReport(apply func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	before := m.computeTotalLocked()
	apply()
	if after := m.computeTotalLocked(); after != before {
		m.report(after)
	}
}

func (m *meter) computeTotalLocked() agent.Usage {
	// If requestUsage is below the protocol's count, some requests were missed or have not been reported yet.
	if u := m.requestUsage; u != (agent.Usage{}) && u.InputTokens >= m.turnUsage.InputTokens {
		u.CostUSD = max(u.CostUSD, m.billedUSD)
		return u
	}
	u := m.addTokens(m.turnUsage, m.estimate, 0)
	u.CostUSD = cmp.Or(m.billedUSD, u.CostUSD)
	return u
}

func (m *meter) total() agent.Usage {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.computeTotalLocked()
}

// hasReportedUsage reports whether the total is based on more than the context size.
func (m *meter) hasReportedUsage() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.billedUSD > 0 || m.turnUsage != agent.Usage{} || m.requestUsage != agent.Usage{}
}
