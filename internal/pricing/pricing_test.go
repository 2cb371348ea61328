package pricing

import (
	"math"
	"testing"
)

func TestLookupRate_UsesLongestMatchingKey(t *testing.T) {
	overrides := Table{"GPT-5.4": {Input: 7}, "llama": {}}
	for model, expected := range map[string]float64{
		"gpt-6.3-astra":                   10,
		"openai/gpt-5.6-sol":              4,
		"gpt-5.6-luna":                    0.2,
		"models/Gemini-2.5-Flash-Lite":    0.1,
		"gemini-3.1-pro-preview":          2,
		"us.anthropic.claude-opus-4-5-v1": 5,
		"gpt-5.4-mini":                    7, // the user's key takes precedence over a longer built-in key
		"llama3":                          0,
	} {
		if rate, known := overrides.LookupRate(model); !known || rate.Input != expected {
			t.Errorf("%s costs %+v (known: %t), expected %g for input", model, rate, known, expected)
		}
	}
}

func TestLookupRate_UnknownModelUsesFallback(t *testing.T) {
	for _, model := range []string{"", "mystery-1"} {
		if rate, known := Table(nil).LookupRate(model); known || rate != fallbackRate || rate.Output == 0 {
			t.Errorf("%q costs %+v (known: %t)", model, rate, known)
		}
	}
}

func TestEstimateCost_AppliesRatePerTokenClass(t *testing.T) {
	overrides := Table{"full": {Input: 2, CachedInput: 1, CacheWrite: 3, Output: 5}, "bare": {Input: 2, Output: 5}}
	usage := Tokens{Input: 1e6, CachedInput: 1e7, CacheWrite: 1e8, Output: 1e9}
	for model, expected := range map[string]float64{"full": 5312, "bare": 5204} {
		if actual := overrides.EstimateCost(model, usage); math.Abs(actual-expected) > 1e-6 {
			t.Errorf("%s costs $%g, expected $%g", model, actual, expected)
		}
	}
}
