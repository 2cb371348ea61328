package metrics

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/snapshot"
)

func TestHealth_RequiresRecentSuccessfulCycle(t *testing.T) {
	now := time.Now()
	hourAgo := now.Add(-time.Hour)
	for name, c := range map[string]struct {
		started, busyUntil time.Time
		status             snapshot.PollStatus
		expected           string
	}{
		"just started":                    {started: now},
		"recent observation":              {started: hourAgo, status: snapshot.PollStatus{UpdatedAt: now.Add(-time.Minute)}},
		"stopped by a limit":              {started: hourAgo, status: snapshot.PollStatus{UpdatedAt: now, StopReason: "the day's budget is spent"}},
		"checking the base":               {started: hourAgo, busyUntil: now.Add(time.Minute)},
		"no observation":                  {started: hourAgo, expected: "for 1h0m0s"},
		"hung":                            {started: hourAgo, status: snapshot.PollStatus{UpdatedAt: now.Add(-10 * time.Minute)}, expected: "for 10m0s"},
		"failing, without the error text": {started: hourAgo, status: snapshot.PollStatus{UpdatedAt: now, Err: errors.New("private")}, expected: "failed"},
	} {
		err := Health{StartedAt: c.started}.evaluateStatus(c.status, c.busyUntil, 30*time.Second, now)
		if (err == nil) != (c.expected == "") || err != nil && (!strings.Contains(err.Error(), c.expected) || strings.Contains(err.Error(), "private")) {
			t.Errorf("%s: got %v, expected %q", name, err, c.expected)
		}
	}
}
