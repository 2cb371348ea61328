package testenv

import (
	"testing"
	"time"
)

// reportMargin is the part of the test binary's timeout that WaitUntil leaves for the report and for cleanups.
const reportMargin = 10 * time.Second

// WaitUntil polls condition until it returns true. Its only deadline is that of `go test -timeout`, so a loaded machine
// cannot fail it.
func WaitUntil(t *testing.T, description string, condition func() bool) {
	t.Helper()
	deadline, hasDeadline := t.Deadline()
	for interval := time.Millisecond; !condition(); interval = min(2*interval, 20*time.Millisecond) {
		if hasDeadline && time.Until(deadline) < reportMargin {
			t.Fatalf("timed out waiting until %s", description)
		}
		time.Sleep(interval)
	}
}
