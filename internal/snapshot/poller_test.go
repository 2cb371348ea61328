package snapshot_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/drover/drover/internal/core"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/snapshot"
)

const pollInterval = 30 * time.Second

type signalCounter struct{ count int64 }

func (c *signalCounter) CountChangeSignals() (int64, error) { return c.count, nil }

// newLoadedPoller returns a Poller that has read the current revision and loaded one snapshot.
func newLoadedPoller(t *testing.T, w *coretest.Fixture) *snapshot.Poller {
	t.Helper()
	client := w.NewClient(w.Send)
	services := core.NewServices(w.Config, core.Adapters{Tracker: client, Host: client, Git: w.Mirror.NewClient(w.Send), Store: w.Store})
	poller := &snapshot.Poller{
		Loader: services.NewLoader(core.ResolveLabels(w.Config.Labels, client.Info())), Signals: &signalCounter{}, Interval: pollInterval, Heartbeat: services.Heartbeat,
	}
	poller.Poll(t.Context())
	loadSnapshot(t, poller, true)
	return poller
}

func loadSnapshot(t *testing.T, poller *snapshot.Poller, expectsFresh bool) *snapshot.Snapshot {
	t.Helper()
	s, isFresh, err := poller.Load(t.Context(), snapshot.Query{})
	if err != nil || isFresh != expectsFresh {
		t.Fatalf("got isFresh = %t and the error %v, expected isFresh = %t", isFresh, err, expectsFresh)
	}
	return s
}

func TestPoller_ReusesTrackerDataButRereadsBranches(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		poller := newLoadedPoller(t, w)
		key, tip := w.AddReadyIssue("Show prices", ""), w.CommitFiles("prices.txt", "5\n")

		cached := loadSnapshot(t, poller, false)
		if _, isListed := cached.Board.FindIssue(key); isListed {
			t.Error("got the new issue, expected the cached board")
		}
		if actual, err := cached.GetBaseTip(); err != nil || actual != tip {
			t.Errorf("got the tip %q and the error %v, expected %q", actual, err, tip)
		}

		poller.Poll(t.Context())
		if _, isListed := loadSnapshot(t, poller, true).Board.FindIssue(key); !isListed {
			t.Error("got no issue after the poll, expected the new issue")
		}
	})
}

func TestPoller_DoesNotCacheFailedRead(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		poller := newLoadedPoller(t, w)
		poller.Invalidate()
		w.InjectFault(fake.Fault{Method: "ListOpenIssues"})

		if _, _, err := poller.Load(t.Context(), snapshot.Query{}); !errors.Is(err, forge.ErrUnavailable) {
			t.Errorf("got the error %v, expected %v", err, forge.ErrUnavailable)
		}
		loadSnapshot(t, poller, true)
	})
}

func TestWaitForChange_ReturnsWhenBoardMayHaveChanged(t *testing.T) {
	for name, test := range map[string]struct {
		change       func(*coretest.Fixture, *snapshot.Poller)
		isPending    bool
		expectedWait time.Duration
		expectsFresh bool
	}{
		"new revision":  {func(w *coretest.Fixture, _ *snapshot.Poller) { w.AddReadyIssues(1) }, false, pollInterval, true},
		"failed poll":   {func(w *coretest.Fixture, _ *snapshot.Poller) { w.InjectFault(fake.Fault{Method: "GetRevision"}) }, false, pollInterval, true},
		"local signal":  {func(_ *coretest.Fixture, p *snapshot.Poller) { p.Signals = &signalCounter{count: 1} }, false, 200 * time.Millisecond, true},
		"pending work":  {nil, true, pollInterval, false},
		"expired cache": {nil, false, snapshot.MaxCacheAge + pollInterval, true},
	} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				poller, startedAt := newLoadedPoller(t, w), time.Now()
				if test.change != nil {
					test.change(w, poller)
				}

				poller.WaitForChange(t.Context(), test.isPending)

				if elapsed := time.Since(startedAt); elapsed != test.expectedWait {
					t.Errorf("got a wait of %s, expected %s", elapsed, test.expectedWait)
				}
				loadSnapshot(t, poller, test.expectsFresh)
			})
		})
	}
}

func TestWaitForChange_KeepsPollTimeAfterCancellation(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		poller, startedAt := newLoadedPoller(t, w), time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), pollInterval/2)
		defer cancel()

		poller.WaitForChange(ctx, true)
		poller.WaitForChange(t.Context(), true)

		if elapsed := poller.Heartbeat.Status().UpdatedAt.Sub(startedAt); elapsed != pollInterval {
			t.Errorf("got the heartbeat after %s, expected %s", elapsed, pollInterval)
		}
	})
}
