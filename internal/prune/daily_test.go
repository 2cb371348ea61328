package prune

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gofrs/flock"
)

// writeAgedFile creates the file at path with a modification time of age ago.
func writeAgedFile(t *testing.T, path string, age time.Duration) {
	t.Helper()
	err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600), os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
	if err != nil {
		t.Fatal(err)
	}
}

func TestPruneIfDue_RunsAtMostOncePerDay(t *testing.T) {
	errPrune := errors.New("prune failed")
	for name, c := range map[string]struct {
		stampAge      time.Duration // 0 for no stamp file
		isLocked      bool
		expectedCount int
	}{
		"new directory":             {},
		"recent run":                {stampAge: 12 * time.Hour},
		"old run":                   {stampAge: 2 * day, expectedCount: 1},
		"clock was set back":        {stampAge: -2 * day, expectedCount: 1},
		"locked by another process": {stampAge: 2 * day, isLocked: true},
	} {
		t.Run(name, func(t *testing.T) {
			stampPath := filepath.Join(t.TempDir(), "pruned")
			if c.stampAge != 0 {
				writeAgedFile(t, stampPath, c.stampAge)
			}
			if c.isLocked {
				lock := flock.New(stampPath)
				if err := lock.Lock(); err != nil {
					t.Fatal(err)
				}
				defer lock.Close()
			}
			var runCount, errorCount int
			for range 2 { // a failed run is not repeated either
				if errors.Is(pruneIfDue(t.Context(), stampPath, func(context.Context) error { runCount++; return errPrune }), errPrune) {
					errorCount++
				}
			}
			if runCount != c.expectedCount || errorCount != c.expectedCount {
				t.Errorf("got %d runs and %d errors, expected %d of each", runCount, errorCount, c.expectedCount)
			}
		})
	}
}

func TestStartDaily_RepeatsDailyAndStopWaitsForRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		writeAgedFile(t, filepath.Join(dir, "pruned"), day)
		var finishedCount atomic.Int64
		stop := StartDaily(t.Context(), dir, time.Hour, nil, func(context.Context) error {
			time.Sleep(time.Minute)
			finishedCount.Add(1)
			return nil
		})

		time.Sleep(day + 90*time.Second) // the second run is in progress
		if actual := finishedCount.Load(); actual != 1 {
			t.Errorf("before stop: got %d finished runs, expected 1", actual)
		}
		stop()
		if actual := finishedCount.Load(); actual != 2 {
			t.Errorf("after stop: got %d finished runs, expected 2", actual)
		}
	})
}
