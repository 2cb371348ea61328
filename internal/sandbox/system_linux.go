package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

const adoptsOrphans = true

// nobodyUID is the UID of the user "nobody".
const nobodyUID = 65534

func listMethods() []method { return []method{namespaces, landlockOnly} }

func newSupervisorCommand(ctx context.Context, s spec) (*exec.Cmd, error) {
	// This path refers to the running binary even after an upgrade has replaced the file.
	cmd := exec.CommandContext(ctx, "/proc/self/exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	if s.Method == namespaces {
		uid, gid := os.Geteuid(), os.Getegid()
		innerUID := uid
		if uid == 0 && len(s.Services) > 0 { // servers such as PostgreSQL refuse to run as root
			innerUID = nobodyUID
		}
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWPID | unix.CLONE_NEWNS | unix.CLONE_NEWIPC,
			UidMappings: []syscall.SysProcIDMap{{ContainerID: innerUID, HostID: uid, Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}},
			// overlayfs creates its work directory with mode 0, and enters it with the mounter's capabilities.
			AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_DAC_OVERRIDE},
		}
		if s.Network != nil {
			cmd.SysProcAttr.Cloneflags |= unix.CLONE_NEWNET
			cmd.SysProcAttr.AmbientCaps = append(cmd.SysProcAttr.AmbientCaps, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE)
		}
	}
	return cmd, nil
}

// prepareSpawner sets up the supervisor's namespaces and returns the function that starts sandboxed processes in
// them.
func prepareSpawner(s spec) (spawnFunc, error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return nil, fmt.Errorf("set PR_SET_CHILD_SUBREAPER: %w", err)
	}
	// Descriptors that drover inherited would bypass the policy. Every kernel with Landlock supports close_range.
	_ = unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)
	if s.Method == unconfined {
		return s.forkExec, nil
	}
	// One supervisor thread briefly shares the program's restrictions, and the program must not be able to trace that
	// thread.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return nil, fmt.Errorf("clear PR_SET_DUMPABLE: %w", err)
	}
	grants, sharedNetwork := s.Policy.Grants, s.Network
	if s.Network != nil && s.Network.Private {
		if err := enterNetwork(*s.Network); err != nil {
			return nil, fmt.Errorf("set up the sandbox's network: %w", err)
		}
		sharedNetwork = nil
	}
	if s.Method == namespaces {
		if err := enterRoot(s.Policy, s.TempLimit); err != nil {
			return nil, fmt.Errorf("set up the sandbox's mounts: %w", err)
		}
		grants = append(grants, listPrivateGrants(s.Policy)...)
	}
	// Every service, every probe of a service and the program share one ruleset.
	rules, err := buildRuleset(grants, sharedNetwork)
	if err != nil {
		return nil, err
	}
	return func(program string, argv []string, streams []uintptr) (pid int, err error) {
		runOnDisposableThread(func() {
			if err = rules.confineThread(); err == nil && s.NoUnixSockets {
				err = blockUnixSockets()
			}
			if err == nil {
				pid, err = s.forkExec(program, argv, streams)
			}
		})
		return pid, err
	}, nil
}

// runOnDisposableThread runs f on an OS thread that exits afterward. It avoids the main thread, which never exits
// and whose credentials represent the entire process.
func runOnDisposableThread(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			f()
			return
		}
		runOnDisposableThread(f)
		runtime.UnlockOSThread()
	}()
	<-done
}

func listProcesses(spec) []process {
	var table []process
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		// After the name come the state, parent, group and session, and as the 18th
		// field the number of threads: a zombie that has some is still running.
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) < 18 || string(fields[0]) == "Z" && string(fields[17]) == "1" {
			continue
		}
		parent, _ := strconv.Atoi(string(fields[1]))
		session, _ := strconv.Atoi(string(fields[3]))
		table = append(table, process{pid: pid, parent: parent, session: session})
	}
	return table
}
