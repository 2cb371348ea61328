package board

import (
	"cmp"
	"maps"
	"slices"

	"github.com/drover/drover/internal/board/linkparser"
	"github.com/drover/drover/internal/issue"
)

// Builder contains the open issues with their bodies parsed, before any link is verified. It lists the additional data
// that must be fetched to build a Board.
type Builder struct {
	labels     Labels
	repository linkparser.RepositoryContext
	nodes      map[issue.Key]*node
	requested  []issue.Key
}

// node is an open issue.
type node struct {
	Issue
	bodyLinks linkparser.Links
	isPlan    bool
	// reopened is computed before removeOwnLabelEvents removes the status labels from the history.
	reopened bool

	parent         issue.Key   // verified parent; may be closed
	children       []issue.Key // verified children; may be closed
	listedByParent bool        // the parent lists this issue, natively or in its body
	blockers       []Ref       // the issue's own blockers, plus those assigned in the parent's body

	root          *node   // the outermost epic in the same job, or this node
	subtree       []*node // this node and its open descendants, in preorder
	preorderIndex int     // index of this node in the preorder list of all nodes
}

// NewBuilder parses issues. requested lists the issues that a user explicitly requested, which are fully evaluated even
// without the ready label.
func NewBuilder(issues []Issue, labels Labels, repository linkparser.RepositoryContext, requested []issue.Key) *Builder {
	b := &Builder{labels: labels, repository: repository, nodes: make(map[issue.Key]*node, len(issues)), requested: requested}
	for _, issue := range issues {
		b.PutIssue(issue)
	}
	return b
}

// PutIssue adds issue, or replaces it with a more complete or newer version.
func (b *Builder) PutIssue(issue Issue) {
	if issue.State != Open || issue.HasLabel("meta:board-overview") {
		delete(b.nodes, issue.Key)
		return
	}
	issue.History = slices.Clone(issue.History)
	b.nodes[issue.Key] = &node{Issue: issue, bodyLinks: linkparser.Parse(issue.Body, b.repository), isPlan: issue.IsPlan(), reopened: b.labels.IsReopenedSinceJob(issue)}
}

// listRelevantNodes lists the issues whose details can affect readiness: the candidates and every issue that may be in
// the same hierarchy as a candidate. It includes issues in progress and epics in review, since their jobs track the
// board.
func (b *Builder) listRelevantNodes() []*node {
	neighbors := map[issue.Key][]issue.Key{}
	var queue []issue.Key
	for _, n := range b.nodes {
		for _, other := range slices.Concat([]issue.Key{n.Parent, n.bodyLinks.Parent}, n.Children, n.bodyLinks.Children) {
			if other != "" {
				neighbors[n.Key], neighbors[other] = append(neighbors[n.Key], other), append(neighbors[other], n.Key)
			}
		}
	}
	for _, n := range b.nodes {
		isActive := n.HasLabel(b.labels.InProgress) || n.HasLabel(b.labels.InReview) && len(neighbors[n.Key]) > 0
		if n.isPlan || isActive || n.HasLabel(b.labels.Ready) || slices.Contains(b.requested, n.Key) {
			queue = append(queue, n.Key)
		}
	}
	found := map[issue.Key]*node{}
	for ; len(queue) > 0; queue = queue[1:] {
		if n := b.nodes[queue[0]]; n != nil && found[n.Key] == nil {
			found[n.Key] = n
			queue = append(queue, neighbors[n.Key]...)
		}
	}
	return slices.Collect(maps.Values(found))
}

// ListShallowIssues lists the relevant issues that must be fetched in full. Fetching them can make more issues
// relevant.
func (b *Builder) ListShallowIssues() []issue.Key {
	var keys []issue.Key
	for _, n := range b.listRelevantNodes() {
		if n.Shallow {
			keys = append(keys, n.Key)
		}
	}
	slices.SortFunc(keys, issue.Compare)
	return keys
}

// ListLoginsToCheck lists the users whose write access must be checked.
func (b *Builder) ListLoginsToCheck() []string {
	logins := map[string]bool{}
	add := func(n *node) {
		for _, login := range n.ListContributors() {
			logins[login] = true
		}
	}
	for _, n := range b.nodes {
		if n.isPlan || n.bodyLinks.Parent != "" || len(n.bodyLinks.Children) > 0 {
			add(n)
		}
	}
	for _, n := range b.listRelevantNodes() {
		if n.reopened || slices.ContainsFunc(n.History, func(c IssueEvent) bool { return c.Kind == EventEdited || c.Kind == EventLabeled && c.Actor == n.Author }) {
			add(n)
		}
	}
	return slices.Sorted(maps.Keys(logins))
}

// ListUnresolvedRefs lists the blockers that are not among the open issues, whose state must be fetched.
func (b *Builder) ListUnresolvedRefs() []Ref {
	var refs []Ref
	for _, n := range b.listRelevantNodes() {
		refs = append(append(refs, n.BlockedBy...), n.bodyLinks.Blockers...)
		for _, blockers := range n.bodyLinks.ChildBlockers {
			refs = append(refs, blockers...)
		}
	}
	return SortRefs(slices.DeleteFunc(refs, b.IsOpen))
}

// SortRefs sorts refs in place, and drops duplicates.
func SortRefs(refs []Ref) []Ref {
	slices.SortFunc(refs, func(a, b Ref) int { return cmp.Or(cmp.Compare(a.Repo, b.Repo), issue.Compare(a.Key, b.Key)) })
	return slices.Compact(refs)
}
