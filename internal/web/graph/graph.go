// Package graph selects a readable subgraph of the issue dependency graph, and lays it out from left to right. It does
// no I/O.
package graph

import (
	"cmp"
	"maps"
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
)

// Edge is a dependency: issue To cannot be finished before issue From.
type Edge struct{ From, To issue.Key }

// Graph is the dependency graph of open issues. It may have cycles.
type Graph struct {
	// Next maps each issue to its dependents, and Prev maps each issue to its blockers.
	Next, Prev map[issue.Key][]issue.Key
	// Critical is the critical path: the longest dependency chain, in dependency order.
	Critical []issue.Key

	issues           []issue.Key
	criticalPosition map[issue.Key]int // each issue's 1-based position in Critical
}

// New builds a graph from edges, ignoring duplicate edges and self-loops.
func New(edges []Edge) *Graph {
	g := &Graph{Next: map[issue.Key][]issue.Key{}, Prev: map[issue.Key][]issue.Key{}, criticalPosition: map[issue.Key]int{}}
	edges = slices.SortedFunc(slices.Values(edges), func(a, b Edge) int { return cmp.Or(issue.Compare(a.From, b.From), issue.Compare(a.To, b.To)) })
	linked := map[issue.Key]bool{}
	for _, l := range slices.Compact(edges) {
		if l.From != l.To {
			g.Next[l.From], g.Prev[l.To] = append(g.Next[l.From], l.To), append(g.Prev[l.To], l.From)
			linked[l.From], linked[l.To] = true, true
		}
	}
	g.issues = slices.SortedFunc(maps.Keys(linked), issue.Compare)
	chain := board.NewChainLengthFunc(g.Next)
	for candidates := g.issues; len(candidates) > 0; {
		longest := slices.MaxFunc(candidates, func(a, b issue.Key) int { return chain(a) - chain(b) })
		g.Critical = append(g.Critical, longest)
		g.criticalPosition[longest] = len(g.Critical)
		candidates = slices.DeleteFunc(slices.Clone(g.Next[longest]), g.IsCritical)
	}
	return g
}

// IsCritical reports whether an issue is on the critical path.
func (g *Graph) IsCritical(key issue.Key) bool { return g.criticalPosition[key] > 0 }

// FindRoots returns, in ascending order, the transitive blockers of issue that have no blockers themselves.
func (g *Graph) FindRoots(key issue.Key) (roots []issue.Key) {
	visited := map[issue.Key]bool{key: true}
	for queue := slices.Clone(g.Prev[key]); len(queue) > 0; queue = queue[1:] {
		if current := queue[0]; !visited[current] {
			visited[current], queue = true, append(queue, g.Prev[current]...)
			if len(g.Prev[current]) == 0 {
				roots = append(roots, current)
			}
		}
	}
	slices.SortFunc(roots, issue.Compare)
	return roots
}

// FindNeighborhood returns seeds and their nearest issues in breadth-first order, up to limit issues in total.
func (g *Graph) FindNeighborhood(limit int, seeds ...issue.Key) []issue.Key {
	result, seen := slices.Clone(seeds), map[issue.Key]bool{}
	for _, seed := range seeds {
		seen[seed] = true
	}
	for i := 0; i < len(result); i++ {
		for _, other := range slices.Concat(g.Prev[result[i]], g.Next[result[i]]) {
			if !seen[other] && len(result) < limit {
				result, seen[other] = append(result, other), true
			}
		}
	}
	return result
}

// ListComponents returns the connected components: first the component with the critical path, then the others by
// descending size.
func (g *Graph) ListComponents() (components [][]issue.Key) {
	if len(g.issues) == 0 {
		return nil
	}
	visited := map[issue.Key]bool{}
	for _, key := range slices.Concat(g.Critical[:1], g.issues) {
		if !visited[key] {
			component := g.FindNeighborhood(len(g.issues), key)
			for _, member := range component {
				visited[member] = true
			}
			components = append(components, component)
		}
	}
	slices.SortStableFunc(components[1:], func(a, b []issue.Key) int { return len(b) - len(a) })
	return components
}
