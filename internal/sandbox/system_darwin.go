package sandbox

import (
	"bytes"
	"os"

	"golang.org/x/sys/unix"
)

const sandboxExec = "/usr/bin/sandbox-exec"

func listMethods() []method     { return []method{seatbelt} }
func describeMechanism() string { return "Seatbelt" }

// prepareSpawner returns the function that starts sandboxed processes.
func prepareSpawner(s spec) (spawnFunc, error) {
	if s.Method == unconfined {
		return s.forkExec, nil
	}
	profile := s.Policy.formatSeatbeltProfile(s.Network != nil)
	return func(program string, argv []string, streams []uintptr) (int, error) {
		// sandbox-exec would report a missing program as an exit status.
		if err := unix.Access(program, unix.X_OK); err != nil {
			return 0, err
		}
		return s.forkExec(sandboxExec, append([]string{sandboxExec, "-p", profile, program}, argv[1:]...), streams)
	}, nil
}

func describeSharedNetwork() string {
	return "programs can reach every port of this machine's loopback, and look up any name"
}

// listProcesses returns the process table. An orphan that has left the session is identified by its inherited
// TMPDIR.
func listProcesses(s spec) []process {
	const zombie = 5
	mark := []byte("TMPDIR=" + s.Temp + "\x00")
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Geteuid())
	var table []process
	for i := range all {
		if all[i].Proc.P_stat == zombie {
			continue
		}
		p := process{pid: int(all[i].Proc.P_pid), parent: int(all[i].Eproc.Ppid)}
		p.session, _ = unix.Getsid(p.pid)
		if p.parent == 1 {
			arguments, _ := unix.SysctlRaw("kern.procargs2", p.pid)
			p.hasCommandTempDir = bytes.Contains(arguments, mark)
		}
		table = append(table, p)
	}
	return table
}
