package acp

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/drover/drover/internal/agent"
)

// hangingHost runs the fake program and then blocks, ignoring EOF on its input.
type hangingHost struct{ *fakeHost }

func (h hangingHost) Exec(ctx context.Context, program agent.Program) error {
	_ = h.fakeHost.Exec(ctx, program)
	<-ctx.Done()
	return ctx.Err()
}

func TestRun_KeepsTheResultOfAProgramThatDoesNotExit(t *testing.T) {
	runInVirtualTime(t, func(t *testing.T) {
		actual, err := New([]string{"sh"}, nil).Run(t.Context(), agent.Call{Schema: json.RawMessage(resultSchema)}, hangingHost{newFakeHost(t, newTextTurn(doneResult))})
		if err != nil || string(actual.Result) != doneResult {
			t.Errorf("expected %s, actual %s (%v)", doneResult, actual.Result, err)
		}
	})
}
