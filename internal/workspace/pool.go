// Package workspace provides the directories in which agents and checks run.
//
// Every run starts from the state of a fresh clone after setup. Checking out a large
// repository takes seconds, so workspaces are pooled, and cleaned before each use.
// Installing dependencies takes minutes, so tool caches and setup's output are kept in
// immutable layers beneath them. Only a run on the base produces layers that other jobs use.
package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/gofrs/flock"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/sandbox"
)

// Purpose identifies a workspace pool.
type Purpose string

// The pools.
const (
	Edit  Purpose = "edit"
	Read  Purpose = "read" // gets no setup, copied files or tool caches
	Check Purpose = "check"
)

// maxReservedWorkspaces is the maximum number of workspaces reserved for the unsaved changes of killed calls.
const maxReservedWorkspaces = 16

// Pools allocates workspaces. Several processes may share Dir.
type Pools struct {
	Dir          string
	Mirror       *git.Mirror
	Checkout     string   // the source directory for CopyPatterns
	CopyPatterns []string // ignored files to copy into each workspace
	Setup        Setup
	Sandbox      *sandbox.Sandbox

	probeOnce sync.Once
	overlays  bool
}

func (p *Pools) supportsOverlays() bool {
	p.probeOnce.Do(func() { p.overlays = os.MkdirAll(p.Dir, 0o700) == nil && p.Sandbox.SupportsOverlays(p.Dir) })
	return p.overlays
}

// DescribeIsolation describes how runs get their tool caches and setup's output on this machine.
func (p *Pools) DescribeIsolation() string {
	if p.supportsOverlays() {
		return "copy-on-write overlays"
	}
	return "full copies, which is slower: overlays need the sandbox with namespaces, and a state directory on a local file system"
}

func (p *Pools) layerStore() layerStore { return layerStore{dir: filepath.Join(p.Dir, "layers")} }

// Acquire locks a free workspace, or creates one. It prefers a workspace in which the call owner was killed, and
// avoids workspaces with another call's unsaved changes.
func (p *Pools) Acquire(purpose Purpose, owner string) (*Workspace, error) {
	// Inspecting a workspace locks it briefly. Without poolLock, its owner could skip it as busy.
	poolLock := flock.New(filepath.Join(p.Dir, string(purpose)+".lock"))
	if err := errors.Join(os.MkdirAll(p.Dir, 0o700), poolLock.Lock()); err != nil {
		return nil, fmt.Errorf("acquire a workspace: %w", err)
	}
	defer poolLock.Close()
	var clean *Workspace
	for n, skippedCount := 0, 0; ; n++ {
		dir := filepath.Join(p.Dir, string(purpose), strconv.Itoa(n))
		if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) && clean != nil {
			return clean, nil
		}
		w, err := p.openWorkspace(purpose, dir)
		switch {
		case err != nil:
			clean.Release()
			return nil, fmt.Errorf("acquire a workspace: %w", err)
		case w == nil:
		case owner != "" && w.state.Owner == owner:
			clean.Release()
			return w, nil
		case clean == nil && (w.state.Owner == "" || skippedCount >= maxReservedWorkspaces):
			clean = w
		default:
			skippedCount++
			w.Release()
		}
	}
}

// openWorkspace returns nil for a workspace that is in use.
func (p *Pools) openWorkspace(purpose Purpose, dir string) (*Workspace, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if free, err := lock.TryLock(); err != nil || !free {
		return nil, err
	}
	w := &Workspace{pools: p, purpose: purpose, dir: dir, lock: lock}
	w.worktree = p.Mirror.NewWorktree(w.Dir(), w.path("index"))
	w.loadState()
	return w, nil
}
