package main

import (
	"math"
	"math/rand/v2"
)

// The durations, in time units, of the calls that run once per epic; each equals a researcher's median. The shared
// research and the planner, which does not partition the epic, run first, in parallel. The review runs after the tasks,
// followed by two specialists in parallel.
const (
	initialCallTime = 3.0
	reviewTime      = 3.0
	specialistTime  = 3.0
	finalCallsTime  = reviewTime + specialistTime
)

// epic is a generated board. Its durations are in multiples of bench.timeUnit.
type epic struct {
	slots int
	tasks []task
}

type task struct {
	researchTime, implementTime float64
	blockers                    []int // the indexes of earlier tasks
}

// generateEpic returns board number n for seed. Any six consecutive boards cover every combination of task count and
// slot count.
func generateEpic(seed uint64, n int) epic {
	return epic{[]int{4, 8, 16}[n%3], generateTasks(seed, n, []int{24, 60}[n%2])}
}

func generateTasks(seed uint64, n, count int) (tasks []task) {
	const window, candidateCount, edgeProbability = 12, 3, 0.4
	random := rand.New(rand.NewPCG(seed, uint64(n)))
	logNormal := func(median, sigma float64) float64 { return median * math.Exp(sigma*random.NormFloat64()) }
	for i := range count {
		t := task{researchTime: logNormal(3, 0.6), implementTime: logNormal(10, 0.8)}
		before := random.Perm(min(i, window))
		for _, offset := range before[:min(len(before), candidateCount)] {
			if random.Float64() < edgeProbability {
				t.blockers = append(t.blockers, i-1-offset)
			}
		}
		tasks = append(tasks, t)
	}
	return tasks
}
