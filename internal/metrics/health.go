package metrics

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/drover/drover/internal/snapshot"
)

// observationTimeout is the time allowed for one observation of the board.
const observationTimeout = 3 * time.Minute

var errStateUnreadable = errors.New("cannot read the state directory")

// Health checks that the cycles of `drover watch` are making progress.
type Health struct {
	StartedAt time.Time
	// CheckTimeout is the timeout of a check run on the base, which blocks the cycle.
	CheckTimeout time.Duration
}

func (h Health) check(sources Sources) error {
	baseChecks, err := sources.Store.ListCalls("")
	if err != nil {
		return errStateUnreadable
	}
	var busyUntil time.Time
	if n := len(baseChecks); n > 0 && baseChecks[n-1].StartedAt.After(h.StartedAt) {
		if busyUntil = baseChecks[n-1].EndedAt; busyUntil.IsZero() {
			busyUntil = baseChecks[n-1].StartedAt.Add(h.CheckTimeout)
		}
	}
	return h.evaluateStatus(sources.Heartbeat.Status(), busyUntil, sources.PollInterval, time.Now())
}

// evaluateStatus returns an error if the last observation failed or is too old. busyUntil is the time until which
// checks on the base explain a missing heartbeat.
func (h Health) evaluateStatus(status snapshot.PollStatus, busyUntil time.Time, pollInterval time.Duration, now time.Time) error {
	if status.Err != nil {
		return errors.New("the last board read failed: see the output of drover watch")
	}
	last := h.StartedAt
	if status.UpdatedAt.After(last) {
		last = status.UpdatedAt
	}
	if timeout := 3*pollInterval + observationTimeout; now.Sub(last) > timeout && now.Sub(busyUntil) > timeout {
		return fmt.Errorf("no pass has read the board for %s", now.Sub(last).Round(time.Second))
	}
	return nil
}

func (h Health) serveHealth(w http.ResponseWriter, sources Sources) {
	if err := h.check(sources); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}
