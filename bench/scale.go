package main

import (
	"fmt"
	"time"
)

// scalingCase is an operation that is timed at size and at 10 times size, each in a new fixture.
type scalingCase struct {
	nameFormat string // a format string with one %d for the size
	size       int
	run        func(w *fixture, size int) *process
}

var scalingCases = []scalingCase{
	{"board, %d issues", 1000, func(w *fixture, issues int) *process {
		w.addBacklog(issues)
		return w.startDrover("board").assertExitCode(0)
	}},
	{"pickup of one among %d issues", 1000, func(w *fixture, issues int) *process {
		w.addBacklog(issues - 1)
		p, _ := w.runPickup(1)
		return p
	}},
	{"pickup of all of %d issues", 20, func(w *fixture, issues int) *process {
		p, _ := w.runPickup(issues)
		return p
	}},
	{"run, an epic of %d tasks", 30, func(w *fixture, tasks int) *process {
		parent, _ := w.addEpic(epic{tasks: generateTasks(w.seed, 0, tasks)}, "")
		return w.runUntilPullRequests(1, "run", parent)
	}},
	{"run, a diff of %d lines in one file", 20_000, func(w *fixture, lines int) *process {
		return w.runScript(fmt.Sprintf(`seq -f 'int value%%.0f = 0;' %d >values.c`, lines))
	}},
	{"run, a diff of %d files", 200, func(w *fixture, files int) *process {
		return w.runScript(fmt.Sprintf(`for n in $(seq %d); do echo "int value$n = 0;" >"src/value$n.c"; done`, files))
	}},
	{"run, a call that prints %d lines", 200_000, func(w *fixture, lines int) *process { return w.runScript(formatPrintCommand(lines)) }},
	// The larger log stays below drover's limit of 8 MB per call.
	{"logs, %d lines", 15_000, func(w *fixture, lines int) *process {
		w.runScript(formatPrintCommand(lines))
		return w.startDrover("logs", 1).assertExitCode(0)
	}},
}

func formatPrintCommand(count int) string {
	return fmt.Sprintf(`yes 'ok   the cart keeps its items for a day (0.01s)' | head -n %d`, count)
}

// runScript runs drover on a new issue, with script as the implementer.
func (w *fixture) runScript(script string) *process {
	w.agent.setScript("implementer", script)
	return w.runUntilPullRequests(1, "run", w.addSimpleIssue())
}

func benchScaling(b *bench) {
	for _, g := range scalingCases {
		measure := func(size int) time.Duration {
			var times []time.Duration
			for range b.scaleSize(repetitionCount) {
				times = append(times, g.run(b.newLocalFixture(), size).wallTime)
			}
			return computeMedian(times)
		}
		size := b.scaleSize(g.size)
		baseline, tenfold := measure(size), measure(10*size)
		printMetric(fmt.Sprintf(g.nameFormat, size), "%.0f ms", toMilliseconds(baseline))
		b.reportAtMost(fmt.Sprintf("  ten times that, in %.0f ms", toMilliseconds(tenfold)), "%.1fx", toMilliseconds(tenfold)/toMilliseconds(baseline), 15)
	}
}
