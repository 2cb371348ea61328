package board

import (
	"cmp"
	"slices"

	"github.com/drover/drover/internal/issue"
)

// Entry is the readiness status of one open issue.
type Entry struct {
	Issue
	// Ineligibility is the first reason why the issue is not ready. Its Reason is empty for a ready issue.
	Ineligibility Ineligibility
	Blockers      []Ref
	Epic          issue.Key // parent issue, from a native link or the body
	SubIssues     []issue.Key
}

// IsReady reports whether the scheduler may start the issue.
func (e Entry) IsReady() bool { return e.Ineligibility.Reason == "" }

// ListEntries lists the open issues, ready issues first and in scheduling order.
func (b *Board) ListEntries() []Entry {
	chain := NewChainLengthFunc(b.dependencies.reversed())
	type ranked struct {
		priority, chain int
		key             issue.Key
	}
	ranks := make([]ranked, len(b.keys))
	for i, key := range b.keys {
		ranks[i] = ranked{b.nodes[key].priority(), chain(key), key}
	}
	slices.SortFunc(ranks, func(x, y ranked) int {
		return cmp.Or(x.priority-y.priority, y.chain-x.chain, issue.Compare(x.key, y.key))
	})

	ready, after := map[issue.Key]Entry{}, graph{}
	var rest []Entry
	for _, rank := range ranks {
		if e := b.newEntry(b.nodes[rank.key]); e.IsReady() {
			ready[rank.key] = e
		} else {
			rest = append(rest, e)
		}
	}
	for key := range ready {
		for _, ref := range b.nodes[key].bodyLinks.RecommendedAfter {
			if _, ok := ready[ref.Key]; ok && ref.Repo == "" {
				after.addEdge(key, ref.Key)
			}
		}
	}
	var order []issue.Key
	seen := map[issue.Key]bool{}
	for _, rank := range ranks {
		if _, ok := ready[rank.key]; ok {
			after.visitPostorder(rank.key, seen, &order)
		}
	}
	entries := make([]Entry, 0, len(ranks))
	for _, key := range order {
		entries = append(entries, ready[key])
	}
	return append(entries, rest...)
}

func (b *Board) newEntry(n *node) Entry {
	g := b.NewGroup(n.Key)
	e := Entry{Issue: n.Issue, Blockers: n.blockers, Epic: n.parent, SubIssues: n.children}
	if n == n.root && len(n.subtree) > 1 {
		e.Blockers = SortRefs(append(g.listExternalBlockers(n), n.blockers...))
	}
	for e.Ineligibility = range g.Ineligibilities() {
		break
	}
	return e
}
