package term

import (
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/panichook"
	"github.com/drover/drover/internal/report"
)

// liveProgram is the running Bubble Tea program of the live view.
type liveProgram struct {
	*tea.Program
	done chan struct{}
}

// liveChannels signals the goroutine of the live view, from StartLiveView until Restore.
type liveChannels struct{ refresh, suspend, stop chan struct{} }

// trySend does a non-blocking send on c, which has capacity 1.
func trySend(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// StartLiveView shows jobs at the bottom of the terminal until Restore is called; other output scrolls above the view.
// The view appears with the first job or question, and is hidden while drover is in the background. If the terminal is
// non-interactive or dumb, only line output is used.
func (t *Terminal) StartLiveView(jobs func() []report.Job) {
	if kind := os.Getenv("TERM"); !t.IsInteractive() || t.jsonLog != nil || kind == "" || kind == "dumb" {
		return
	}
	l := &liveChannels{make(chan struct{}, 1), make(chan struct{}, 1), make(chan struct{})}
	t.mu.Lock()
	t.live = l
	t.mu.Unlock()
	panichook.SetHook(t.Restore)
	panichook.Go(func() {
		for {
			currentJobs, interval := jobs(), time.Second
			if slices.ContainsFunc(currentJobs, func(j report.Job) bool { return j.Record.State() == job.Running }) {
				interval = frameInterval
			}
			if len(currentJobs) > 0 {
				t.updateLiveView(currentJobs)
			}
			select {
			case <-l.stop:
				return
			case <-l.suspend:
				t.suspend()
			case <-l.refresh:
				time.Sleep(frameInterval) // an event is shown before it is stored, and events arrive in bursts
			case <-time.After(interval):
			}
		}
	})
}

func (t *Terminal) updateLiveView(jobs []report.Job) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s := t.ensureProgram(); s != nil {
		s.Send(snapshotMsg{jobs, time.Now()})
	}
}

// suspend stops the process group. It holds t.mu until drover resumes, so that a pending Ask checks for foreground or
// background only after that.
func (t *Terminal) suspend() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stopProgram()
	_ = syscall.Kill(0, syscall.SIGTSTP) // signal the whole process group, as the terminal driver would
	time.Sleep(frameInterval)            // signal delivery is asynchronous
}

// Restore stops the live view and restores the terminal state. It does not wait for the store, so a second Ctrl-C never
// blocks on the store.
func (t *Terminal) Restore() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.live != nil {
		close(t.live.stop)
		t.live = nil
		t.stopProgram()
	}
}

// ensureProgram starts the live view if necessary and possible, and returns the running program or nil. The caller holds
// t.mu.
func (t *Terminal) ensureProgram() *liveProgram {
	if t.program != nil || t.live == nil || isInBackground(t.in) {
		return t.runningProgram()
	}
	flushInput(t.in)
	suspend := t.live.suspend
	model := &liveModel{suspend: func() { trySend(suspend) }}
	s := &liveProgram{tea.NewProgram(model, tea.WithInput(t.in), tea.WithOutput(t.err), tea.WithoutSignalHandler(), tea.WithFPS(30)), make(chan struct{})}
	go func() {
		defer close(s.done)
		if _, err := s.Run(); err != nil {
			fmt.Fprintln(t.err, "The live view failed:", err)
		}
	}()
	t.program = s
	return s
}

// stopProgram stops the live view and waits until it has restored the terminal. The caller holds t.mu.
func (t *Terminal) stopProgram() {
	if s := t.program; s != nil {
		s.Send(quitMsg{})
		<-s.done
		t.program = nil
	}
}

// runningProgram returns t.program if it is running, or nil. The caller holds t.mu.
func (t *Terminal) runningProgram() *liveProgram {
	if t.program != nil {
		select {
		case <-t.program.done:
		default:
			return t.program
		}
	}
	return nil
}
