// Package tokencount decodes the token counts in the replies of model APIs.
package tokencount

import (
	"encoding/json"

	"github.com/drover/drover/internal/pricing"
)

// BytesPerToken estimates the token count of text for which the provider has reported none.
const BytesPerToken = 4

// Counts are the token counts of one reply.
type Counts struct {
	Input          int64 // includes CacheRead and CacheWrite
	CacheRead      int64
	CacheWrite     int64 // includes LongCacheWrite
	LongCacheWrite int64
	Output         int64 // includes reasoning
}

type inputDetails struct {
	CacheRead  int64 `json:"cached_tokens"`
	CacheWrite int64 `json:"cache_write_tokens"`
}

// wireFormat is the union of the APIs' usage objects.
type wireFormat struct {
	// Anthropic Messages and OpenAI Responses. Only OpenAI's Input includes cached tokens.
	Input         int64        `json:"input_tokens"`
	Output        int64        `json:"output_tokens"`
	InputDetails  inputDetails `json:"input_tokens_details"`
	CacheRead     int64        `json:"cache_read_input_tokens"`
	CacheWrite    int64        `json:"cache_creation_input_tokens"`
	CacheCreation struct {
		OneHour int64 `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`

	// OpenAI Chat Completions.
	Prompt        int64        `json:"prompt_tokens"`
	Completion    int64        `json:"completion_tokens"`
	PromptDetails inputDetails `json:"prompt_tokens_details"`

	// Gemini.
	PromptTokenCount, ToolUsePromptTokenCount, CachedContentTokenCount, CandidatesTokenCount, ThoughtsTokenCount int64
}

// UnmarshalJSON decodes a usage object of any supported API. A field of another type counts as 0.
func (c *Counts) UnmarshalJSON(data []byte) error {
	var w wireFormat
	_ = json.Unmarshal(data, &w) // an error would stop the decoding of the enclosing event
	*c = Counts{
		Input:          max(w.Input+w.CacheRead+w.CacheWrite, w.Prompt, w.PromptTokenCount+w.ToolUsePromptTokenCount, 0),
		CacheRead:      max(w.CacheRead, w.InputDetails.CacheRead, w.PromptDetails.CacheRead, w.CachedContentTokenCount, 0),
		CacheWrite:     max(w.CacheWrite, w.InputDetails.CacheWrite, w.PromptDetails.CacheWrite, 0),
		LongCacheWrite: max(w.CacheCreation.OneHour, 0),
		Output:         max(w.Output, w.Completion, w.CandidatesTokenCount+w.ThoughtsTokenCount, 0),
	}
	return nil
}

// Merge adds another report on the same reply. Reports are cumulative and may omit counts.
func (c *Counts) Merge(other Counts) {
	c.Input, c.Output = max(c.Input, other.Input), max(c.Output, other.Output)
	c.CacheRead, c.CacheWrite = max(c.CacheRead, other.CacheRead), max(c.CacheWrite, other.CacheWrite)
	c.LongCacheWrite = max(c.LongCacheWrite, other.LongCacheWrite)
}

// ToTokens splits the counts into the disjoint classes that have a price.
func (c Counts) ToTokens() pricing.Tokens {
	long := min(c.LongCacheWrite, c.CacheWrite)
	return pricing.Tokens{
		Input: max(c.Input-c.CacheRead-c.CacheWrite, 0), CachedInput: c.CacheRead,
		CacheWrite: c.CacheWrite - long, LongCacheWrite: long, Output: c.Output,
	}
}
