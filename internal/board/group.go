package board

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/issue"
)

// Group is the set of issues in one job: an issue, an epic with its open descendants, or a batch of issues and epics.
type Group struct {
	board *Board
	roots []*node
}

// NewGroup returns the group whose roots are the open issues in numbers.
func (b *Board) NewGroup(keys ...issue.Key) Group {
	g := Group{board: b}
	for _, key := range keys {
		g.roots = append(g.roots, b.nodes[key])
	}
	return g
}

func (g Group) contains(n *node) bool {
	return slices.ContainsFunc(g.roots, func(root *node) bool { return root.contains(n) })
}

// listNodes lists each issue once, parents first.
func (g Group) listNodes() []*node {
	var all []*node
	for _, root := range g.roots {
		if !g.contains(g.board.findEpic(root)) {
			all = append(all, root.subtree...)
		}
	}
	return all
}

// GroupMember describes one issue of a Group.
type GroupMember struct {
	Issue Issue
	// IsTask is false for an issue that has sub-issues.
	IsTask       bool
	Dependencies []issue.Key
	// Epic is the issue's direct parent within the group, or 0.
	Epic issue.Key
	// ExclusionReason explains why the issue is excluded from the job, or is empty.
	ExclusionReason string
}

// ListMembers lists the group's issues, starting with the issue that identifies the job.
func (g Group) ListMembers() []GroupMember {
	dependencies, exclusions := g.buildDependencyGraph(), g.findExclusions()
	var members []GroupMember
	for _, n := range g.listNodes() {
		member := GroupMember{Issue: n.Issue, IsTask: n.isTask(), ExclusionReason: exclusions[n]}
		if member.IsTask {
			member.Dependencies = g.listTaskDependencies(dependencies, n)
		}
		if epic := g.board.findEpic(n); g.contains(epic) {
			member.Epic = epic.Key
		}
		members = append(members, member)
	}
	return members
}

// endVertexPrefix starts no issue's key.
const endVertexPrefix = "end:"

// endVertex returns the graph vertex for the completion of n. An epic has two vertices: its key precedes its tasks, and
// its key with endVertexPrefix follows them.
func (n *node) endVertex() issue.Key {
	if n.isTask() {
		return n.Key
	}
	return endVertexPrefix + n.Key
}

// buildDependencyGraph returns the dependencies within the group. Start and end vertices for epics keep the graph small
// when every task of one epic depends on every task of another.
func (g Group) buildDependencyGraph() graph {
	b, dependencies := g.board, graph{}
	for _, n := range g.listNodes() {
		if epic := b.findEpic(n); g.contains(epic) {
			dependencies.addEdge(n.Key, epic.Key)
			dependencies.addEdge(epic.endVertex(), n.endVertex())
		}
		for _, ref := range n.blockers {
			// A blocker between an epic and its own descendant only restates the hierarchy, so it is ignored.
			if other := b.findOpenNode(ref); g.contains(other) && (!n.contains(other) && !other.contains(n) || other == n && n.isTask()) {
				dependencies.addEdge(n.Key, other.endVertex())
			}
		}
	}
	return dependencies
}

// listTaskDependencies lists the tasks that task depends on with no other task in between.
func (g Group) listTaskDependencies(dependencies graph, task *node) []issue.Key {
	var tasks []issue.Key
	seen := map[issue.Key]bool{}
	for queue := slices.Clone(dependencies[task.Key]); len(queue) > 0; queue = queue[1:] {
		switch next := queue[0]; {
		case seen[next]:
		case !strings.HasPrefix(string(next), endVertexPrefix) && g.board.nodes[next].isTask():
			tasks = append(tasks, next)
		default:
			queue = append(queue, dependencies[next]...)
		}
		seen[queue[0]] = true
	}
	slices.SortFunc(tasks, issue.Compare)
	return tasks
}

// listExternalBlockers lists the blockers of root's subtree that are outside the group. A sub-issue that runs alone
// also inherits the blockers of its epics.
func (g Group) listExternalBlockers(root *node) []Ref {
	b := g.board
	var refs []Ref
	for _, n := range root.subtree {
		refs = append(refs, n.blockers...)
	}
	for epic := b.findEpic(root); epic != nil; epic = b.findEpic(epic) {
		refs = append(refs, slices.DeleteFunc(slices.Clone(epic.blockers), func(r Ref) bool { return epic.contains(b.findOpenNode(r)) })...)
	}
	return SortRefs(slices.DeleteFunc(refs, func(r Ref) bool {
		other := b.findOpenNode(r)
		return other != nil && (g.contains(other) || other.contains(root))
	}))
}

// findExclusions maps each excluded sub-issue to the reason for its exclusion.
func (g Group) findExclusions() map[*node]string {
	b := g.board
	reasons, listedAt := map[*node]string{}, map[*node]time.Time{}
	for _, root := range g.roots {
		listedAt[root.root] = b.Now.Add(time.Second) // a user explicitly requested the issue with its current text
		if root.root.HasLabel(b.labels.Ready) {
			listedAt[root.root] = b.labels.ReadyLabelTime(root.root.Issue)
		}
	}
	for _, n := range g.listNodes() {
		if slices.Contains(g.roots, n) {
			continue
		}
		if reasons[n] = g.checkSubIssue(n, listedAt[n.root]); reasons[n] == "" && reasons[b.findEpic(n)] != "" {
			reasons[n] = fmt.Sprintf("#%s, which it is part of, is left out", n.parent)
		}
	}
	return reasons
}

// checkSubIssue returns the reason to exclude the sub-issue n, or "". A writer approves its text by labeling n or, if
// the epic lists n, by labeling the epic at listedAt.
func (g Group) checkSubIssue(n *node, listedAt time.Time) string {
	b := g.board
	if n.isPlan {
		return planDetail
	}
	if label := b.labels.FindHoldLabel(n.Issue); label != "" {
		return "it is labelled " + label
	}
	if b.JobStatuses[n.Key].ClaimDetail != "" {
		return "it has a job of its own"
	}
	if detail := cmp.Or(g.checkClaimed(n), b.labels.describeAssignment(n.Issue, listedAt), g.checkPreviousJob(n)); detail != "" {
		return detail
	}
	approvedAt, _ := b.Writers.findWriterLabelTime(n.Issue)
	if n.listedByParent && listedAt.After(approvedAt) {
		approvedAt = listedAt
	}
	editor, edited := b.Writers.FindUntrustedEdit(n.Issue, approvedAt)
	return formatIf(edited, "%s, who has no write access, edited it after it was labelled", editor)
}
