package graph

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/drover/drover/internal/issue"
)

func TestGraph_FindsCriticalPathAndListsItsComponentFirst(t *testing.T) {
	g := New([]Edge{{"1", "2"}, {"1", "3"}, {"1", "4"}, {"1", "5"}, {"1", "6"}, {"7", "9"}, {"9", "8"}, {"7", "8"}, {"8", "10"}, {"7", "9"}, {"11", "11"}})

	if expected := []issue.Key{"7", "9", "8", "10"}; !slices.Equal(g.Critical, expected) {
		t.Errorf("got the path %v, want %v", g.Critical, expected)
	}
	if components := g.ListComponents(); len(components) != 2 || len(components[0]) != 4 || len(components[1]) != 6 {
		t.Errorf("got the groups %v", components)
	}
}

func TestDraw_AvoidsOverlapsAndCountsAllEdges(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 200 {
		cycles := round%2 == 1
		var edges []Edge
		for range 1 + random.IntN(120) {
			a, b := random.IntN(60), random.IntN(60)
			if !cycles {
				a, b = min(a, b), max(a, b)+1
			}
			edges = append(edges, Edge{issue.FromNumber(a), issue.FromNumber(b)}, Edge{"100", "101"})
		}
		g := New(edges)
		issues := g.FindNeighborhood(24, g.Critical[0])
		d := g.Draw(issues)

		boxesByIssue, positions, arrowCounts := map[issue.Key]Box{}, map[[2]int]bool{}, map[issue.Key]int{}
		for _, b := range d.Boxes {
			boxesByIssue[b.Issue], positions[[2]int{b.X, b.Y}] = b, true
		}
		if len(positions) != len(issues) || len(issues) > 24 {
			t.Fatalf("%v: %d issues are in %d places", edges, len(issues), len(positions))
		}
		for _, a := range d.Arrows {
			arrowCounts[a.From]++
			arrowCounts[a.To]++
			if !cycles && boxesByIssue[a.From].X >= boxesByIssue[a.To].X {
				t.Fatalf("%v: %v does not lead to the right", edges, a.Edge)
			}
		}
		for key, b := range boxesByIssue {
			if arrowCounts[key]+b.HiddenEdgeCount != len(g.Next[key])+len(g.Prev[key]) || b.X+BoxWidth > d.Width || b.Y+BoxHeight > d.Height {
				t.Fatalf("%v: %+v loses a link, or lies outside", edges, b)
			}
		}
	}
}
