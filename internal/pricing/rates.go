package pricing

var fallbackRate = newAnthropicRate(8, 0.8)

// builtInRates contains standard-speed list prices for prompts below the long-context threshold. Anthropic's are the
// rates in Claude Code 2.1.358. OpenAI's and Google's are from the models.dev catalog in OpenCode 1.19.5. GPT-6.2's are
// from LiteLLM's announcement, with cache writes assumed to be priced as for GPT-6.
var builtInRates = Table{
	"haiku": newAnthropicRate(0.1, 0.01), "haiku-4": newAnthropicRate(1, 0.1),
	"sonnet": newAnthropicRate(2, 0.1), "sonnet-4": newAnthropicRate(3, 0.3), "sonnet-5": newAnthropicRate(2, 0.2), "sonnet-5-": newAnthropicRate(2, 0.1),
	"opus": newAnthropicRate(4, 0.2), "opus-4": newAnthropicRate(5, 0.5), "opus-5": newAnthropicRate(5, 0.5), "opus-5-": newAnthropicRate(4, 0.2),
	"fable": newAnthropicRate(8, 0.2), "fable-5": newAnthropicRate(10, 1), "fable-5-1": newAnthropicRate(10, 0.25), "fable-5-2": newAnthropicRate(8, 0.2),

	"-astra":        {Input: 10, Output: 50, CacheWrite: 12.5}, // GPT-6's rate, also the fallback for versions without a row
	"gpt-6.2-astra": {Input: 8, Output: 40, CachedInput: 0.4, CacheWrite: 10},
	"gpt-6.2-sol":   {Input: 2, Output: 10, CacheWrite: 2.5},
	"gpt-6.1-sol":   {Input: 2, Output: 10, CachedInput: 0.1, CacheWrite: 2.5},
	"gpt-6.1-terra": {Input: 1, Output: 5, CachedInput: 0.05, CacheWrite: 1.25},
	"gpt-6-sol":     {Input: 2, Output: 10, CacheWrite: 2.5},
	"gpt-6-luna":    {Input: 0.1, Output: 0.5, CacheWrite: 0.125},
	"gpt-5.6":       {Input: 4, Output: 20, CacheWrite: 5},
	"gpt-5.6-terra": {Input: 2, Output: 12, CacheWrite: 2.5},
	"gpt-5.6-luna":  {Input: 0.2, Output: 1.2, CacheWrite: 0.25},
	"gpt-5.5":       {Input: 5, Output: 30},
	"gpt-5.5-pro":   {Input: 30, Output: 180, CachedInput: 30},
	"gpt-5.4":       {Input: 2.5, Output: 15},
	"gpt-5.4-pro":   {Input: 30, Output: 180, CachedInput: 30},
	"gpt-5.4-mini":  {Input: 0.75, Output: 4.5},
	"gpt-5.4-nano":  {Input: 0.2, Output: 1.25},
	"gpt-5.3-codex": {Input: 1.75, Output: 14},
	"gpt-5-mini":    {Input: 0.25, Output: 2},
	"gpt-5-nano":    {Input: 0.05, Output: 0.4},

	"gemini":                   {Input: 2, Output: 12}, // Pro's rate, for when the program selects the model
	"gemini-4-argon":           {Input: 2, Output: 10, CachedInput: 0.1},
	"gemini-3.8-flash":         {Input: 0.75, Output: 3.75},
	"gemini-3.7-flash":         {Input: 0.75, Output: 3.75},
	"gemini-3.6-flash":         {Input: 0.75, Output: 3.75},
	"gemini-3.5-flash":         {Input: 1.5, Output: 9},
	"gemini-3.5-flash-lite":    {Input: 0.3, Output: 2.5},
	"gemini-3.1-pro":           {Input: 2, Output: 12},
	"gemini-3.1-flash-lite":    {Input: 0.25, Output: 1.5},
	"gemini-3-flash":           {Input: 0.5, Output: 3},
	"gemini-2.5-pro":           {Input: 1.25, Output: 10},
	"gemini-2.5-flash":         {Input: 0.3, Output: 2.5},
	"gemini-2.5-flash-lite":    {Input: 0.1, Output: 0.4},
	"gemini-pro-latest":        {Input: 2, Output: 12},
	"gemini-flash-latest":      {Input: 0.75, Output: 3.75},
	"gemini-flash-lite-latest": {Input: 0.3, Output: 2.5},
}

// newAnthropicRate derives the output and cache write rates from input.
func newAnthropicRate(input, cached float64) Rate {
	return Rate{Input: input, Output: 5 * input, CachedInput: cached, CacheWrite: 1.25 * input}
}
