// Package coretest runs scenarios on the real scheduler, engine, steps, claims and store, over the in-memory fakes of
// package fake and the virtual clock of testing/synctest.
//
//	func TestCI_FailureIsRepaired(t *testing.T) {
//		coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
//			issue := w.AddReadyIssue("Show prices", "")
//			w.SetCI("test", func(run fake.CIRun) fake.CIResult {
//				if run.IsBase || run.Files.HasFile("prices.txt") {
//					return fake.PassCI(run)
//				}
//				return fake.FailCI("error: prices.txt is missing")
//			})
//			w.SetAgent(job.Fixer, fake.WriteFiles("prices.txt", "5\n"))
//
//			w.Run(issue, coretest.WithMerge).AssertExitCode(0)
//
//			coretest.AssertContains(t, "the prompt", w.ReadPrompt(job.Fixer, issue, 1), "prices.txt is missing")
//			w.AssertFinalized(issue)
//		})
//	}
//
// A Fixture has the methods of:
//   - fake.Forge and fake.Remote: what users do and see on the forge and in git. Issues and pull requests share one
//     sequence of numbers.
//   - fake.Agent: the behavior of agents and commands, their recorded runs, and checkpoints.
//   - fake.Transport: the request log, faults and hooks, for the forge and for git.
//   - Machine: drover's commands on the first machine. Fixture.NewMachine adds another.
//
// Each command is a new Process that reads Fixture.Config when it starts, and shares only the store and the mirror of
// its machine. The method returns when the process has exited. Background().Pickup() returns at once, and the Process
// can then be interrupted, suspended or crashed. Watch always runs in the background. If the test fails, the output of
// all processes is logged.
//
// Time is virtual, and passes only while every goroutine is blocked. A request or a call takes one to two
// milliseconds, the same in every run, and a second passes before and after a command. Use time.Sleep to let more time pass, and
// Fixture.WaitUntil to wait for a background process. A waiting pickup or watch polls the store several times per virtual
// second, so shorten a long timeout in Config. Subtests go outside Run, because synctest does not allow them inside.
//
// The harness has no workspaces, sandbox, notifications or user checkout. The edits of a call that
// is running when its process crashes are lost.
package coretest

import (
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
)

// ReadyLabel is the default ready label.
const ReadyLabel = "ready-for-agent"

// waitTimeout is the virtual time after which a wait fails. It exceeds the default of merge.ci_timeout.
const waitTimeout = 3 * time.Hour

// Fixture is a repository whose branch main has the file README.md, with a forge, agents and a first machine.
type Fixture struct {
	*fake.Forge
	*fake.Remote
	*fake.Agent
	*fake.Transport
	*Machine

	// Config is config.Default with pickup.settle set to zero.
	Config config.Config
	// Secrets lists the credentials that drover knows, in addition to those that it detects by pattern.
	Secrets []string

	t         *testing.T
	mu        sync.Mutex
	machines  []*Machine
	processes []*Process
}

// Run marks t as parallel, and runs scenario on a new Fixture in a synctest bubble.
func Run(t *testing.T, scenario func(t *testing.T, w *Fixture)) {
	t.Helper()
	t.Parallel()
	if _, err := readEmptyDatabase(); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2030, time.January, 15, 9, 0, 0, 0, time.Local))) // far from the end of the daily budget's period
		remote := fake.NewRemote(t, fake.Files{"README.md": "# shop\n"})
		w := &Fixture{Forge: fake.NewForge(t, remote), Remote: remote, Agent: fake.NewAgent(), Transport: &fake.Transport{}, Config: config.Default(), t: t}
		w.Config.Pickup.SettleDelay.Duration = 0
		w.Machine = w.NewMachine()
		defer w.crashProcesses()
		scenario(t, w)
	})
}

func (w *Fixture) crashProcesses() {
	for _, p := range w.listProcesses() {
		p.Crash()
	}
	for _, p := range w.listProcesses() {
		<-p.done
		if w.t.Failed() {
			w.t.Logf("output of %s:\n%s", p.name, p.Output())
		}
	}
}

func (w *Fixture) listProcesses() []*Process {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.processes
}

// WaitUntil lets virtual time pass until condition is true, and fails the test after waitTimeout.
func (w *Fixture) WaitUntil(description string, condition func() bool) {
	w.t.Helper()
	for startedAt := time.Now(); !condition(); {
		elapsed := time.Since(startedAt)
		if elapsed > waitTimeout {
			w.t.Fatalf("timed out after %s of virtual time waiting until %s", waitTimeout, description)
		}
		time.Sleep(max(elapsed/20, 10*time.Millisecond))
	}
}

// WaitForCheckpoint blocks until an agent or a command has signaled the checkpoint name.
func (w *Fixture) WaitForCheckpoint(name string) {
	w.t.Helper()
	select {
	case <-w.GetCheckpoint(name):
	case <-time.After(waitTimeout):
		w.t.Fatalf("timed out after %s of virtual time waiting for the checkpoint %q", waitTimeout, name)
	}
}

// AddReadyIssue creates an issue as fake.Writer, with labels and ReadyLabel, and returns its number.
func (w *Fixture) AddReadyIssue(title, body string, labels ...string) issue.Key {
	return w.AddIssue(fake.Writer, title, body, append(labels, ReadyLabel)...)
}

// AddReadyIssues creates count ready issues, and returns their numbers.
func (w *Fixture) AddReadyIssues(count int) (keys []issue.Key) {
	for i := range count {
		keys = append(keys, w.AddReadyIssue(fmt.Sprint("Task ", i+1), "Do it."))
	}
	return keys
}

// ConfigureMergeWithoutCI makes check the only workspace check, and lets jobs merge without waiting for CI. A nil check
// always succeeds.
func (w *Fixture) ConfigureMergeWithoutCI(check fake.CheckFunc) {
	w.Config.Merge.CIGrace.Duration, w.Config.Workspace.Checks = 0, []string{"check"}
	w.SetCommand("check", check)
}

// RunUntilPullRequest creates a ready issue, runs it, and returns its pull request, which must not be a draft.
func (w *Fixture) RunUntilPullRequest() forge.PullRequest {
	w.t.Helper()
	key := w.AddReadyIssue("Do the work", "")
	w.Run(key).AssertExitCode(0)
	pr := w.FindPullRequest(key)
	if pr.Draft {
		w.t.Fatalf("got the draft %+v, expected a ready pull request", pr)
	}
	return pr
}
