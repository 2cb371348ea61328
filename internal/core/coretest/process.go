package coretest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/retry"
	"github.com/drover/drover/internal/store"
)

// The exit codes.
const (
	ExitSuccess = 0
	ExitFailure = 1
	ExitWaiting = 3
	ExitCrashed = -1
)

var errCrashed = errors.New("the process has crashed")

// Result is the result of a command. A field that the command does not produce is zero.
type Result struct {
	ExitCode int
	Err      error
	// Report is the last of Reports. Only Watch can produce several.
	Report  Report
	Reports []Report
	// PullRequestURLs lists the URLs that the command prints on standard output.
	PullRequestURLs []string
	// SkipReason is set if the command did nothing, and for DryRun holds its note.
	SkipReason string
	Record     *job.Record   // from Answer, Stop and Checkout
	Jobs       []*job.Record // from DryRun
	Issue      board.Issue   // from Architect

	statuses []JobStatus
}

// Process is one run of a command.
type Process struct {
	name      string
	machine   *Machine
	settings  settings
	store     *store.Store
	holdsLock bool // guarded by Fixture.mu

	interrupt func()
	aliveCtx  context.Context // canceled on exit or crash
	kill      context.CancelFunc
	done      chan struct{} // closed once the command's function has returned

	mu      sync.Mutex
	result  Result
	output  strings.Builder
	events  []event.Event
	resumed chan struct{} // non-nil while the process is suspended
}

// startProcess runs command in a new process. Interrupt cancels the command's context with interruptCause.
func (m *Machine) startProcess(name string, flags []Flag, interruptCause error, command func(context.Context, *Process) error) *Process {
	w := m.fixture
	w.t.Helper()
	p := &Process{machine: m, settings: settings{Config: w.Config, secrets: w.Secrets}, done: make(chan struct{})}
	for _, flag := range flags {
		flag(&p.settings)
	}
	err := p.settings.Validate()
	if err == nil {
		p.store, err = store.Open(context.Background(), m.StateDir)
	}
	if err != nil {
		w.t.Fatalf("start %q: %v", name, err)
	}
	p.aliveCtx, p.kill = context.WithCancel(context.Background())
	ctx, cancel := context.WithCancelCause(p.aliveCtx)
	p.interrupt = func() { cancel(interruptCause) }
	w.mu.Lock()
	p.name = fmt.Sprintf("process %d (%s) on %s", len(w.processes)+1, name, m.Name)
	w.processes = append(w.processes, p)
	w.mu.Unlock()
	go func() {
		defer close(p.done)
		p.exit(command(ctx, p))
	}()
	return p
}

// runProcess is startProcess one second from now. It waits for the exit unless m is a background view.
func (m *Machine) runProcess(name string, flags []Flag, interruptCause error, command func(context.Context, *Process) error) *Process {
	m.fixture.t.Helper()
	time.Sleep(time.Second)
	p := m.startProcess(name, flags, interruptCause, command)
	if !m.isBackground {
		p.Wait()
		time.Sleep(time.Second)
	}
	return p
}

// update calls edit with p.mu locked, unless the process has ended.
func (p *Process) update(edit func(*Result)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.IsRunning() {
		edit(&p.result)
	}
}

func (p *Process) exit(err error) {
	p.update(func(r *Result) {
		if err != nil {
			r.Err, r.ExitCode = err, ExitFailure
			fmt.Fprintf(&p.output, "drover: %v\n", err)
		}
		p.terminate()
	})
}

func (p *Process) terminate() {
	_ = p.store.Close() // first, so that the cancellation causes no write
	p.kill()
}

func (p *Process) printf(format string, args ...any) {
	p.update(func(*Result) { fmt.Fprintf(&p.output, format+"\n", args...) })
}

func (p *Process) recordEvent(e event.Event) {
	p.update(func(*Result) { p.events = append(p.events, e) })
	if e.Job == "" {
		p.printf("%s", e.Text)
		return
	}
	p.printf("#%s %s", e.Job, e.Text)
	_ = p.store.AddEvent(e) // fails after a crash
}

func (p *Process) recordSkip(reason string) {
	p.update(func(r *Result) { r.SkipReason = reason })
	p.printf("Skipped: %s.", reason)
}

