package cli

import (
	"fmt"
	"strings"

	"github.com/drover/drover/internal/term"
)

// newIssueColumns returns the first columns of every table of issues or jobs.
func newIssueColumns() []term.Column {
	return []term.Column{{Name: "Issue"}, {Name: "Title", Kind: term.Title}, {Name: "State", Kind: term.State}}
}

func newNumberColumns(names ...string) (columns []term.Column) {
	for _, name := range names {
		columns = append(columns, term.Column{Name: name, Kind: term.Number})
	}
	return columns
}

// formatStateCounts counts items by state and formats the counts, as in "2 ready, 1 blocked".
func formatStateCounts[T any](items []T, state func(T) string) string {
	var states []string
	counts := map[string]int{}
	for _, item := range items {
		s := state(item)
		if counts[s]++; counts[s] == 1 {
			states = append(states, s)
		}
	}
	for i, s := range states {
		states[i] = fmt.Sprintf("%d %s", counts[s], s)
	}
	return strings.Join(states, ", ")
}
