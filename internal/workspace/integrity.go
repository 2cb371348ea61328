package workspace

import (
	"errors"
	"os"

	"github.com/drover/drover/internal/disk"
)

// ErrDeleted indicates that a workspace was removed while in use.
var ErrDeleted = errors.New("the workspace was deleted during the run")

// CheckIntegrity returns an error if results from the workspace are unreliable, because the workspace was deleted or
// the disk is full.
func (w *Workspace) CheckIntegrity() error {
	if _, err := os.Stat(w.Dir()); err != nil || !w.holdsLock() {
		return ErrDeleted
	}
	return disk.CheckSpace(w.dir)
}

// holdsLock returns false if the workspace directory was deleted, even if another call has since recreated it.
func (w *Workspace) holdsLock() bool {
	lockedInfo, err := w.lock.Stat()
	pathInfo, pathErr := os.Stat(w.lock.Path())
	return err == nil && pathErr == nil && os.SameFile(lockedInfo, pathInfo)
}
