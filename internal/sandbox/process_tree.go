//go:build unix

package sandbox

import (
	"os"
	"syscall"
	"time"
)

// process is an entry of the system's process table.
type process struct {
	pid, parent, session int
	hasCommandTempDir    bool // the process inherited the command's TMPDIR, so it belongs to the command
}

// listDescendants returns the PIDs of the processes that descend from supervisor or share its session.
func listDescendants(supervisor int, s spec) []int {
	children := map[int][]int{}
	for _, p := range listProcesses(s) {
		if p.session == supervisor || p.hasCommandTempDir {
			p.parent = supervisor
		}
		if p.pid != supervisor {
			children[p.parent] = append(children[p.parent], p.pid)
		}
	}
	descendants := children[supervisor]
	for i := 0; i < len(descendants); i++ {
		descendants = append(descendants, children[descendants[i]]...)
	}
	return descendants
}

// signalDescendants signals everything that this supervisor's program has started.
func signalDescendants(s spec, program int, signal syscall.Signal) {
	if s.Method == namespaces && os.Getpid() == 1 {
		_ = syscall.Kill(-1, signal)
		return
	}
	pids := listDescendants(os.Getpid(), s)
	if len(pids) == 0 && program != 0 {
		pids = []int{-program} // without a process table, only its group is known
	}
	for _, pid := range pids {
		_ = syscall.Kill(pid, signal)
	}
}

// killOrphans kills the processes that supervisor cannot wait for. After gracePeriod it stops retrying processes
// that cannot be killed, such as those of another user.
func killOrphans(supervisor int, s spec) {
	for deadline := time.Now().Add(gracePeriod); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		pids := listDescendants(supervisor, s)
		if len(pids) == 0 {
			return
		}
		for _, pid := range pids {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}
