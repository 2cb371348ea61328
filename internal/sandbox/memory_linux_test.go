package sandbox

import (
	"os"
	"path/filepath"
	"testing"
)

// A regular directory fakes the cgroup, so this test checks the written values and not kernel enforcement.
func TestLimitMemory_WritesTheCgroupFiles(t *testing.T) {
	dir := t.TempDir()
	if isDelegated(dir) || enableMemoryController(dir) == nil {
		t.Fatal("a directory with no mark and no memory controller was accepted")
	}
	for name, content := range map[string]string{"cgroup.controllers": "cpu memory pids\n", "cgroup.procs": "41\n"} {
		if err := writeCgroupFile(dir, name, content); err != nil {
			t.Fatal(err)
		}
	}
	if err := enableMemoryController(dir); err != nil {
		t.Fatal(err)
	}
	if _, err := limitMemory(dir, 42, 64<<20); err != nil {
		t.Fatal(err)
	}
	for name, expected := range map[string]string{
		"drover-main/cgroup.procs": "41", "cgroup.subtree_control": "+memory", "drover-run-42/memory.max": "67108864", "drover-run-42/cgroup.procs": "42",
	} {
		if actual, err := os.ReadFile(filepath.Join(dir, name)); string(actual) != expected {
			t.Errorf("%s contains %q (%v), expected %q", name, actual, err, expected)
		}
	}
}
