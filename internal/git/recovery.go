package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/drover/drover/internal/disk"
	"github.com/drover/drover/internal/retry"
)

// ErrMirrorUnusable means that the mirror has been deleted or corrupted.
var ErrMirrorUnusable = errors.New("drover's mirror of the repository cannot be used")

// ensureExists creates the mirror if its directory does not exist.
func (m *Mirror) ensureExists(ctx context.Context) error {
	if _, err := os.Stat(m.git.dir); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	m.hasFetched.Store(false) // the next fetch is an initial fetch and needs the long timeout
	return m.create(ctx)
}

// checkLocalFailure returns the local cause of a failed command, a deleted mirror or a full disk, or nil.
func (g runner) checkLocalFailure() error {
	if g.mirrorDir == "" {
		return nil
	}
	if _, err := os.Stat(g.mirrorDir); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: the mirror has been deleted, and the next pass recreates the mirror", ErrMirrorUnusable)
	}
	return disk.CheckSpace(g.mirrorDir)
}

// classifyFetchError wraps fetchErr in ErrUnreachable, unless the cause is local: a full disk or an unusable mirror.
func (m *Mirror) classifyFetchError(ctx context.Context, fetchErr error) error {
	if errors.Is(fetchErr, syscall.ENOSPC) || errors.Is(fetchErr, ErrMirrorUnusable) {
		return fetchErr
	}
	if _, err := m.git.run(ctx, "rev-list", "--all", "--no-walk", "--objects", "--quiet"); hasExitCode(err, fatalExitCode) {
		return fmt.Errorf("%w (%w). Delete %s: the mirror is then recreated, and only unpushed commits are lost", ErrMirrorUnusable, err, m.git.dir)
	}
	return fmt.Errorf("%w: %w", ErrUnreachable, fetchErr)
}

// lockPollInterval is the initial delay before a lock file is checked again.
const lockPollInterval = 50 * time.Millisecond

// retryOnLockError retries run while it fails on a lock file, until the lock is released or removed as stale.
func (m *Mirror) retryOnLockError(ctx context.Context, run func() error) error {
	backoff := retry.Backoff{InitialDelay: lockPollInterval, MaxDelay: 2 * time.Second, Timeout: 2 * staleLockAge}
	return retry.Do(ctx, backoff, func() (bool, error) {
		err := run()
		return err != nil && (m.removeStaleLocks() || hasCause(err, causeRefLocked)), err
	})
}

// isStaleLock reports whether the lock file at path is older than staleLockAge and so was left by a crash. It uses the
// absolute age, because a clock that was set back leaves the modification time in the future.
func isStaleLock(path string) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()).Abs() > staleLockAge
}

// WaitForIndexLock blocks until the index is unlocked, and removes a stale lock file.
func (w *Worktree) WaitForIndexLock(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	lock := w.index + ".lock"
	return retry.Do(ctx, retry.Backoff{InitialDelay: lockPollInterval, MaxDelay: lockPollInterval}, func() (bool, error) {
		if isStaleLock(lock) {
			return false, os.Remove(lock)
		}
		_, statErr := os.Stat(lock)
		return statErr == nil, nil
	})
}
