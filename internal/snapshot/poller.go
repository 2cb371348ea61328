package snapshot

import (
	"context"
	"time"

	"github.com/drover/drover/internal/retry"
	"github.com/drover/drover/internal/tracker"
)

const (
	// MaxCacheAge is how long cached tracker data stays valid while the revision is unchanged. The revision does not
	// reflect every change, such as a blocker in another repository.
	MaxCacheAge = 10 * time.Minute
	// signalPollInterval is how often the store is polled for claim changes made by commands on this machine.
	signalPollInterval = 200 * time.Millisecond
)

// SignalCounter counts the claim changes that commands on this machine have announced.
type SignalCounter interface {
	CountChangeSignals() (int64, error)
}

// Poller loads snapshots, and rereads the tracker only when the board may have changed. It is not safe for concurrent
// use.
type Poller struct {
	Loader   *Loader
	Signals  SignalCounter
	Interval time.Duration
	// Heartbeat, if not nil, records each poll that finds no change.
	Heartbeat *Heartbeat

	cached      *forgeData
	cachedAt    time.Time
	nextPollAt  time.Time // persists across waits, so that frequent wake-ups do not postpone the poll
	revision    string
	changeCount int
	signalCount int64
}

// Load loads a snapshot. isFresh is true if it reread the tracker. query must not change while the cache is valid.
func (p *Poller) Load(ctx context.Context, query Query) (s *Snapshot, isFresh bool, err error) {
	p.signalCount, _ = p.Signals.CountChangeSignals() // the first job that uses the store reports a store error
	if isFresh = p.isExpired(); isFresh {
		p.cached, p.cachedAt = nil, time.Now()
	}
	s, p.cached, err = p.Loader.loadSnapshot(ctx, p.cached, query)
	return s, isFresh, err
}

// Invalidate makes the next Load reread the tracker.
func (p *Poller) Invalidate() { p.cached = nil }

// ChangeCount returns the number of polls that have found a change.
func (p *Poller) ChangeCount() int { return p.changeCount }

func (p *Poller) isExpired() bool { return p.cached == nil || time.Since(p.cachedAt) > MaxCacheAge }

// WaitForChange blocks until the board may have changed or ctx is done. If isPending is true, it also returns after
// one poll interval, because elapsed time and claim changes do not affect the revision.
func (p *Poller) WaitForChange(ctx context.Context, isPending bool) {
	if p.nextPollAt.IsZero() {
		p.nextPollAt = time.Now().Add(p.Interval)
	}
	for retry.Sleep(ctx, min(signalPollInterval, time.Until(p.nextPollAt))) == nil {
		if count, err := p.Signals.CountChangeSignals(); err == nil && count != p.signalCount {
			p.signalCount = count
			p.Invalidate()
			return
		}
		if time.Now().Before(p.nextPollAt) {
			continue
		}
		p.nextPollAt = time.Now().Add(p.Interval)
		if p.Poll(ctx) {
			return
		}
		if p.Heartbeat != nil {
			p.Heartbeat.RecordPoll()
		}
		if isPending || p.isExpired() {
			return
		}
	}
}

// Poll reports whether the revision has changed, and invalidates the cache if so. A tracker without revisions always
// counts as changed.
func (p *Poller) Poll(ctx context.Context) (changed bool) {
	if poller, ok := p.Loader.Tracker.(tracker.Poller); ok {
		revision, err := poller.GetRevision(ctx)
		if ctx.Err() != nil || err == nil && revision == p.revision {
			return false
		}
		p.revision = revision
	}
	p.changeCount++
	p.Invalidate()
	return true
}
