package main

import (
	"context"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// waitTimeout is the deadline of waitUntil.
const waitTimeout = 10 * time.Minute

// process is a running or exited subprocess.
type process struct {
	*resourceScope
	cmd       *exec.Cmd
	logPath   string
	startedAt time.Time
	done      chan struct{}
	// wallTime and cpuTime are set once done is closed. cpuTime includes child processes.
	wallTime, cpuTime time.Duration
}

// startProcess starts cmd with its output redirected to a file, so that a slow reader cannot block cmd.
func (s *resourceScope) startProcess(cmd *exec.Cmd) *process {
	log, err := os.CreateTemp(s.root, "output-")
	s.requireNoError(err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	p := &process{resourceScope: s, cmd: cmd, logPath: log.Name(), startedAt: time.Now(), done: make(chan struct{})}
	s.requireNoError(cmd.Start())
	release := context.AfterFunc(s.ctx, func() { _ = cmd.Process.Kill() })
	s.children.Go(func() {
		_ = cmd.Wait()
		p.wallTime, p.cpuTime = time.Since(p.startedAt), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
		release()
		close(p.done)
	})
	return p
}

func (p *process) readOutput() string { return p.readFile(p.logPath) }

func (p *process) fail(description string) {
	output := p.readOutput()
	p.Fatalf("%q %s:\n%s", p.cmd.Args, description, output[max(len(output)-4000, 0):])
}

// assertExitCode waits for the process to exit, and fails unless its exit code is status.
func (p *process) assertExitCode(status int) *process {
	if <-p.done; p.cmd.ProcessState.ExitCode() != status {
		p.fail("ended with " + p.cmd.ProcessState.String())
	}
	return p
}

// waitUntil polls until condition returns true. It fails if the process exits or waitTimeout elapses first.
func (p *process) waitUntil(description string, condition func() bool) {
	for timeout := time.After(waitTimeout); !condition(); {
		select {
		case <-p.done:
			p.fail("ended before " + description)
		case <-timeout:
			p.fail("timed out waiting until " + description)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (p *process) stop() {
	p.requireNoError(p.cmd.Process.Signal(syscall.SIGTERM))
	<-p.done
}
