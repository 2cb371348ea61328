package disk

import (
	"path/filepath"
	"syscall"
	"testing"
)

func TestIsFull_ChecksBlocksAndInodes(t *testing.T) {
	const blockBytes, totalBlocks, minFreeBlocks = 4096, 1 << 20, minFreeBytes / 4096
	for name, c := range map[string]struct {
		fs       syscall.Statfs_t
		expected bool
	}{
		"at the minimum":          {syscall.Statfs_t{Blocks: totalBlocks, Bavail: minFreeBlocks, Files: 9, Ffree: 1}, false},
		"below the minimum":       {syscall.Statfs_t{Blocks: totalBlocks, Bavail: minFreeBlocks - 1, Files: 9, Ffree: 1}, true},
		"only reserved blocks":    {syscall.Statfs_t{Blocks: totalBlocks, Bfree: totalBlocks, Files: 9, Ffree: 1}, true},
		"no free inodes":          {syscall.Statfs_t{Blocks: totalBlocks, Bavail: totalBlocks, Files: 9}, true},
		"inodes are not reported": {syscall.Statfs_t{Blocks: totalBlocks, Bavail: totalBlocks}, false},
		"blocks are not reported": {syscall.Statfs_t{}, false},
	} {
		c.fs.Bsize = blockBytes
		if actual := isFull(c.fs); actual != c.expected {
			t.Errorf("%s: got %t, expected %t", name, actual, c.expected)
		}
	}
}

func TestCheckSpace_IgnoresMissingDirectory(t *testing.T) {
	if err := CheckSpace(filepath.Join(t.TempDir(), "missing")); err != nil {
		t.Errorf("got %v, expected no error", err)
	}
}
