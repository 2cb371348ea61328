package command

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/drover/drover/internal/agent"
)

// hangingHost simulates a program that writes result and never exits.
type hangingHost struct {
	agent.Host
	home, result string
}

func (h hangingHost) Home() string          { return h.home }
func (hangingHost) ReportUsage(agent.Usage) {}

func (h hangingHost) Exec(ctx context.Context, _ agent.Program) error {
	err := os.WriteFile(filepath.Join(h.home, resultFile), []byte(h.result), 0o600)
	<-ctx.Done()
	return errors.Join(err, ctx.Err())
}

func TestRun_StopsTheProgramOnlyAfterAFinalResult(t *testing.T) {
	for result, expectedFinal := range map[string]bool{`{"status":"done","final":true}`: true, `{"status":"done"}`: false} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
			defer cancel()
			reply, err := New([]string{"sh"}).Run(ctx, agent.Call{}, hangingHost{home: t.TempDir(), result: result})
			if (err == nil) != expectedFinal || (ctx.Err() == nil) != expectedFinal {
				t.Errorf("%s: expected final %t, actual error %v and context error %v", result, expectedFinal, err, ctx.Err())
			}
			if string(reply.Result) != result || reply.ResultWrittenAt.IsZero() != expectedFinal {
				t.Errorf("%s: actual reply %+v", result, reply)
			}
		})
	}
}
