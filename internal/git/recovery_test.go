package git

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

// createLockFile creates the file at path. Its modification time comes from the clock of the synctest bubble.
func createLockFile(t *testing.T, path string) {
	t.Helper()
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Chtimes(path, time.Time{}, time.Now()); err != nil {
		t.Fatal(err)
	}
}

func TestRetryOnLockError_RetriesOnlyWhileLockCanBeRemoved(t *testing.T) {
	lockErr := newError("fetch", 1, "Unable to create 'packed-refs.lock': File exists.")
	for name, c := range map[string]struct {
		hasLockFile            bool
		failure                error
		minElapsed, maxElapsed time.Duration
	}{
		"stale lock is removed":   {true, lockErr, staleLockAge, staleLockAge + 5*time.Second},
		"lock error never clears": {false, lockErr, 2*staleLockAge - 5*time.Second, 2 * staleLockAge},
		"other error":             {false, newError("fetch", fatalExitCode, "Could not resolve host"), 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				mirror, start := &Mirror{git: runner{dir: t.TempDir()}}, time.Now()
				lock := filepath.Join(mirror.git.dir, "packed-refs.lock")
				if c.hasLockFile {
					createLockFile(t, lock)
				}
				err := mirror.retryOnLockError(t.Context(), func() error {
					if _, err := os.Stat(lock); c.hasLockFile && os.IsNotExist(err) {
						return nil
					}
					return c.failure
				})
				if elapsed := time.Since(start); (err == nil) != c.hasLockFile || elapsed < c.minElapsed || elapsed > c.maxElapsed {
					t.Errorf("got %v after %s, expected success = %t after %s to %s", err, elapsed, c.hasLockFile, c.minElapsed, c.maxElapsed)
				}
			})
		})
	}
}

func TestWaitForIndexLock_RemovesLockOnceStale(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		worktree, start := &Worktree{index: filepath.Join(t.TempDir(), "index")}, time.Now()
		createLockFile(t, worktree.index+".lock")
		for range 2 { // the second call finds no lock
			if err := worktree.WaitForIndexLock(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := os.Stat(worktree.index + ".lock"); !os.IsNotExist(err) || time.Since(start) != staleLockAge+lockPollInterval {
			t.Errorf("got %v after %s, expected no lock file after %s", err, time.Since(start), staleLockAge+lockPollInterval)
		}
	})
}
