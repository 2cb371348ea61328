package job

import (
	"cmp"
	"math"
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
)

// sortByPriority sorts steps by the length of their chain of dependent tasks, longest first. Call durations are
// unknown, so a task's research or spec step counts as one additional link.
func (r *Record) sortByPriority(steps []Step) []Step {
	if len(steps) < 2 {
		return steps
	}
	dependents := map[issue.Key][]issue.Key{}
	for _, t := range r.Tasks {
		for _, n := range t.DependsOn {
			dependents[n] = append(dependents[n], t.Issue)
		}
	}
	chain := board.NewChainLengthFunc(dependents)
	priority := func(s Step) int {
		switch {
		case s.TaskKey == "", r.IsEpic() && s.TaskKey == r.Issue:
			return math.MaxInt
		case s.Kind == Research, s.Kind == WriteSpec:
			return chain(s.TaskKey) + 1
		}
		return chain(s.TaskKey)
	}
	slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Compare(priority(b), priority(a)) })
	return steps
}
