package tracker

import (
	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
)

// Blockers is the result of IssueReader.ReadBlockers.
type Blockers struct {
	States map[board.Ref]board.State
	// Merges maps each Closed ref of this repository to the merged pull requests that close it, on any base branch. A ref
	// that is itself a pull request maps to its own merge. An issue closed without a merge has no entry.
	Merges map[issue.Key][]board.Merge
}

// NewBlockers returns Blockers with the states and no merges yet.
func NewBlockers(states map[board.Ref]board.State) Blockers {
	return Blockers{States: states, Merges: map[issue.Key][]board.Merge{}}
}

// IsClosedInRepo reports whether ref is in this repository and Closed.
func (b Blockers) IsClosedInRepo(ref board.Ref) bool {
	return ref.Repo == "" && b.States[ref] == board.Closed
}
