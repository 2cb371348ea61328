package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/drover/drover/internal/sandbox"
)

// Prune empties the workspaces last used before idleCutoff, or before unsavedCutoff if they contain a killed call's
// changes. It also removes the layers last used before idleCutoff. Calls may run concurrently.
func (p *Pools) Prune(idleCutoff, unsavedCutoff time.Time) error {
	// Removing dependencies is slow, so they are only moved to trash while the locks are held.
	trash := filepath.Join(p.Dir, "trash")
	if err := os.MkdirAll(trash, 0o700); err != nil {
		return err
	}
	var err error
	for _, purpose := range []Purpose{Edit, Read, Check} {
		err = errors.Join(err, p.prunePool(purpose, trash, idleCutoff, unsavedCutoff))
	}
	// Nothing uses the directory "cache", in which each pool once had writable tool caches.
	return errors.Join(err, moveToTrash(filepath.Join(p.Dir, "cache"), trash), sandbox.RemoveAll(trash), p.layerStore().collectGarbage(idleCutoff))
}

func (p *Pools) prunePool(purpose Purpose, trash string, idleCutoff, unsavedCutoff time.Time) error {
	poolLock := flock.New(filepath.Join(p.Dir, string(purpose)+".lock"))
	if err := poolLock.Lock(); err != nil {
		return err
	}
	defer poolLock.Close()
	entries, _ := os.ReadDir(filepath.Join(p.Dir, string(purpose))) // an unused pool has no directory
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		w, err := p.openWorkspace(purpose, filepath.Join(p.Dir, string(purpose), entry.Name()))
		if err != nil {
			return err
		}
		if w != nil && !w.wasUsedSince(idleCutoff) && (w.state.Owner == "" || !w.wasUsedSince(unsavedCutoff)) {
			if err = moveToTrash(w.dir, trash); err == nil {
				err = os.Mkdir(w.dir, 0o700) // Acquire stops at the first missing index
			}
		}
		w.Release()
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *Workspace) wasUsedSince(t time.Time) bool {
	info, err := os.Stat(w.path("state.json"))
	return err == nil && info.ModTime().After(t)
}

func moveToTrash(path, trash string) error {
	tempDir, err := os.MkdirTemp(trash, "")
	if err == nil {
		err = os.Rename(path, filepath.Join(tempDir, "old"))
	}
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}
