package simulation_test

// The simulation runs the real scheduler, engine, state machine, steps and claims on a fake clock, with in-memory fakes
// of git, the forge, the store and the agents. A seed determines the board and all injected faults.
//
//	DROVER_SIM_SEEDS=10000   seeds 1 to 10000 (or a range, as in 5000-6000)
//	DROVER_SIM_SEED=42       only that seed; with -v, print its trace even if it passes
//	DROVER_SIM_REPLAY=1      run each seed twice, and require identical traces
//
// A failing seed is rerun with each of its faults disabled in turn, and the printed trace contains only the faults that
// are needed to reproduce the failure.

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/drover/drover/internal/secret"
)

// The numbers of seeds without DROVER_SIM_SEEDS. A seed costs about 0.3 CPU-seconds.
const defaultSeedCount, shortSeedCount = "32", "5"

func TestSimulation_PreservesAllInvariants(t *testing.T) {
	secret.Preload()
	first, last := parseSeedRange(t)
	traced, finalStates := map[invariant]bool{}, map[string]int{}
	for seed := first; seed <= last; seed++ {
		w := runSimulation(t, seed, nil)
		if os.Getenv("DROVER_SIM_REPLAY") != "" {
			assertDeterministicReplay(t, w)
		}
		switch {
		case w.violated == "":
			for _, j := range w.jobs {
				if w.jobsByIssue[j.issueKey] == j {
					finalStates[j.classifyJob()+" "+string(j.latestRecord.State())]++
				}
			}
			if first == last {
				t.Log(w.formatTrace())
			}
		case first != last && (traced[w.violated] || last-first > 400): // a long run lists failing seeds without traces
			t.Errorf("DROVER_SIM_SEED=%d breaks %q: %s", seed, w.violated, w.violationMessage)
		default:
			traced[w.violated] = true
			w = minimizeFaults(t, w)
			t.Errorf("DROVER_SIM_SEED=%d breaks %q: %s\n%s", seed, w.violated, w.violationMessage, w.formatTrace())
		}
	}
	t.Logf("the jobs' final states are %v", finalStates)
}

// assertDeterministicReplay reruns w.seed and compares the traces. It sorts them, because goroutines woken by the same
// event log in any order.
func assertDeterministicReplay(t *testing.T, w *fixture) {
	replay := runSimulation(t, w.seed, nil)
	if diff := gocmp.Diff(slices.Sorted(slices.Values(w.trace)), slices.Sorted(slices.Values(replay.trace))); diff != "" {
		t.Errorf("DROVER_SIM_SEED=%d went two ways:\n%s", w.seed, diff)
	}
}

func parseSeedRange(t *testing.T) (first, last int) {
	text := defaultSeedCount
	if testing.Short() {
		text = shortSeedCount
	}
	text = cmp.Or(os.Getenv("DROVER_SIM_SEEDS"), text)
	if one := os.Getenv("DROVER_SIM_SEED"); one != "" {
		text = one + "-" + one
	}
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		from, to = "1", from
	}
	first, errFirst := strconv.Atoi(from)
	last, errLast := strconv.Atoi(to)
	if errFirst != nil || errLast != nil || last < first {
		t.Fatalf("%q names no seeds: set DROVER_SIM_SEEDS to a count or to FIRST-LAST, or DROVER_SIM_SEED to a number", text)
	}
	return first, last
}

func runSimulation(t *testing.T, seed int, disabledFaults map[string]bool) (w *fixture) {
	synctest.Test(t, func(t *testing.T) {
		w = newFixture(t, seed, disabledFaults)
		w.run()
	})
	return w
}

// minimizeFaults disables every fault that is not needed to violate the same invariant.
func minimizeFaults(t *testing.T, w *fixture) *fixture {
	for i := 0; i < len(w.injectedFaults); i++ {
		disabledFaults := map[string]bool{w.injectedFaults[i]: true}
		maps.Copy(disabledFaults, w.disabledFaults)
		if simpler := runSimulation(t, w.seed, disabledFaults); simpler.violated == w.violated && len(simpler.injectedFaults) < len(w.injectedFaults) {
			w, i = simpler, -1
		}
	}
	return w
}

func (j *jobHistory) classifyJob() string {
	switch r := j.latestRecord; {
	case r.Plan != nil:
		return "plan"
	case r.PartOf != "":
		return "part"
	case r.IsBaseFix:
		return "base fix"
	case j.parentPullRequest != nil:
		return "stacked"
	case r.IsEpic():
		return "epic"
	case len(r.ClaimedIssues) > 1:
		return "batch"
	}
	return "issue"
}
