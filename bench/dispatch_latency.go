package main

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// benchDispatchLatency measures the delay between a task's end and its dependent's start. Each implementer in a chain
// records its start and end times.
func benchDispatchLatency(b *bench) {
	chain := epic{tasks: []task{{}}}
	for i := range b.scaleSize(30) {
		chain.tasks = append(chain.tasks, task{blockers: []int{i}})
	}
	w := b.newLocalFixture()
	w.agent.setScript("implementer", `date +%s%N >>"$shared/stamps"; date +%s%N >>"$shared/stamps"`)
	parent, _ := w.addEpic(chain, "")
	w.runUntilPullRequests(1, "run", parent)

	var timestamps, gaps []time.Duration
	for field := range strings.FieldsSeq(w.readFile(w.agent.sharedPath("stamps"))) {
		ns, err := strconv.ParseInt(field, 10, 64)
		w.requireNoError(err)
		timestamps = append(timestamps, time.Duration(ns))
	}
	for pair := range slices.Chunk(timestamps[1:len(timestamps)-1], 2) {
		gaps = append(gaps, pair[1]-pair[0])
	}
	b.reportAtMost("median", "%.1f ms", toMilliseconds(computeMedian(gaps)), 50)
	printMetric("worst", "%.1f ms, of %d", toMilliseconds(slices.Max(gaps)), len(gaps))
}
