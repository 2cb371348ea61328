package prune

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/drover/drover/internal/event"
)

// StartDaily runs prune in the background once a day across all processes that share dir. It checks whether a run is
// due immediately and then every pollInterval. stop waits for a run in progress, because short cycles would
// otherwise never complete one. Canceling ctx aborts the run.
func StartDaily(ctx context.Context, dir string, pollInterval time.Duration, events event.Sink, prune func(context.Context) error) (stop func()) {
	stopped, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		for {
			if err := pruneIfDue(ctx, filepath.Join(dir, "pruned"), prune); err != nil && ctx.Err() == nil {
				events.Warn(event.StateWarning, "", "some expired state could not be removed: {error} (drover retries in a day)", err)
			}
			select {
			case <-time.After(pollInterval):
			case <-stopped:
				return
			}
		}
	}()
	return func() {
		close(stopped)
		<-done
	}
}

// pruneIfDue runs prune if the file at stampPath, which is also the lock file, was modified at least a day ago. In a
// new directory, the first day starts when the lock creates the file.
func pruneIfDue(ctx context.Context, stampPath string, prune func(context.Context) error) error {
	lock := flock.New(stampPath)
	defer lock.Close()
	if locked, _ := lock.TryLock(); !locked { // an unwritable directory is reported by the operations that need it
		return nil
	}
	// Use the absolute age: if the clock was set back, the modification time is in the future.
	if info, err := lock.Stat(); err != nil || time.Since(info.ModTime()).Abs() < day {
		return err
	}
	if err := os.Chtimes(stampPath, time.Time{}, time.Now()); err != nil {
		return err
	}
	return prune(ctx)
}
