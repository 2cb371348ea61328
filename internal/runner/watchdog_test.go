package runner

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestWatchdog_CancelsAtFirstExceededTimeout(t *testing.T) {
	for setting, test := range map[string]struct{ outputDuration, expected time.Duration }{
		"agent.silence": {2 * time.Minute, 3 * time.Minute},
		"agent.timeout": {time.Hour, 5 * time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := &session{localRunner: &LocalRunner{Timeout: 5 * time.Minute, IdleTimeout: time.Minute}}
			ctx, stop := s.startWatchdog(t.Context())
			defer stop()
			startedAt := time.Now()

			for ctx.Err() == nil {
				if time.Since(startedAt) <= test.outputDuration {
					_, _ = io.WriteString(s.watchdog.wrapWriter(io.Discard), "working\n")
				}
				time.Sleep(time.Second)
				synctest.Wait()
			}

			if elapsed, cause := time.Since(startedAt), context.Cause(ctx); elapsed != test.expected || !strings.Contains(cause.Error(), setting) {
				t.Errorf("got %q after %s, expected %s after %s", cause, elapsed, setting, test.expected)
			}
		})
	}
}
