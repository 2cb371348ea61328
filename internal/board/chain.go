package board

import "github.com/drover/drover/internal/issue"

// NewChainLengthFunc returns a memoized function that computes the length of the longest chain of issues that depend on
// an issue. dependents maps each issue to its direct dependents. A cycle is traversed once.
func NewChainLengthFunc(dependents map[issue.Key][]issue.Key) func(key issue.Key) int {
	lengths := map[issue.Key]int{}
	var length func(issue.Key) int
	length = func(key issue.Key) int {
		if n, seen := lengths[key]; seen {
			return n
		}
		lengths[key] = 0
		longest := 0
		for _, next := range dependents[key] {
			longest = max(longest, 1+length(next))
		}
		lengths[key] = longest
		return longest
	}
	return length
}
