package acp

import (
	"context"

	"github.com/drover/drover/internal/agent/internal/jsonl"
	"github.com/drover/drover/internal/pricing"
)

// geminiMessage is one line of Gemini CLI's session file. A message is written again whenever it changes.
type geminiMessage struct {
	ID, Model string
	Tokens    *struct {
		Input                          uint32 // includes cached tokens
		Cached, Output, Thoughts, Tool uint32
	}
}

// startGeminiMeter adds each reply in the session file to m until stop is called. Over the protocol, Gemini CLI
// reports tokens only at the end of a successful turn.
func startGeminiMeter(home string, m *meter) (stop func()) {
	counted := map[string]bool{}
	sessions := jsonl.Tailer[geminiMessage]{
		Home: home, Patterns: []string{".gemini/tmp/*/chats/*.jsonl"},
		Handle: func(message *geminiMessage) {
			t := message.Tokens
			if t == nil || counted[message.ID] {
				return
			}
			counted[message.ID] = true
			used := pricing.Tokens{
				Input: int64(t.Input-min(t.Cached, t.Input)) + int64(t.Tool), CachedInput: int64(t.Cached),
				Output: int64(t.Output) + int64(t.Thoughts),
			}
			m.addRequest(used, m.prices.EstimateCost(message.Model, used))
		},
	}
	stopPolling := jsonl.Poll(context.Background(), pollInterval, sessions.ReadAppended)
	return func() {
		stopPolling()
		sessions.ReadAppended()
		sessions.Close()
	}
}
