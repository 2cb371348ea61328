package board

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/internal/issue"
)

// graph maps each issue to the issues that it depends on.
type graph map[issue.Key][]issue.Key

func (g graph) addEdge(from, to issue.Key) { g[from] = append(g[from], to) }

func (g graph) reversed() graph {
	r := graph{}
	for _, from := range slices.SortedFunc(maps.Keys(g), issue.Compare) {
		for _, to := range g[from] {
			r.addEdge(to, from)
		}
	}
	return r
}

// findCycles maps each issue on a cycle to its strongly connected component, sorted by issue number.
func (g graph) findCycles() map[issue.Key][]issue.Key {
	var order []issue.Key
	seen := map[issue.Key]bool{}
	for _, n := range slices.SortedFunc(maps.Keys(g), issue.Compare) {
		g.visitPostorder(n, seen, &order)
	}
	components, transposed := map[issue.Key][]issue.Key{}, g.reversed()
	clear(seen)
	for _, n := range slices.Backward(order) {
		var component []issue.Key
		transposed.visitPostorder(n, seen, &component)
		if len(component) > 1 || len(component) == 1 && slices.Contains(g[n], n) {
			slices.SortFunc(component, issue.Compare)
			for _, member := range component {
				components[member] = component
			}
		}
	}
	return components
}

// visitPostorder appends to order the unvisited issues that are reachable from n, and then n.
func (g graph) visitPostorder(n issue.Key, seen map[issue.Key]bool, order *[]issue.Key) {
	if seen[n] {
		return
	}
	seen[n] = true
	for _, next := range g[n] {
		g.visitPostorder(next, seen, order)
	}
	*order = append(*order, n)
}

// maxDescribedComponentSize is the size of the largest component for which describeCycle prints a path.
const maxDescribedComponentSize = 100

// describeCycle formats a shortest cycle through start. An epic's end vertex is printed as the epic.
func (g graph) describeCycle(start issue.Key, component []issue.Key) string {
	if len(component) > maxDescribedComponentSize {
		return fmt.Sprintf("it is one of %d issues that wait for each other", len(component))
	}
	from := map[issue.Key]issue.Key{}
	for queue := []issue.Key{start}; from[start] == ""; queue = queue[1:] {
		for _, next := range g[queue[0]] {
			if from[next] == "" && slices.Contains(component, next) {
				from[next] = queue[0]
				queue = append(queue, next)
			}
		}
	}
	path := []string{Ref{Key: start}.String()}
	for n := from[start]; n != start; n = from[n] {
		path = append(path, Ref{Key: issue.Key(strings.TrimPrefix(string(n), endVertexPrefix))}.String())
	}
	path = append(path, path[0])
	slices.Reverse(path)
	return strings.Join(path, " → ")
}
