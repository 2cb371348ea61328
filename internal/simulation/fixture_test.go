package simulation_test

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/knowledge"
)

const (
	baseBranch    = "main"
	baseRef       = "refs/heads/" + baseBranch
	leaseDuration = 30 * time.Second
	// maxFaultFreeRuns is the number of fault-free processes within which the board must become quiescent.
	maxFaultFreeRuns = 80
	// quiescenceDelay is longer than anything that drover may wait for: CI, a pause or a lease.
	quiescenceDelay = 10 * leaseDuration
)

var statusLabels = board.Labels{}.WithDefaults("plain", false)

// fixture is the repository, board and machines of one seed.
type fixture struct {
	auditedContent sync.Map // the contents of the files that a security auditor has received
	seed           int
	disabledFaults map[string]bool // the IDs of the effects into which no fault is injected
	startedAt      time.Time

	machines []*simMachine
	limits   config.Pickup
	policy   job.Policy
	slots    int
	// noAtomicPush is true if the remote does not support atomic push.
	noAtomicPush bool
	// faultyProcessCount is the number of processes with fault injection. All later processes run without faults.
	faultyProcessCount int
	// effectFaultRate and agentFaultRate scale the probabilities of effect failures and of agent misbehavior.
	effectFaultRate, agentFaultRate float64

	// mu guards all mutable state, including that of the machines and processes. No goroutine sleeps while holding mu.
	mu         sync.Mutex
	remote     *fake.Remote
	objects    *fake.Objects // those of remote
	forgeState forgeState
	jobs       map[issue.Key]*jobHistory // keyed by primary issue
	oracle
	injectedFaults []string
	trace          []string
}

func newFixture(t *testing.T, seed int, disabledFaults map[string]bool) *fixture {
	w := &fixture{seed: seed, disabledFaults: disabledFaults, startedAt: time.Now(), jobs: map[issue.Key]*jobHistory{}, oracle: newOracle()}
	w.slots, w.faultyProcessCount = 1+w.randomInt(3, "slots"), 1+w.randomInt(12, "stormy")
	w.noAtomicPush = w.randomInt(4, "atomic") == 0
	w.effectFaultRate = []float64{0, 0.003, 0.01, 0.04}[w.randomInt(4, "faults")]
	w.agentFaultRate = []float64{0.05, 0.1, 0.3, 0.7}[w.randomInt(4, "whims")]
	w.policy = job.Policy{
		Checks: []string{"make test"}, Lint: []string{"", "make lint"}[w.randomInt(2, "lint")], Backoff: time.Second,
		PerIssueUSD: []float64{1, 100, 100}[w.randomInt(3, "budget")], Stack: w.randomBool(0.6, "stack"), BaseFix: w.randomBool(0.3, "base fix"),
		MergeMode: []job.MergeMode{job.NoMerge, job.AutoMerge, job.AutoMerge}[w.randomInt(3, "merge")], CIGrace: leaseDuration, CITimeout: 5 * leaseDuration,
	}
	w.limits = config.Default().Pickup
	w.limits.Limit, w.limits.MaxOpen, w.limits.MaxBatch = 1+w.randomInt(3, "limit"), []int{2, 10, 10}[w.randomInt(3, "open")], []int{1, 1, 3}[w.randomInt(3, "batch")]
	w.limits.PollInterval.Duration, w.limits.Backoff.Duration = leaseDuration+w.randomDuration(time.Second, "poll"), leaseDuration
	w.remote = fake.NewRemote(t, fake.Files{"README.md": "A shop.\n", oldFilePath: oldFileContent, knowledge.LearningsDir + "/.keep": "\n"})
	if w.objects = w.remote.Objects; w.noAtomicPush {
		w.remote.DisableAtomicPush()
	}
	for _, name := range []string{"A", "B"}[:1+min(w.randomInt(3, "machines"), 1)] {
		w.machines = append(w.machines, newSimMachine(name, w.remote.NewMirror()))
	}
	w.forgeState = w.newForgeState()
	w.tracef("%d slots, non-atomic pushes: %t, %+v, %+v", w.slots, w.noAtomicPush, w.policy, w.limits)
	w.populateBoard()
	return w
}