// waitWhileSuspended blocks while the process is suspended, and returns errCrashed if it has ended.
func (p *Process) waitWhileSuspended() error {
	p.mu.Lock()
	resumed := p.resumed
	p.mu.Unlock()
	if resumed != nil {
		select {
		case <-resumed:
		case <-p.aliveCtx.Done():
		}
	}
	if !p.IsRunning() {
		return errCrashed
	}
	return nil
}

// sendRequest is the fake.Interceptor of the process.
func (p *Process) sendRequest(ctx context.Context, request fake.Request, apply func() error) error {
	request.Machine = p.machine.Name
	// The caller of ResolveDefaultBranch holds a mutex, and virtual time stops while a goroutine waits for one.
	if request.Method == "ResolveDefaultBranch" {
		return p.machine.fixture.Send(ctx, request, apply)
	}
	_ = retry.Sleep(ctx, p.computeRequestLatency(request))
	if err := errors.Join(p.waitWhileSuspended(), ctx.Err()); err != nil {
		return err
	}
	return p.machine.fixture.Send(ctx, request, func() error {
		if !p.IsRunning() { // a hook has crashed the process
			return errCrashed
		}
		return apply()
	})
}

// IsRunning reports whether the process has neither exited nor crashed.
func (p *Process) IsRunning() bool { return p.aliveCtx.Err() == nil }

// Interrupt is SIGINT or SIGTERM. It does not wait for the exit.
func (p *Process) Interrupt() *Process {
	p.interrupt()
	return p
}

// Crash is SIGKILL: from now on the process has no effect on the forge, the remote or the store. A hook or an agent may
// call it.
func (p *Process) Crash() {
	p.update(func(r *Result) {
		r.ExitCode = ExitCrashed
		p.terminate()
	})
}

// Suspend approximates SIGSTOP: the requests of the process, and the results of its calls, block until Resume.
func (p *Process) Suspend() { p.update(func(*Result) { p.resumed = make(chan struct{}) }) }

// Resume ends a suspension.
func (p *Process) Resume() {
	p.update(func(*Result) {
		close(p.resumed)
		p.resumed = nil
	})
}

// Wait blocks until the process has ended, and returns its result.
func (p *Process) Wait() Result {
	t := p.machine.fixture.t
	t.Helper()
	select {
	case <-p.aliveCtx.Done():
	case <-time.After(waitTimeout):
		t.Fatalf("%s did not exit within %s of virtual time", p.name, waitTimeout)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.result
}

// Stop interrupts the process, and asserts that it exits with ExitSuccess, as watch does.
func (p *Process) Stop() *Process {
	p.machine.fixture.t.Helper()
	return p.Interrupt().AssertExitCode(ExitSuccess)
}

// ListEvents lists the events so far.
func (p *Process) ListEvents() []event.Event {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.events)
}

// Output returns the events, reports and error so far, as the command prints them on standard error.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// WaitForOutput blocks until Output contains text, and fails the test if the process ends first.
func (p *Process) WaitForOutput(text string) *Process {
	w := p.machine.fixture
	w.t.Helper()
	w.WaitUntil(fmt.Sprintf("%s prints %q", p.name, text), func() bool { return !p.IsRunning() || strings.Contains(p.Output(), text) })
	if !strings.Contains(p.Output(), text) {
		w.t.Fatalf("%s ended without printing %q", p.name, text)
	}
	return p
}

// AssertExitCode waits for the process to end, and asserts its exit code.
func (p *Process) AssertExitCode(expected int) *Process {
	t := p.machine.fixture.t
	t.Helper()
	if result := p.Wait(); result.ExitCode != expected {
		t.Fatalf("%s: got the exit code %d (error: %v), expected %d", p.name, result.ExitCode, result.Err, expected)
	}
	return p
}

// AssertOutput asserts that Output contains each of substrings.
func (p *Process) AssertOutput(substrings ...string) *Process {
	p.machine.fixture.t.Helper()
	AssertContains(p.machine.fixture.t, "the output of "+p.name, p.Output(), substrings...)
	return p
}

// AssertSkipped asserts that the process exits successfully with a SkipReason that contains reason.
func (p *Process) AssertSkipped(reason string) *Process {
	t := p.machine.fixture.t
	t.Helper()
	if actual := p.AssertExitCode(ExitSuccess).Wait().SkipReason; actual == "" || !strings.Contains(actual, reason) {
		t.Errorf("%s: got the skip reason %q, expected one that contains %q", p.name, actual, reason)
	}
	return p
}
