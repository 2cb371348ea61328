package board

import (
	"cmp"
	"slices"

	"github.com/drover/drover/internal/issue"
)

// linkHierarchy sets each node's parent and children. Native links always apply; links in a body apply only if a writer
// authored or labeled the issue.
func (b *Board) linkHierarchy() {
	listedBy := map[issue.Key]issue.Key{}
	for _, key := range slices.Backward(b.keys) {
		n := b.nodes[key]
		n.children = slices.Clone(n.Children)
		if b.Writers.isTrusted(n.Issue) {
			n.children = append(n.children, n.bodyLinks.Children...)
		}
		for _, child := range n.children {
			if child != key && (!n.isPlan || listedBy[child] == "") {
				listedBy[child] = key
			}
		}
		n.children = slices.DeleteFunc(n.children, func(child issue.Key) bool { return b.nodes[child] != nil })
	}
	parents := graph{}
	for _, n := range b.nodes {
		n.parent = cmp.Or(n.Parent, listedBy[n.Key])
		if plan := b.nodes[n.Parent]; plan != nil && plan.isPlan { // the sub-issues of an epic that became a plan belong to the plan's parts
			n.parent = cmp.Or(listedBy[n.Key], n.Parent)
		}
		if n.listedByParent = n.parent != ""; !n.listedByParent && b.Writers.isTrusted(n.Issue) {
			n.parent = n.bodyLinks.Parent
		}
		if n.parent != "" {
			parents.addEdge(n.Key, n.parent)
		}
	}
	cycles := parents.findCycles()
	for _, key := range b.keys {
		n := b.nodes[key]
		if cycle := cycles[key]; cycle != nil && cycle[0] == key {
			n.parent = "" // in a parent cycle, the lowest issue number becomes the epic
		} else if parent := b.nodes[n.parent]; parent != nil {
			parent.children = append(parent.children, key)
		}
	}
	for _, n := range b.nodes {
		slices.SortFunc(n.children, issue.Compare)
		n.children = slices.Compact(n.children)
	}
}

// indexSubtrees lists the issues in depth-first preorder, so that every subtree is a contiguous range of one slice.
func (b *Board) indexSubtrees() {
	all := make([]*node, 0, len(b.nodes))
	var visit func(n, root *node)
	visit = func(n, root *node) {
		n.root, n.preorderIndex = root, len(all)
		all = append(all, n)
		for _, child := range n.children {
			if c := b.nodes[child]; c != nil && b.findEpic(c) == n {
				visit(c, root)
			}
		}
		n.subtree = slices.Clip(all[n.preorderIndex:])
	}
	for _, key := range b.keys {
		if n := b.nodes[key]; b.findEpic(n) == nil {
			visit(n, n)
		}
	}
}

// findEpic returns the open parent whose job includes n, or nil.
func (b *Board) findEpic(n *node) *node {
	if parent := b.nodes[n.parent]; parent != nil && !parent.isPlan {
		return parent
	}
	return nil
}

// contains reports whether other is n or a descendant of n.
func (n *node) contains(other *node) bool {
	return other != nil && n.preorderIndex <= other.preorderIndex && other.preorderIndex < n.preorderIndex+len(n.subtree)
}

// isTask reports whether n has no sub-issues.
func (n *node) isTask() bool { return len(n.children) == 0 }

// ListTasks lists the open tasks that descend from epic, and reports whether its subtree has been fetched in full.
func (b *Board) ListTasks(epic issue.Key) (tasks []issue.Key, complete bool) {
	n := b.nodes[epic]
	if n == nil || n.isPlan || slices.ContainsFunc(n.subtree, func(m *node) bool { return m.Shallow }) {
		return nil, false
	}
	for _, m := range n.subtree[1:] {
		if m.isTask() {
			tasks = append(tasks, m.Key)
		}
	}
	return tasks, true
}