func (w *fixture) run() {
	var running sync.WaitGroup
	defer running.Wait()
	w.runFaultPhase(&running)
	w.runRecoveryPhase()
}

// runFaultPhase starts faultyProcessCount processes in sequence, with fault injection. The processes may overlap.
func (w *fixture) runFaultPhase(running *sync.WaitGroup) {
	var aliveProcesses sync.WaitGroup // does not wait for the remaining goroutines of a killed process
	defer aliveProcesses.Wait()
	for n := 1; n <= w.faultyProcessCount && !w.hasViolation(); n++ {
		p := w.newProcess(w.machines[w.randomInt(len(w.machines), "machine", n)], n)
		running.Go(p.run)
		aliveProcesses.Go(func() { <-p.lifetimeCtx.Done() })
		aliveProcesses.Go(p.runUserActions)
		select {
		case <-p.lifetimeCtx.Done():
		case <-p.suspended:
		case <-time.After(w.randomDuration([]time.Duration{time.Second, leaseDuration, quiescenceDelay, quiescenceDelay}[w.randomInt(4, "overlap", p.name)], "patience", p.name)):
		}
		time.Sleep(w.randomDuration([]time.Duration{time.Second, 2 * leaseDuration}[w.randomInt(2, "at once", p.name)], "pause", p.name))
	}
}

// runRecoveryPhase runs fault-free processes on the machines in round-robin order, until every machine makes no writes
// both before and after quiescenceDelay.
func (w *fixture) runRecoveryPhase() {
	for n, idle := 1, 0; idle < 2*len(w.machines) && !w.hasViolation(); n++ {
		p, before := w.newProcess(w.machines[n%len(w.machines)], w.faultyProcessCount+n), w.writeCount
		w.withLock(w.clearBlockers)
		p.run()
		if idle++; w.writeCount != before {
			idle = 0
		}
		if n == maxFaultFreeRuns {
			w.withLock(func() {
				w.recordViolation(invariantTermination, "there is still something to do after %d calm passes", n)
			})
		}
		time.Sleep(w.randomDuration(2*leaseDuration, "pause", p.name))
		if idle == len(w.machines) {
			time.Sleep(quiescenceDelay)
		}
	}
	w.withLock(w.checkFinalInvariants)
}

func (w *fixture) withLock(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

func (w *fixture) hasViolation() (broken bool) {
	w.withLock(func() { broken = w.violated != "" })
	return broken
}

// randomFloat returns a number in [0, 1) that depends only on w.seed and keys, and so not on the order of calls from
// different goroutines.
func (w *fixture) randomFloat(keys ...any) float64 {
	sum := sha256.Sum256(fmt.Appendln(nil, w.seed, keys))
	return float64(binary.BigEndian.Uint64(sum[:])>>11) / (1 << 53)
}

func (w *fixture) randomBool(p float64, keys ...any) bool { return w.randomFloat(keys...) < p }

func (w *fixture) randomInt(n int, keys ...any) int { return int(w.randomFloat(keys...) * float64(n)) }

// randomDuration returns a duration up to maxDuration. Different keys give different durations, so sleeping goroutines
// wake one at a time.
func (w *fixture) randomDuration(maxDuration time.Duration, keys ...any) time.Duration {
	return time.Duration(w.randomFloat(keys...) * float64(maxDuration))
}

func (w *fixture) tracef(format string, args ...any) {
	if w.violated == "" {
		w.trace = append(w.trace, fmt.Sprintf("%8.3f ", time.Since(w.startedAt).Seconds())+fmt.Sprintf(format, args...))
	}
}

func (w *fixture) formatTrace() string { return strings.Join(w.trace, "\n") }
