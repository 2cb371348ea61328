//go:build unix

package sandbox

import (
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// gracePeriod is how long programs have between SIGTERM and SIGKILL.
const gracePeriod = time.Second

// supervise is the entry point of a supervisor process. It returns the exit status.
func supervise() int {
	decoder := gob.NewDecoder(os.Stdin)
	var s spec
	if err := decoder.Decode(&s); err != nil {
		fmt.Fprintln(os.Stderr, "read the command:", err)
		return 1
	}
	stop, orphaned := make(chan os.Signal, 1), make(chan struct{})
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	go func() {
		for decoder.Decode(new(bool)) == nil {
			stop <- syscall.SIGTERM
		}
		close(orphaned)
	}()

	r, err := s.execute(stop, orphaned)
	if err != nil {
		r.Failure = err.Error()
		errors.As(err, &r.Service)
		errors.As(err, &r.Errno)
	}
	if gob.NewEncoder(os.Stdout).Encode(r) != nil {
		return 1
	}
	return 0
}

func (s spec) execute(stop <-chan os.Signal, orphaned <-chan struct{}) (exitReport, error) {
	if s.Temp != "" {
		if err := os.Mkdir(s.Temp, 0o700); err != nil {
			return exitReport{}, fmt.Errorf("create a temporary directory: %w", err)
		}
		defer func() { _ = RemoveAll(s.Temp) }()
	}
	spawn, err := prepareSpawner(s)
	if err != nil {
		return exitReport{}, err
	}
	var r exitReport
	var pid int
	services := serviceStarter{spawn, stop, orphaned, map[int]string{}}
	if r.Stopped, err = services.startAll(s.Services); err == nil && !r.Stopped {
		pid, err = s.spawnProgram(spawn)
	}

	var status syscall.WaitStatus
	exited, allReaped := make(chan struct{}), make(chan struct{})
	var crash *ServiceError
	go reapChildren(pid, &status, exited, allReaped, func(other int, exit ExitError) { crash = cmp.Or(crash, services.recordExit(other, exit)) })
	if pid == 0 {
		killAll(s, pid, allReaped)
		return r, err
	}
	select {
	case <-exited:
	case <-orphaned:
	case <-stop:
		r.Stopped = true
		signalDescendants(s, pid, syscall.SIGTERM)
		select {
		case <-allReaped:
		case <-orphaned:
		case <-time.After(s.GracePeriod):
		}
	}
	killAll(s, pid, allReaped)

	if r.Exit = toExitError(status); r.Exit != (ExitError{}) && !r.Stopped {
		r.Service, r.Exit.FullDirectory = crash, s.findFullDirectory()
	}
	return r, nil
}

// findFullDirectory returns the run's own temporary directory that has reached its limit, or "".
func (s spec) findFullDirectory() string {
	for _, dir := range []string{"/tmp", "/dev/shm"} {
		var usage unix.Statfs_t
		if s.Method == namespaces && unix.Statfs(dir, &usage) == nil && usage.Bfree == 0 {
			return dir
		}
	}
	return ""
}

// toExitError returns the zero ExitError for a success.
func toExitError(status syscall.WaitStatus) ExitError {
	if status.Signaled() {
		return ExitError{Code: 128 + int(status.Signal()), Signal: unix.SignalName(status.Signal())}
	}
	return ExitError{Code: status.ExitStatus()}
}

// spawnFunc starts a confined process whose standard input, output and error are the descriptors streams.
type spawnFunc func(program string, argv []string, streams []uintptr) (pid int, err error)

func (s spec) spawnProgram(spawn spawnFunc) (int, error) {
	streams := []uintptr{3, 4, 5}
	pid, err := spawn(s.Program, s.Argv, streams)
	if err != nil {
		return 0, fmt.Errorf("cannot start %s: %w", s.Argv[0], err)
	}
	for _, fd := range streams {
		syscall.Close(int(fd))
	}
	return pid, nil
}

// forkExec is the spawnFunc that applies no restrictions. The process gets its own process group, so that a signal
// to that group does not reach the supervisor.
func (s spec) forkExec(program string, argv []string, streams []uintptr) (int, error) {
	for fd := 3; fd <= controlDescriptor; fd++ {
		syscall.CloseOnExec(fd)
	}
	return syscall.ForkExec(program, argv, &syscall.ProcAttr{Dir: s.Dir, Env: s.Env, Files: streams, Sys: &syscall.SysProcAttr{Setpgid: true}})
}

// reapChildren reaps the program and every orphan that is reparented to the supervisor. It calls onEarlyExit for
// each process that exits before the program.
func reapChildren(pid int, status *syscall.WaitStatus, exited, allReaped chan<- struct{}, onEarlyExit func(pid int, exit ExitError)) {
	defer close(allReaped)
	for {
		var ws syscall.WaitStatus
		ended, err := syscall.Wait4(-1, &ws, 0, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return
		case ended == pid:
			*status, pid = ws, 0
			close(exited)
		case pid != 0:
			onEarlyExit(ended, toExitError(ws))
		}
	}
}

// killAll sends SIGKILL repeatedly, because a process can fork between being listed and being killed.
func killAll(s spec, pid int, allReaped <-chan struct{}) {
	for delay := time.Millisecond; ; delay = min(2*delay, 50*time.Millisecond) {
		select {
		case <-allReaped:
			if !adoptsOrphans {
				signalDescendants(s, pid, syscall.SIGKILL)
				killOrphans(os.Getpid(), s)
			}
			return
		case <-time.After(delay):
			signalDescendants(s, pid, syscall.SIGKILL)
		}
	}
}
