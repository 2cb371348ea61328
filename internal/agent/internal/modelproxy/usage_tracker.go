package modelproxy

import (
	"cmp"
	"sync"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/jsonl"
	"github.com/drover/drover/internal/pricing"
)

// usageTracker tracks a call's usage. It is safe for concurrent use, and serializes the reports to the host.
type usageTracker struct {
	host      agent.Host
	prices    pricing.Table
	budgetUSD float64

	mu                   sync.Mutex
	counted              agent.Usage // from the provider's replies
	programUsage         agent.Usage // as reported by the program for the same requests
	reported             agent.Usage
	hasLoggedMissingRate bool
}

// usageEntry is the part of usageTracker.counted that one reply has added.
type usageEntry agent.Usage

func newUsageTracker(call agent.Call, host agent.Host) *usageTracker {
	return &usageTracker{host: host, prices: call.Prices, budgetUSD: call.BudgetUSD}
}

// updateEntry replaces entry with tokens, at the rate of replyModel or, if that has none, of requestModel.
func (l *usageTracker) updateEntry(entry *usageEntry, tokens pricing.Tokens, replyModel, requestModel string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	model := replyModel
	if _, isKnown := l.prices.LookupRate(model); !isKnown {
		model = cmp.Or(requestModel, model)
	}
	if _, isKnown := l.prices.LookupRate(model); !isKnown && !l.hasLoggedMissingRate {
		l.hasLoggedMissingRate = true
		jsonl.LogMessage(l.host, "A high default price applies, since [prices] has no rate for the model "+model)
	}
	updated := usageEntry{CostUSD: l.prices.EstimateCost(model, tokens), InputTokens: tokens.TotalInput(), OutputTokens: tokens.Output}
	l.counted.CostUSD += updated.CostUSD - entry.CostUSD
	l.counted.InputTokens += updated.InputTokens - entry.InputTokens
	l.counted.OutputTokens += updated.OutputTokens - entry.OutputTokens
	*entry = updated
}

func (l *usageTracker) setProgramUsage(usage agent.Usage) {
	l.mu.Lock()
	l.programUsage = usage
	l.mu.Unlock()
	l.reportTotal()
}

// reportTotal sends the total to the host if it has changed.
func (l *usageTracker) reportTotal() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if total := l.computeTotal(); total != l.reported {
		l.reported = total
		l.host.ReportUsage(total)
	}
}

func (l *usageTracker) getTotal() agent.Usage {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.computeTotal()
}

// computeTotal requires l.mu.
func (l *usageTracker) computeTotal() agent.Usage {
	return agent.Usage{
		CostUSD:      max(l.counted.CostUSD, l.programUsage.CostUSD),
		InputTokens:  max(l.counted.InputTokens, l.programUsage.InputTokens),
		OutputTokens: max(l.counted.OutputTokens, l.programUsage.OutputTokens),
	}
}

func (l *usageTracker) isBudgetSpent() bool {
	return l.budgetUSD > 0 && l.getTotal().CostUSD >= l.budgetUSD
}

func (l *usageTracker) hasReplies() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.counted != agent.Usage{}
}
