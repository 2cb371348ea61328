// Package worker keeps a fleet worker's state for the repositories that it serves.
package worker

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/drover/drover/internal/budget"
	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/fleet"
	"github.com/drover/drover/internal/prune"
	"github.com/drover/drover/internal/retry"
	"github.com/drover/drover/internal/sandbox"
	"github.com/drover/drover/internal/workspace"
)

// RepositoryOpener builds the runner for a repository, from the engine's settings in spec and this machine's sandbox
// settings and logins.
type RepositoryOpener interface {
	// OpenRepository uses dir for the repository's state. root holds the files of spec.
	OpenRepository(ctx context.Context, spec fleet.RepositorySpec, dir, root string) (fleet.Repository, *workspace.Pools, error)
	// ListSecrets lists the credentials of the agents that OpenRepository has set up.
	ListSecrets() []string
}

// workerCache holds the open repositories. It serializes the calls to opener.
type workerCache struct {
	dir    string
	opener RepositoryOpener
	events event.Sink

	mu    sync.Mutex
	repos map[[sha256.Size]byte]*cachedRepo
}

// cachedRepo is one version of a repository's settings and files, ready to run requests.
type cachedRepo struct {
	repository fleet.Repository
	pools      *workspace.Pools
	dir, root  string // the repository's state directory, and the copy of the engine's files
	refCount   int
	usedAt     time.Time

	stopPruning func()
}

// A worker retains an engine's files, which may contain secrets, for fileRetention after their last use, its copies
// of logs for logRetention, and a repository's mirror and workspaces for repoRetention.
const fileRetention, logRetention, repoRetention = 10 * time.Minute, 24 * time.Hour, 7 * 24 * time.Hour

// Run runs a fleet worker until ctx is done, with its state in dir.
func Run(ctx context.Context, c config.Config, dir string, opener RepositoryOpener, events event.Sink) error {
	w := &workerCache{dir: dir, opener: opener, events: events, repos: map[[sha256.Size]byte]*cachedRepo{}}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("cannot use the state directory: %w (set DROVER_STATE_DIR to use a different directory)", err)
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	defer lock.Close()
	if locked, err := lock.TryLock(); err != nil || !locked {
		return errors.Join(err, fmt.Errorf("the state directory %s is locked by another worker: increase that worker's --parallel, or set a different DROVER_STATE_DIR", dir))
	}
	// The copies of engines' files may hold secrets, and are sent again when needed.
	removeCheckouts := func() { _ = sandbox.RemoveAll(filepath.Join(dir, "checkouts")) }
	removeCheckouts()
	defer removeCheckouts()
	w.evictExpired()
	go func() {
		for retry.Sleep(ctx, fileRetention/2) == nil {
			w.evictExpired()
		}
	}()
	return (&fleet.Worker{Config: c.Fleet, Parallel: c.Parallel, AcquireRunner: w.acquireRunner, ListSecrets: w.listSecrets, Events: events}).Run(ctx)
}

func (w *workerCache) listSecrets() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.opener.ListSecrets()
}

// evictExpired removes the entries and files whose retention period has elapsed. A failed removal is retried on the
// next call.
func (w *workerCache) evictExpired() {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	for key, entry := range w.repos {
		_ = os.Chtimes(entry.dir, now, now)
		if entry.refCount == 0 && now.Sub(entry.usedAt) > fileRetention {
			delete(w.repos, key)
			entry.stopPruning()
			_ = entry.repository.Store.Close()
			_ = sandbox.RemoveAll(entry.root)
		}
	}
	for pattern, retention := range map[string]time.Duration{"repos/*": repoRetention, "repos/*/logs/*": logRetention} {
		names, _ := fs.Glob(os.DirFS(w.dir), pattern)
		for _, name := range names {
			// Rename to trash before deleting, so that a crash cannot leave a partially deleted mirror.
			path, trash := filepath.Join(w.dir, name), filepath.Join(w.dir, "bin")
			if info, err := os.Stat(path); err == nil && now.Sub(info.ModTime()) > retention {
				_ = errors.Join(sandbox.RemoveAll(trash), os.Rename(path, trash), sandbox.RemoveAll(trash))
			}
		}
	}
}

func (w *workerCache) acquireRunner(ctx context.Context, spec fleet.RepositorySpec) (repository fleet.Repository, release func(), err error) {
	description, err := json.Marshal(spec)
	if err != nil {
		return repository, nil, err
	}
	key := sha256.Sum256(description)
	w.mu.Lock()
	defer w.mu.Unlock()
	entry := w.repos[key]
	if entry == nil {
		entry = &cachedRepo{dir: filepath.Join(w.dir, "repos", filepath.Base(spec.Name)), root: filepath.Join(w.dir, "checkouts", fmt.Sprintf("%.8x", key))}
		if err = errors.Join(os.MkdirAll(entry.dir, 0o700), writeFiles(entry.root, spec.Files)); err == nil {
			entry.repository, entry.pools, err = w.opener.OpenRepository(ctx, spec, entry.dir, entry.root)
		}
		if err != nil {
			return repository, nil, errors.Join(err, sandbox.RemoveAll(entry.root))
		}
		if warning := entry.repository.Store.Warning; warning != "" {
			w.events.Warn(event.StateWarning, "", "{detail}", warning)
		}
		state := prune.StateDir{Store: entry.repository.Store, SpendLog: &budget.SpendLog{Dir: filepath.Join(w.dir, "spend")}, Pools: entry.pools}
		entry.stopPruning = prune.StartDaily(context.WithoutCancel(ctx), entry.dir, time.Hour, w.events, state.Prune)
		w.repos[key] = entry
	}
	entry.refCount++
	return entry.repository, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		entry.refCount, entry.usedAt = entry.refCount-1, time.Now()
	}, nil
}

func writeFiles(dir string, files []fleet.File) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, f := range files {
		if err := errors.Join(root.MkdirAll(filepath.Dir(f.Path), 0o700), root.WriteFile(f.Path, f.Content, f.Mode.Perm())); err != nil {
			return err
		}
	}
	return nil
}
