package codex

import (
	"cmp"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/pricing"
)

// usage is the API's token counts for one reply or an entire call.
type usage struct {
	Input      uint32 `json:"input_tokens"` // includes Cached and CacheWrite
	Cached     uint32 `json:"cached_input_tokens"`
	CacheWrite uint32 `json:"cache_write_input_tokens"`
	Output     uint32 `json:"output_tokens"` // reasoning included
}

// sessionRecord is one line of Codex's session file.
type sessionRecord struct {
	Type    string
	Payload struct {
		Model string
		Usage usage
	}
}

// meter tracks a call's cumulative usage. Codex prints token counts only at the end and never prints the model name,
// but writes both to its session file after each reply. The agent's commands can modify that file, so no record
// lowers the total.
type meter struct {
	prices pricing.Table
	model  string
	total  agent.Usage
}

func (m *meter) addRecord(r *sessionRecord) {
	switch r.Type {
	case "turn_context":
		m.model = cmp.Or(m.model, r.Payload.Model)
	case "token_usage_record":
		u := m.computeUsage(cmp.Or(r.Payload.Model, m.model), r.Payload.Usage)
		m.total.CostUSD += u.CostUSD
		m.total.InputTokens += u.InputTokens
		m.total.OutputTokens += u.OutputTokens
	}
}

// applyFinalUsage replaces the total with callUsage if the session file reported fewer tokens.
func (m *meter) applyFinalUsage(callUsage usage) {
	if u := m.computeUsage(m.model, callUsage); u.InputTokens > m.total.InputTokens || u.OutputTokens > m.total.OutputTokens {
		u.CostUSD = max(u.CostUSD, m.total.CostUSD)
		m.total = u
	}
}

func (m *meter) computeUsage(model string, u usage) agent.Usage {
	t := pricing.Tokens{CachedInput: int64(u.Cached), CacheWrite: int64(u.CacheWrite), Output: int64(u.Output)}
	t.Input = max(int64(u.Input)-t.TotalInput(), 0)
	return agent.Usage{CostUSD: m.prices.EstimateCost(model, t), InputTokens: t.TotalInput(), OutputTokens: t.Output}
}
