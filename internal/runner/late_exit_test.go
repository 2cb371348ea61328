package runner

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/event"
)

func TestAcceptLateExit_RequiresIdleAgentAndTimeout(t *testing.T) {
	const validResult = `{"status": "done"}`
	limit, killed := timeoutError{errors.New("agent.silence")}, errors.New("killed")
	for name, tc := range map[string]struct {
		result     string
		silence    time.Duration
		stopCause  error
		isShutdown bool
		expected   error
	}{
		"idle":           {result: validResult, silence: 15 * time.Minute, stopCause: limit},
		"still printing": {result: validResult, silence: time.Minute, stopCause: limit, expected: killed},
		"invalid result": {result: `{"status": "splendid"}`, silence: 15 * time.Minute, stopCause: limit, expected: killed},
		"budget stop":    {result: validResult, silence: 15 * time.Minute, stopCause: context.Canceled, expected: killed},
		"shutdown":       {result: validResult, silence: 15 * time.Minute, stopCause: limit, isShutdown: true, expected: killed},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		if tc.isShutdown {
			cancel()
		}
		s := &session{localRunner: &LocalRunner{Events: func(event.Event) {}}, watchdog: &watchdog{}}
		s.watchdog.lastOutput.Store(time.Now().Add(-tc.silence).UnixNano())
		reply := agent.Reply{Result: []byte(tc.result), ResultWrittenAt: time.Now().Add(-16 * time.Minute)}
		if actual := s.acceptLateExit(ctx, Spec{Role: "implementer"}, reply, tc.stopCause, killed); !errors.Is(actual, tc.expected) {
			t.Errorf("%s: got %v, expected %v", name, actual, tc.expected)
		}
		cancel()
	}
}
