package graph

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
)

// The size of an issue's box and of the gaps between boxes, in pixels.
const (
	BoxWidth   = 188
	BoxHeight  = 74
	gapX, gapY = 48, 16
	margin     = 4
)

// Drawing is the layout of a subgraph.
type Drawing struct {
	Width, Height int
	Boxes         []Box // ordered by column
	Arrows        []Arrow
}

// Box is the position of an issue in a Drawing.
type Box struct {
	Issue issue.Key
	X, Y  int
	// HiddenEdgeCount is the number of edges between Issue and issues that are not in the drawing.
	HiddenEdgeCount int
}

// Arrow is an Edge rendered as an SVG path.
type Arrow struct {
	Edge
	Path     string
	Critical bool
}

// Draw lays out issues so that each issue is to the right of its blockers, and the critical path is in the top row.
func (g *Graph) Draw(issues []issue.Key) Drawing {
	issues = slices.SortedFunc(slices.Values(issues), issue.Compare)
	next, prev := filterEdges(g.Next, issues), filterEdges(g.Prev, issues)
	columns := assignColumns(issues, next, prev)
	row := g.assignRows(columns, next, prev)

	var d Drawing
	boxes := map[issue.Key]Box{}
	for i, column := range columns {
		for _, key := range column {
			b := Box{key, margin + i*(BoxWidth+gapX), margin + row[key]*(BoxHeight+gapY),
				len(g.Next[key]) + len(g.Prev[key]) - len(next[key]) - len(prev[key])}
			d.Boxes, boxes[key] = append(d.Boxes, b), b
			d.Width, d.Height = max(d.Width, b.X+BoxWidth+margin), max(d.Height, b.Y+BoxHeight+gapY)
		}
	}
	for _, from := range issues {
		for _, to := range next[from] {
			critical := g.IsCritical(from) && g.criticalPosition[to] == g.criticalPosition[from]+1
			d.Arrows = append(d.Arrows, Arrow{Edge{from, to}, buildArrowPath(boxes[from], boxes[to]), critical})
		}
	}
	return d
}

func filterEdges(edges map[issue.Key][]issue.Key, sorted []issue.Key) map[issue.Key][]issue.Key {
	filtered := map[issue.Key][]issue.Key{}
	for _, key := range sorted {
		for _, other := range edges[key] {
			if _, drawn := slices.BinarySearchFunc(sorted, other, issue.Compare); drawn {
				filtered[key] = append(filtered[key], other)
			}
		}
	}
	return filtered
}

func assignColumns(issues []issue.Key, next, prev map[issue.Key][]issue.Key) (columns [][]issue.Key) {
	depth, byDepth := board.NewChainLengthFunc(prev), map[int][]issue.Key{}
	for _, key := range issues {
		columnDepth := depth(key)
		if len(prev[key]) == 0 && len(next[key]) > 0 { // place a root next to its nearest dependent, to shorten the arrow
			columnDepth = depth(slices.MinFunc(next[key], func(a, b issue.Key) int { return depth(a) - depth(b) })) - 1
		}
		byDepth[columnDepth] = append(byDepth[columnDepth], key)
	}
	for _, columnDepth := range slices.Sorted(maps.Keys(byDepth)) {
		columns = append(columns, byDepth[columnDepth])
	}
	return columns
}

// assignRows sorts each column by the mean row of each issue's neighbors, in alternating backward and forward sweeps, to
// reduce edge crossings.
func (g *Graph) assignRows(columns [][]issue.Key, next, prev map[issue.Key][]issue.Key) map[issue.Key]int {
	row := map[issue.Key]int{}
	arrange := func(column []issue.Key, neighbors map[issue.Key][]issue.Key) {
		barycenter := map[issue.Key]float64{}
		for _, key := range column {
			barycenter[key] = float64(row[key])
			if len(neighbors[key]) > 0 {
				sum := 0
				for _, other := range neighbors[key] {
					sum += row[other]
				}
				barycenter[key] = float64(sum) / float64(len(neighbors[key]))
			}
			if g.IsCritical(key) {
				barycenter[key] = -1
			}
		}
		slices.SortStableFunc(column, func(a, b issue.Key) int { return cmp.Compare(barycenter[a], barycenter[b]) })
		for i, key := range column {
			row[key] = i
		}
	}
	for range 2 {
		for _, column := range slices.Backward(columns) {
			arrange(column, next)
		}
		for _, column := range columns {
			arrange(column, prev)
		}
	}
	return row
}

// buildArrowPath returns the SVG path between the boxes from and to. A path that skips columns, or is the back edge of a
// cycle, is routed through the gap between two rows, so that it touches no other box.
func buildArrowPath(from, to Box) string {
	const arrowhead = 6
	x, y, endX, endY := from.X+BoxWidth, from.Y+BoxHeight/2, to.X-arrowhead, to.Y+BoxHeight/2
	curve := func(x1, y1, x2, y2 int) string {
		return fmt.Sprintf("C%d %d %d %d %d %d", (x1+x2)/2, y1, (x1+x2)/2, y2, x2, y2)
	}
	lane := min(from.Y, to.Y) + BoxHeight + gapY/2
	switch {
	case to.X-x == gapX:
		return fmt.Sprintf("M%d %d%s", x, y, curve(x, y, endX, endY))
	case to.X > x:
		return fmt.Sprintf("M%d %d%sH%d%s", x, y, curve(x, y, x+gapX, lane), to.X-gapX, curve(to.X-gapX, lane, endX, endY))
	}
	return fmt.Sprintf("M%d %dV%dH%dV%d", from.X+BoxWidth/2, from.Y+BoxHeight, max(from.Y, to.Y)+BoxHeight+gapY-2, to.X+BoxWidth/2, to.Y+BoxHeight+arrowhead)
}
