// Package disk detects a full disk, to distinguish it from the secondary errors that it causes.
package disk

import (
	"fmt"
	"syscall"
)

// minFreeBytes is the free space below which a disk counts as full. It is not zero because a failed write leaves
// some space free, and the results of paid calls must still be stored.
const minFreeBytes = 32 << 20

// CheckSpace returns an error that wraps syscall.ENOSPC if the disk that contains dir is full.
func CheckSpace(dir string) error {
	var fs syscall.Statfs_t
	if syscall.Statfs(dir, &fs) == nil && isFull(fs) {
		return fmt.Errorf("%w for %s: free disk space on that file system, and drover resumes", syscall.ENOSPC, dir)
	}
	return nil
}

func isFull(fs syscall.Statfs_t) bool {
	// Some file systems report no block counts, and some no inode counts.
	return fs.Blocks > 0 && (uint64(fs.Bavail)*uint64(fs.Bsize) < minFreeBytes || fs.Files > 0 && fs.Ffree == 0) //nolint:unconvert // the types differ between systems
}
