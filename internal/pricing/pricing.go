// Package pricing estimates the cost of tokens, for agents that do not report a cost. It does no I/O.
package pricing

import (
	"cmp"
	"strings"
)

// Rate is a model's price, in US dollars for a million tokens.
type Rate struct {
	Input  float64 `toml:"input"`
	Output float64 `toml:"output"`
	// CachedInput is the rate for input read from the cache. Zero means a tenth of Input.
	CachedInput float64 `toml:"cached_input"`
	// CacheWrite is the rate for input written to the cache. Zero means the same as Input.
	CacheWrite float64 `toml:"cache_write"`
}

// Tokens is a count of tokens, each in one class only.
type Tokens struct {
	Input, CachedInput, CacheWrite, Output int64
	// LongCacheWrite is input that Anthropic caches for an hour, at twice the price of other input.
	LongCacheWrite int64
}

// TotalInput counts the input, cached or not.
func (t Tokens) TotalInput() int64 { return t.Input + t.CachedInput + t.CacheWrite + t.LongCacheWrite }

// Table contains the user's rates, keyed by a substring of the model name. They take precedence over builtInRates, so a
// nil Table is valid.
type Table map[string]Rate

// EstimateCost returns the cost of usage for model, in US dollars.
func (t Table) EstimateCost(model string, usage Tokens) float64 {
	r, _ := t.LookupRate(model)
	return (r.Input*float64(usage.Input+2*usage.LongCacheWrite) + r.Output*float64(usage.Output) +
		cmp.Or(r.CachedInput, r.Input/10)*float64(usage.CachedInput) +
		cmp.Or(r.CacheWrite, r.Input)*float64(usage.CacheWrite)) / 1e6
}

// LookupRate returns the rate of the longest key that is a substring of model. An unknown model gets the high
// fallbackRate, so that a budget stops early rather than late.
func (t Table) LookupRate(model string) (rate Rate, known bool) {
	for _, table := range []Table{t, builtInRates} {
		best := ""
		for key := range table {
			longer := cmp.Or(cmp.Compare(len(key), len(best)), strings.Compare(key, best)) > 0
			if longer && strings.Contains(strings.ToLower(model), strings.ToLower(key)) {
				best = key
			}
		}
		if best != "" {
			return table[best], true
		}
	}
	return fallbackRate, false
}
