package workspace

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/sandbox"
)

// Workspace is one directory of a pool, locked by one call.
type Workspace struct {
	pools    *Pools
	purpose  Purpose
	dir      string
	lock     *flock.Flock
	worktree *git.Worktree
	state    state

	// The rest describes the current use.
	manifest     *manifest
	layers       attachedLayers
	snapshotted  bool
	copiedDigest string // of the files of workspace.copy
}

// state is the data that a workspace persists between uses, inaccessible to sandboxed programs.
type state struct {
	// Owner is the call whose changes are not saved yet, and ParentCommit is the commit that the call started from.
	Owner        string `json:"owner,omitempty"`
	ParentCommit string `json:"on,omitempty"`
	// OwnedAt is when that call began, by the file system's clock.
	OwnedAt time.Time `json:"owned_at,omitzero"`
	// AttributesDigest identifies the .gitattributes files under which the tree was checked out.
	AttributesDigest string `json:"attributes,omitempty"`
	// LegacySetupOutputs lists setup's output in a workspace that was stored without a setup-files list. It is only read.
	LegacySetupOutputs []string    `json:"made,omitempty"`
	CopiedFiles        []string    `json:"copied,omitempty"`
	Submodules         []submodule `json:"submodules,omitempty"`
}

func (w *Workspace) path(name string) string { return filepath.Join(w.dir, name) }

// Dir holds the repository's files, and whatever a run writes beside them.
func (w *Workspace) Dir() string { return w.path("tree") }

// NewHome replaces the workspace's home directory with an empty one, and returns its path.
func (w *Workspace) NewHome() (string, error) {
	home := w.path("home")
	return home, errors.Join(sandbox.RemoveAll(home), os.Mkdir(home, 0o700))
}

// Release returns the workspace to its pool. It does nothing if w is nil.
func (w *Workspace) Release() {
	if w == nil {
		return
	}
	if w.holdsLock() {
		_ = sandbox.RemoveAll(w.path("home")) // NewHome tries again
		if w.snapshotted {                    // cleared only now, so that a kill before the caller stores the snapshot loses no changes
			w.state.Owner = ""
			_ = w.saveState() // a stale owner only keeps the workspace reserved
		}
	}
	w.layers.close()
	_ = w.lock.Close()
}

// loadState treats an unreadable state file as empty, which only causes a new checkout.
func (w *Workspace) loadState() {
	if data, err := os.ReadFile(w.path("state.json")); err != nil || json.Unmarshal(data, &w.state) != nil {
		w.state = state{}
	}
}

func (w *Workspace) saveState() error {
	data, err := json.Marshal(w.state)
	if err != nil {
		return err
	}
	return os.WriteFile(w.path("state.json"), data, 0o600)
}

// SetOwner marks subsequent writes as the unsaved changes of the call owner, based on commit. UnsavedParentCommit
// finds them if drover is killed before Release.
func (w *Workspace) SetOwner(owner, commit string) error {
	info, err := os.Stat(w.path("state.json")) // Prepare has just written it
	if err != nil {
		return err
	}
	w.state.Owner, w.state.ParentCommit, w.state.OwnedAt = owner, commit, info.ModTime()
	return w.saveState()
}

// UnsavedParentCommit returns the parent commit of the unsaved changes that the killed call owner left in this
// workspace, or "".
func (w *Workspace) UnsavedParentCommit(owner string) string {
	if w.state.Owner != owner {
		return ""
	}
	return w.state.ParentCommit
}
