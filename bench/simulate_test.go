package main

import (
	"math"
	"reflect"
	"slices"
	"testing"
)

func TestEpic_ComputesBoundsAndScheduleTimes(t *testing.T) {
	type times struct{ bound, strictBound, ideal, byLevel float64 }
	for name, c := range map[string]struct {
		epic
		expected times // excluding finalCallsTime
	}{
		// The chain takes 1+2+10 after 3, or 3+2+10 in total. Level by level, it takes 3, then 9, then 10.
		"a chain beside a long task": {
			epic{8, []task{{1, 2, nil}, {1, 9, nil}, {1, 10, []int{0}}}},
			times{16, 15, 15, 22},
		},
		// The tasks take 18 in total, or 24 with the initial calls. Research ends at 4, 4 and 5, and the implementers at 9, 10
		// and 14. Level by level, all three implementers wait until 5, and end at 10, 10 and 15.
		"more work than slots": {
			epic{2, []task{{1, 5, nil}, {1, 5, nil}, {1, 5, nil}}},
			times{12, 12, 14, 15},
		},
		// The third task runs first, and its dependent runs after the first task, from 7 to 11. In board order, the schedule
		// would end at 15.
		"the longest chain first": {
			epic{2, []task{{0, 4, nil}, {0, 4, nil}, {0, 4, nil}, {0, 4, []int{2}}}},
			times{11, 11, 11, 15},
		},
	} {
		actual := times{c.computeLowerBound() - finalCallsTime, c.computeStrictLowerBound() - finalCallsTime, c.simulateIdeal() - finalCallsTime, c.simulateLevelByLevel() - finalCallsTime}
		if actual != c.expected {
			t.Errorf("%s: got %+v, expected %+v", name, actual, c.expected)
		}
	}
}

func TestGenerateEpic_MatchesDocumentedDistribution(t *testing.T) {
	if !reflect.DeepEqual(generateEpic(1, 0), generateEpic(1, 0)) || reflect.DeepEqual(generateEpic(1, 0), generateEpic(2, 0)) {
		t.Error("got different boards for one seed, expected equal ones")
	}
	shapes := map[[2]int]int{}
	var research, implement, needs []float64
	for n := range 300 {
		e := generateEpic(1, n)
		shapes[[2]int{len(e.tasks), e.slots}]++
		for i, task := range e.tasks {
			distinct := slices.Compact(slices.Sorted(slices.Values(task.blockers)))
			if len(distinct) != len(task.blockers) || len(distinct) > 3 || slices.ContainsFunc(distinct, func(blocker int) bool { return blocker >= i || blocker < max(i-12, 0) }) {
				t.Fatalf("task %d of board %d needs %v", i, n, task.blockers)
			}
			research, implement = append(research, math.Log(task.researchTime)), append(implement, math.Log(task.implementTime))
			if i >= 3 {
				needs = append(needs, float64(len(task.blockers)))
			}
		}
	}
	if expected := (map[[2]int]int{{24, 4}: 50, {24, 8}: 50, {24, 16}: 50, {60, 4}: 50, {60, 8}: 50, {60, 16}: 50}); !reflect.DeepEqual(shapes, expected) {
		t.Errorf("got the sizes and slots %v", shapes)
	}
	assertMoments(t, "the log of research times", research, math.Log(3), 0.6)
	assertMoments(t, "the log of implementation times", implement, math.Log(10), 0.8)
	assertMoments(t, "the number of blockers", needs, 3*0.4, math.Sqrt(3*0.4*0.6))
}

func assertMoments(t *testing.T, name string, values []float64, mean, sigma float64) {
	t.Helper()
	var first, second float64
	for _, v := range values {
		first, second = first+v/float64(len(values)), second+v*v/float64(len(values))
	}
	if stddev := math.Sqrt(second - first*first); math.Abs(first-mean) > 0.03 || math.Abs(stddev-sigma) > 0.03 {
		t.Errorf("%s has the mean %.2f and sigma %.2f, expected %.2f and %.2f", name, first, stddev, mean, sigma)
	}
}
