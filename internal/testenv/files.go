package testenv

import (
	"os"
	"syscall"
	"testing"
)

// WriteExecutable writes an executable file. It blocks forks meanwhile, because a child process of a parallel test that
// inherited the writable descriptor would make the file's execution fail with ETXTBSY.
func WriteExecutable(path string, content []byte) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, content, 0o755)
}

// CreateMemoryDir is t.TempDir on a tmpfs if the system has a large one, where fsync and file creation cost much less.
// The tmpfs may forbid execution.
func CreateMemoryDir(t testing.TB) string {
	t.Helper()
	// Docker's default tmpfs has only 64 MiB.
	const parent, minFreeBytes = "/dev/shm", 1 << 30
	var stats syscall.Statfs_t
	if syscall.Statfs(parent, &stats) != nil || float64(stats.Bavail)*float64(stats.Bsize) < minFreeBytes {
		return t.TempDir()
	}
	dir, err := os.MkdirTemp(parent, "drover-test-")
	if err != nil {
		return t.TempDir()
	}
	t.Cleanup(func() {
		if err := os.RemoveAll(dir); err != nil {
			t.Errorf("remove %s: %v", dir, err)
		}
	})
	return dir
}
