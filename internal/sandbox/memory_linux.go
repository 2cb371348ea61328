package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// mainCgroup is the leaf into which drover moves: a cgroup that limits its children may hold no process itself.
const mainCgroup = "drover-main"

// findRunCgroups returns the directory under which each run gets a cgroup, or "" if drover may create none.
var findRunCgroups = sync.OnceValue(func() string {
	membership, _ := os.ReadFile("/proc/self/cgroup")
	own, unified := strings.CutPrefix(strings.TrimSpace(string(membership)), "0::")
	dir := strings.TrimSuffix(filepath.Join("/sys/fs/cgroup", own), "/"+mainCgroup)
	if !unified || !isDelegated(dir) || enableMemoryController(dir) != nil {
		return ""
	}
	return dir
})

// isDelegated reports whether systemd has marked the cgroup as one that its processes may subdivide.
func isDelegated(dir string) bool {
	return slices.ContainsFunc([]string{"user.delegate", "trusted.delegate"}, func(attribute string) bool {
		value := make([]byte, 1)
		_, err := unix.Getxattr(dir, attribute, value)
		return err == nil && value[0] == '1'
	})
}

func writeCgroupFile(dir, name string, value any) error {
	return os.WriteFile(filepath.Join(dir, name), fmt.Append(nil, value), 0o600)
}

func enableMemoryController(dir string) error {
	controllers, _ := os.ReadFile(filepath.Join(dir, "cgroup.controllers"))
	if !slices.Contains(strings.Fields(string(controllers)), "memory") {
		return errors.ErrUnsupported
	}
	leaf := filepath.Join(dir, mainCgroup)
	members, err := os.ReadFile(filepath.Join(dir, "cgroup.procs"))
	if err := errors.Join(err, os.MkdirAll(leaf, 0o755)); err != nil {
		return err
	}
	for pid := range strings.FieldsSeq(string(members)) {
		_ = writeCgroupFile(leaf, "cgroup.procs", pid) // it may have exited; if it stays, the next write fails
	}
	return writeCgroupFile(dir, "cgroup.subtree_control", "+memory")
}

// limitMemory moves the process pid into a new cgroup under parent, with a limit in bytes, or of three quarters
// of the machine's memory if that is 0. remove is to be called when the process and its descendants have exited.
func limitMemory(parent string, pid int, limit int64) (remove func(), err error) {
	var machine unix.Sysinfo_t
	if limit == 0 && unix.Sysinfo(&machine) == nil {
		limit = int64(machine.Totalram) * int64(machine.Unit) / 4 * 3
	}
	dir := filepath.Join(parent, fmt.Sprint("drover-run-", pid))
	if err = os.MkdirAll(dir, 0o755); err == nil {
		err = errors.Join(writeCgroupFile(dir, "memory.max", limit), writeCgroupFile(dir, "cgroup.procs", pid))
	}
	return func() { _ = os.Remove(dir) }, err
}
