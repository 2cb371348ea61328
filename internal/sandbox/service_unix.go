//go:build unix

package sandbox

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/drover/drover/internal/retry"
)

const (
	// maxReadyInterval is the longest pause between two runs of a service's ReadyCommand.
	maxReadyInterval = 200 * time.Millisecond
	// earlyProbeTimeout bounds the ReadyCommand that runs before its service, since some wait until the service is up.
	earlyProbeTimeout = 3 * time.Second
	// startupDelay is how long a service with no ReadyCommand is watched for an immediate failure.
	startupDelay = 100 * time.Millisecond
	// commandNotFound is the shell's exit status for a missing program.
	commandNotFound = 127
)

var (
	errStopped = errors.New("the supervisor received a stop request")
	errTimeout = errors.New("the timeout expired")
)

// serviceStarter starts a supervisor's services. It reaps only the processes that it waits for.
type serviceStarter struct {
	spawn    spawnFunc
	stop     <-chan os.Signal
	orphaned <-chan struct{}
	running  map[int]string // the names of the services whose commands have not exited, by process ID
}

// startAll starts the services in order, each once the one before is ready. It reports whether the supervisor received a stop request meanwhile.
func (s serviceStarter) startAll(services []Service) (stopped bool, err error) {
	for _, service := range services {
		if err := s.start(service); errors.Is(err, errStopped) {
			return true, nil
		} else if err != nil {
			return false, err
		}
	}
	return false, nil
}

func (s serviceStarter) spawnShell(script string) (pid int, err error) {
	const output = serviceOutputDescriptor
	return s.spawn("/bin/sh", []string{"sh", "-c", "exec </dev/null\n" + script}, []uintptr{output, output, output})
}

func (s serviceStarter) start(service Service) error {
	if err := s.rejectOtherServer(service); err != nil {
		return err
	}
	pid, err := s.spawnShell(service.Command)
	if err != nil {
		return err
	}
	if s.running[pid] = service.Name; service.ReadyCommand == "" {
		err = s.pollUntil(startupDelay, func() (bool, error) { return false, nil })
	} else if err = s.awaitReady(service); errors.Is(err, errTimeout) {
		return &ServiceError{service.Name, fmt.Sprintf("did not become ready within %s (services.%s.ready_timeout)", service.ReadyTimeout, service.Name)}
	}
	if errors.Is(err, errTimeout) {
		return nil
	}
	return err
}

// rejectOtherServer fails if ReadyCommand succeeds without the service. The run would use the server that answered, which may hold the user's data.
func (s serviceStarter) rejectOtherServer(service Service) error {
	if service.ReadyCommand == "" {
		return nil
	}
	probe, err := s.spawnShell("exec >/dev/null 2>&1\n" + service.ReadyCommand)
	if err != nil {
		return err
	}
	err = s.pollUntil(min(earlyProbeTimeout, service.ReadyTimeout), func() (bool, error) {
		exit, exited := pollExit(probe)
		if exited && exit == (ExitError{}) {
			return true, &ServiceError{service.Name, "was not started, because its ready_command succeeds without it: " +
				"another server has its port (see sandbox.allow_ports and sandbox.network), or ready_command does not test the service"}
		}
		return exited, nil
	})
	if errors.Is(err, errTimeout) {
		return syscall.Kill(-probe, syscall.SIGKILL)
	}
	return err
}

func (s serviceStarter) awaitReady(service Service) error {
	probe, interval, nextProbe := 0, 10*time.Millisecond, time.Now()
	return s.pollUntil(service.ReadyTimeout, func() (ready bool, err error) {
		if probe == 0 {
			if time.Now().After(nextProbe) {
				probe, err = s.spawnShell(service.ReadyCommand)
			}
			return false, err
		}
		exit, exited := pollExit(probe)
		if exit.Code == commandNotFound {
			return false, &ServiceError{service.Name, "has a ready_command that failed: " + exit.Error()}
		} else if exited {
			probe, nextProbe, interval = 0, time.Now().Add(interval), min(2*interval, maxReadyInterval)
		}
		return exited && exit == ExitError{}, nil
	})
}

// pollUntil calls condition until it returns true or an error. It also returns errStopped, errTimeout, or the
// failure of a running service.
func (s serviceStarter) pollUntil(timeout time.Duration, condition func() (bool, error)) error {
	expired := make(chan struct{})
	defer retry.NewTimer(timeout, func() { close(expired) }).Stop()
	for {
		for pid := range s.running {
			if exit, exited := pollExit(pid); exited {
				if failure := s.recordExit(pid, exit); failure != nil {
					return failure
				}
			}
		}
		if satisfied, err := condition(); satisfied || err != nil {
			return err
		}
		select {
		case <-s.stop:
			return errStopped
		case <-s.orphaned:
			return errStopped
		case <-expired:
			return errTimeout
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// recordExit returns an error if pid was a service's command, and has failed.
func (s serviceStarter) recordExit(pid int, exit ExitError) *ServiceError {
	name, isService := s.running[pid]
	if delete(s.running, pid); !isService || exit == (ExitError{}) {
		return nil
	}
	return &ServiceError{name, "failed: " + exit.Error()}
}

// pollExit reaps the process pid if it has exited.
func pollExit(pid int) (exit ExitError, exited bool) {
	var status syscall.WaitStatus
	if ended, _ := syscall.Wait4(pid, &status, syscall.WNOHANG, nil); ended != pid {
		return exit, false
	}
	return toExitError(status), true
}
