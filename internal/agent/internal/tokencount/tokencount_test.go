package tokencount

import (
	"encoding/json"
	"testing"

	"github.com/drover/drover/internal/pricing"
)

func TestUnmarshalJSON_SplitsEachAPIsUsageIntoPriceClasses(t *testing.T) {
	for name, c := range map[string]struct {
		usage    string
		expected pricing.Tokens
	}{
		"Anthropic Messages": {
			`{"input_tokens": 10, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 30, "cache_creation": {"ephemeral_1h_input_tokens": 5}, "output_tokens": 4}`,
			pricing.Tokens{Input: 10, CachedInput: 20, CacheWrite: 25, LongCacheWrite: 5, Output: 4},
		},
		"OpenAI Responses": {
			`{"input_tokens": 60, "input_tokens_details": {"cached_tokens": 20, "cache_write_tokens": 30}, "output_tokens": 4}`,
			pricing.Tokens{Input: 10, CachedInput: 20, CacheWrite: 30, Output: 4},
		},
		"OpenAI Chat Completions": {
			`{"prompt_tokens": 30, "prompt_tokens_details": {"cached_tokens": 20}, "completion_tokens": 4}`,
			pricing.Tokens{Input: 10, CachedInput: 20, Output: 4},
		},
		"Gemini": {
			`{"promptTokenCount": 27, "toolUsePromptTokenCount": 3, "cachedContentTokenCount": 20, "candidatesTokenCount": 1, "thoughtsTokenCount": 3}`,
			pricing.Tokens{Input: 10, CachedInput: 20, Output: 4},
		},
		"negative counts":       {`{"input_tokens": -5, "output_tokens": -5}`, pricing.Tokens{}},
		"a field of other type": {`{"input_tokens": "many", "output_tokens": 4}`, pricing.Tokens{Output: 4}},
		"inconsistent counts":   {`{"prompt_tokens": 1, "prompt_tokens_details": {"cached_tokens": 20}, "cache_creation": {"ephemeral_1h_input_tokens": 5}}`, pricing.Tokens{CachedInput: 20}},
	} {
		var counts Counts
		if err := json.Unmarshal([]byte(c.usage), &counts); err != nil || counts.ToTokens() != c.expected {
			t.Errorf("%s: got %+v and %v, expected %+v", name, counts.ToTokens(), err, c.expected)
		}
	}
}

func TestMerge_KeepsTheLargestOfEachCount(t *testing.T) {
	actual := Counts{Input: 10, CacheRead: 5, Output: 1}
	actual.Merge(Counts{CacheWrite: 3, LongCacheWrite: 2, Output: 9})
	if expected := (Counts{Input: 10, CacheRead: 5, CacheWrite: 3, LongCacheWrite: 2, Output: 9}); actual != expected {
		t.Errorf("got %+v, expected %+v", actual, expected)
	}
}
