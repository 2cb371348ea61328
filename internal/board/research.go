package board

import (
	"fmt"
	"slices"
)

// listResearchBlockers returns the blockers that research found for n, except blockers that are missing or closed as
// not planned: they appear in no issue text, so a user could not remove them by editing.
func (b *Board) listResearchBlockers(n *node) []Ref {
	return slices.DeleteFunc(slices.Clone(b.JobStatuses[n.Key].ResearchBlockers), func(ref Ref) bool {
		return b.findOpenNode(ref) == nil && b.States[ref] != Open && b.States[ref] != Closed
	})
}

// describeOverride returns instructions for overriding a research blocker of n's subtree that is in refs, or "".
func (b *Board) describeOverride(n *node, refs []Ref) string {
	for _, member := range n.subtree {
		for _, ref := range b.listResearchBlockers(member) {
			if slices.Contains(refs, ref) {
				return fmt.Sprintf("; research found %s, and `drover release %s` overrides that", ref, member.Key)
			}
		}
	}
	return ""
}

// ListNonBlockers returns the open issues that research may not report as blockers of the group: its ancestor epics and
// plans, and the blockers on which it is stacked.
func (g Group) ListNonBlockers() []Ref {
	refs := slices.DeleteFunc(g.listAllExternalBlockers(), func(ref Ref) bool { return g.board.findOpenNode(ref) == nil })
	for _, root := range g.roots {
		for parent := g.board.nodes[root.parent]; parent != nil; parent = g.board.nodes[parent.parent] {
			refs = append(refs, Ref{Key: parent.Key})
		}
	}
	return SortRefs(refs)
}

// IsOpen reports whether ref is among the open issues.
func (b *Builder) IsOpen(ref Ref) bool { return ref.Repo == "" && b.nodes[ref.Key] != nil }
