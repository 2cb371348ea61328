package main

import (
	"fmt"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/issue"
)

// epicResult is drover's measured time for one epic.
type epicResult struct {
	epic
	elapsedUnits float64
	cpuTime      time.Duration
}

func benchScheduling(b *bench) {
	outcomes := make([]epicResult, b.scaleSize(b.boardCount))
	fmt.Println("  board  tasks  slots    bound    ideal   levels   drover  drover/bound  drover/ideal    CPU")
	started := time.Now()
	var group errgroup.Group
	group.SetLimit(b.concurrency)
	for n := range outcomes {
		group.Go(func() error {
			o := b.runEpic(generateEpic(b.seed, n))
			outcomes[n] = o
			fmt.Printf("  %5d  %5d  %5d  %7.1f  %7.1f  %7.1f  %7.1f  %12.3f  %12.3f  %4.1f s\n",
				n, len(o.tasks), o.slots, o.computeLowerBound(), o.simulateIdeal(), o.simulateLevelByLevel(), o.elapsedUnits, o.elapsedUnits/o.computeLowerBound(), o.elapsedUnits/o.simulateIdeal(), o.cpuTime.Seconds())
			return nil
		})
	}
	b.requireNoError(group.Wait())

	var cpu time.Duration
	var units float64
	for _, o := range outcomes {
		cpu, units = cpu+o.cpuTime, units+o.elapsedUnits
	}
	mean := func(ratio func(epicResult) float64) float64 { return computeGeometricMean(outcomes, ratio) }
	printMetric("boards", "%d of seed %d, %d at once, with a unit of %s", len(outcomes), b.seed, b.concurrency, b.timeUnit)
	printMetric("CPU of drover and all that it starts", "%.0f%% of a core for a board, %.0f%% of the machine in all",
		100*cpu.Seconds()/(units*b.timeUnit.Seconds()), 100*cpu.Seconds()/time.Since(started).Seconds()/float64(runtime.NumCPU()))
	b.reportAtMost("drover / lower bound", "%.3fx", mean(func(o epicResult) float64 { return o.elapsedUnits / o.computeLowerBound() }), 1.10)
	printMetric("  policy: ideal scheduler / lower bound", "%.3fx", mean(func(o epicResult) float64 { return o.simulateIdeal() / o.computeLowerBound() }))
	printMetric("  overhead: drover / ideal scheduler", "%.3fx", mean(func(o epicResult) float64 { return o.elapsedUnits / o.simulateIdeal() }))
	printMetric("drover / bound without the initial serial calls", "%.3fx", mean(func(o epicResult) float64 { return o.elapsedUnits / o.computeStrictLowerBound() }))
	b.reportAtLeast("level by level / drover", "%.3fx", mean(func(o epicResult) float64 { return o.simulateLevelByLevel() / o.elapsedUnits }), 1.35)
	printMetric("  level by level / ideal scheduler", "%.3fx", mean(func(o epicResult) float64 { return o.simulateLevelByLevel() / o.simulateIdeal() }))
}

// runEpic measures `run` from an empty state directory until the pull request is open.
func (b *bench) runEpic(e epic) epicResult {
	w := b.newLocalFixture()
	w.setConfig("parallel", e.slots)
	sleepFor := func(units float64) string { return formatSleepCommand(time.Duration(units * float64(b.timeUnit))) }
	// A tier 2 task gets a separate research call, and a bug gets no spec.
	parent, tasks := w.addEpic(e, "It shows in several modules.", "type:bug")
	w.agent.setIssueScript("researcher", parent, sleepFor(initialCallTime))
	w.agent.setScript("planner", sleepFor(initialCallTime))
	for i, t := range e.tasks {
		w.agent.setIssueScript("researcher", tasks[i], sleepFor(t.researchTime))
		w.agent.setIssueScript("implementer", tasks[i], sleepFor(t.implementTime))
	}
	w.agent.setScript("reviewer", sleepFor(reviewTime))
	w.agent.setScript("test-writer", sleepFor(specialistTime))
	w.agent.setScript("security-auditor", sleepFor(specialistTime))

	p := w.runUntilPullRequests(1, "run", parent)
	if actual, expected := w.agent.countCalls(), 2*len(tasks)+5; actual != expected {
		p.fail(fmt.Sprintf("made %d calls, where the bound and the baseline count %d", actual, expected))
	}
	return epicResult{e, p.wallTime.Seconds() / b.timeUnit.Seconds(), p.cpuTime}
}

// addEpic creates the issues of e on the board, with body and labels on each task.
func (w *fixture) addEpic(e epic, body string, labels ...string) (parent issue.Key, tasks []issue.Key) {
	parent = w.testForge.AddIssue(forgetest.Writer, "Checkout", "", readyLabel)
	for i, t := range e.tasks {
		key := w.testForge.AddIssue(forgetest.Writer, fmt.Sprint("Task ", i+1), body, labels...)
		w.testForge.SetParent(key, parent)
		for _, blocker := range t.blockers {
			w.testForge.AddBlocker(key, tasks[blocker])
		}
		tasks = append(tasks, key)
	}
	return parent, tasks
}
