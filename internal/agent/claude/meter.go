package claude

import (
	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/tokencount"
	"github.com/drover/drover/internal/pricing"
)

// meter tracks a call's cumulative usage. Messages are sequential and each is reported several times, so only the
// latest message is tracked separately.
type meter struct {
	prices         pricing.Table // used only until Claude Code reports the cost
	previousUsage  agent.Usage
	latest         message
	uncountedBytes int // bytes of the latest message that no token count covers yet
}

func (m *meter) recordMessage(msg message) {
	if msg.ID != m.latest.ID {
		*m = meter{prices: m.prices, previousUsage: m.total(), latest: message{ID: msg.ID, Model: msg.Model}}
	}
	m.latest.Usage.Merge(msg.Usage)
}

func (m *meter) addOutputBytes(bytes int) { m.uncountedBytes += bytes }

// finishMessage merges the final token counts t into the latest message.
func (m *meter) finishMessage(t tokencount.Counts) {
	m.latest.Usage.Merge(t)
	m.uncountedBytes = 0
}

// applyFinalUsage replaces the estimate with the usage in result. An aborted call reports no cost, in which case the
// estimate is kept.
func (m *meter) applyFinalUsage(result *event) {
	if result.TotalCostUSD <= 0 {
		return
	}
	var input, output int64
	for _, u := range result.ModelUsage {
		input += u.InputTokens + u.CacheReadInputTokens + u.CacheCreationInputTokens
		output += u.OutputTokens
	}
	estimate := m.total()
	*m = meter{prices: m.prices, previousUsage: agent.Usage{
		CostUSD: result.TotalCostUSD, InputTokens: max(input, estimate.InputTokens), OutputTokens: max(output, estimate.OutputTokens),
	}}
}

func (m *meter) total() agent.Usage {
	// Rounding down to a multiple of step avoids a usage report for each chunk of a long reply.
	const step = 256
	t := m.latest.Usage
	t.Merge(tokencount.Counts{Output: int64(m.uncountedBytes / tokencount.BytesPerToken / step * step)})
	return agent.Usage{
		CostUSD:      m.previousUsage.CostUSD + m.prices.EstimateCost(m.latest.Model, t.ToTokens()),
		InputTokens:  m.previousUsage.InputTokens + t.Input,
		OutputTokens: m.previousUsage.OutputTokens + t.Output,
	}
}
