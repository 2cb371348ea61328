package main

import (
	"cmp"
	"slices"
)

// computeLowerBound returns the larger of the critical path length and the total task time divided by e.slots, plus the
// serial steps.
func (e epic) computeLowerBound() float64 {
	return initialCallTime + e.computeTaskBound(0) + finalCallsTime
}

// computeStrictLowerBound returns a bound that no schedule can beat. Unlike computeLowerBound, it lets the tasks'
// research overlap the initial calls.
func (e epic) computeStrictLowerBound() float64 {
	return e.computeTaskBound(initialCallTime) + finalCallsTime
}

// computeTaskBound returns a lower bound on the time for the tasks, whose implementers wait for two initial calls of
// duration initialTime.
func (e epic) computeTaskBound(initialTime float64) float64 {
	work, ends := 2*initialTime, make([]float64, len(e.tasks))
	for i, t := range e.tasks {
		start := max(initialTime, t.researchTime)
		for _, blocker := range t.blockers {
			start = max(start, ends[blocker])
		}
		ends[i] = start + t.implementTime
		work += t.researchTime + t.implementTime
	}
	return max(slices.Max(ends), work/float64(e.slots))
}

// simulateLevelByLevel returns the total time if all research runs first, and each dependency level starts only after
// the previous level has finished.
func (e epic) simulateLevelByLevel() float64 {
	stages := [][]simulatedCall{{{duration: initialCallTime}, {duration: initialCallTime}}}
	levels := make([]int, len(e.tasks))
	for i, t := range e.tasks {
		levels[i] = 1
		for _, blocker := range t.blockers {
			levels[i] = max(levels[i], levels[blocker]+1)
		}
		if levels[i] == len(stages) {
			stages = append(stages, nil)
		}
		stages[0] = append(stages[0], simulatedCall{duration: t.researchTime})
		stages[levels[i]] = append(stages[levels[i]], simulatedCall{duration: t.implementTime})
	}
	total := finalCallsTime
	for _, stage := range stages {
		total += simulateSchedule(stage, e.slots)
	}
	return total
}

// simulateIdeal returns the total time for a zero-overhead scheduler that does not know durations and prioritizes the
// longest dependency chain.
func (e epic) simulateIdeal() float64 {
	calls := []simulatedCall{{duration: initialCallTime}, {duration: initialCallTime}}
	implementer := func(task int) int { return 3 + 2*task }
	for i, t := range e.tasks {
		after := []int{0, 1, implementer(i) - 1}
		for _, blocker := range t.blockers {
			after = append(after, implementer(blocker))
		}
		calls = append(calls, simulatedCall{duration: t.researchTime}, simulatedCall{t.implementTime, after})
	}
	return simulateSchedule(calls, e.slots) + finalCallsTime
}

type simulatedCall struct {
	duration     float64
	dependencies []int // the indexes of earlier calls
}

// simulateSchedule returns the end time of the last call, if each free slot is immediately assigned to the runnable call
// with the longest chain of dependents.
func simulateSchedule(calls []simulatedCall, slots int) float64 {
	chains, waiting := make([]int, len(calls)), make([]int, len(calls))
	for i, c := range slices.Backward(calls) {
		waiting[i] = i
		for _, before := range c.dependencies {
			chains[before] = max(chains[before], chains[i]+1)
		}
	}
	slices.SortStableFunc(waiting, func(a, b int) int { return cmp.Compare(chains[b], chains[a]) })

	var now float64
	var running []int
	ends, done := make([]float64, len(calls)), make([]bool, len(calls))
	canStart := func(i int) bool {
		return !slices.ContainsFunc(calls[i].dependencies, func(before int) bool { return !done[before] })
	}
	for len(waiting)+len(running) > 0 {
		if next := slices.IndexFunc(waiting, canStart); next >= 0 && len(running) < slots {
			i := waiting[next]
			ends[i], running, waiting = now+calls[i].duration, append(running, i), slices.Delete(waiting, next, next+1)
			continue
		}
		slices.SortFunc(running, func(a, b int) int { return cmp.Compare(ends[a], ends[b]) })
		now, done[running[0]], running = ends[running[0]], true, running[1:]
	}
	return now
}
