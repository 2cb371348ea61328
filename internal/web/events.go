package web

import (
	"fmt"
	"net/http"
	"time"
)

const (
	// pollInterval is how often the store revision is polled, and so the minimum interval between page refreshes.
	pollInterval = 300 * time.Millisecond
	// idleRefreshInterval is how often a page is refreshed when nothing has changed, to update its elapsed times.
	idleRefreshInterval = 5 * time.Second
	// clientIdleTimeout is how long after its last request a client counts as active.
	clientIdleTimeout = 3 * time.Second
	// minBoardReadInterval is the minimum interval between two reads of the board.
	minBoardReadInterval = 2 * time.Second
)

func (s *server) recordClientActivity() { s.lastActiveAt.Store(time.Now().UnixMilli()) }

// handleEvents streams server-sent events that make a page refresh. The first event is sent immediately, to cover
// changes made before the connection.
func (s *server) handleEvents(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	var sentRevision int64
	var sentAt time.Time
	for {
		s.recordClientActivity()
		revision, _ := s.Store.Revision() // the next idle refresh reports a store error
		if revision += s.changeCount.Load(); revision != sentRevision || time.Since(sentAt) > idleRefreshInterval {
			sentRevision, sentAt = revision, time.Now()
			fmt.Fprintf(w, "data: %d\n\n", revision)
			if http.NewResponseController(w).Flush() != nil {
				return
			}
		}
		select {
		case <-r.Context().Done():
			return
		case <-ticker.C:
		}
	}
}
