package board

import (
	"maps"
	"slices"
	"time"

	"github.com/drover/drover/internal/issue"
)

// Inputs contains the data that a Builder requested, and the job statuses read from the remote.
type Inputs struct {
	States      map[Ref]State
	Writers     Writers
	JobStatuses map[issue.Key]JobStatus
	// IssueForBranch returns the issue number for which drover would create branch, or 0.
	IssueForBranch    func(branch string) issue.Key
	Now               time.Time
	PullRequestPrefix PullRequestPrefix
	// AllowStacking lets an issue start on top of blockers that are in review.
	AllowStacking bool
	SettleTime    time.Duration
}

// JobStatus is the status of an issue's job, derived from claims and branches.
type JobStatus struct {
	ClaimDetail       string // description of the claim; empty if there is none or it has ended
	PreviousJobDetail string // description of what remains of an earlier job, if anything
	Released          bool   // a user has released the issue, so earlier jobs are ignored
	HasClaim          bool   // active or ended
	// ResearchBlockers are the blockers that research found, for which the last job returned the issue to the queue.
	ResearchBlockers []Ref
	// LabeledAt is when a user labeled the issue for its last job. That job had restored the ready label by
	// LabelRestoredAt; the restored label is not an approval of the issue's text.
	LabeledAt, LabelRestoredAt time.Time
	// InReviewJob is the job whose ready pull request closes the issue. StackedOn is the parent job of InReviewJob.
	InReviewJob, StackedOn issue.Key
	// MergedIntoWrongBase is set if the issue's pull request was merged into a branch other than the base.
	MergedIntoWrongBase bool
	// Undelivered is set if the issue is closed and the code of its closing pull requests is not in the base.
	Undelivered *Undelivered
	BehindBase  bool   // the base has advanced since the job, or its parent stack, branched from it
	InPlan      bool   // a row of a plan refers to the issue
	PlanDetail  string // description of the plan's status, if the issue is a plan
	RetryAt     time.Time
}

// Board contains the open issues with their hierarchy and dependencies resolved.
type Board struct {
	Inputs
	labels Labels
	nodes  map[issue.Key]*node
	keys   []issue.Key
	// dependencies links epics and standalone issues. An epic and its open descendants form one vertex.
	dependencies graph
	cycles       map[issue.Key][]issue.Key
}

// Build resolves the hierarchy and dependencies of the issues and returns the Board.
func (builder *Builder) Build(inputs Inputs) *Board {
	b := &Board{Inputs: inputs, labels: builder.labels, nodes: builder.nodes, keys: slices.SortedFunc(maps.Keys(builder.nodes), issue.Compare), dependencies: graph{}}
	b.removeOwnLabelEvents()
	b.linkHierarchy()
	b.indexSubtrees()
	for _, key := range b.keys {
		n := b.nodes[key]
		n.blockers = slices.Concat(n.BlockedBy, n.bodyLinks.Blockers, b.listResearchBlockers(n))
		if parent := b.nodes[n.parent]; parent != nil {
			n.blockers = append(n.blockers, parent.bodyLinks.ChildBlockers[key]...)
		}
		n.blockers = SortRefs(n.blockers)
		for _, ref := range n.blockers {
			if other := b.findOpenNode(ref); other != nil && (other.root != n.root || other == n && n == n.root) {
				b.dependencies.addEdge(n.root.Key, other.root.Key)
			}
		}
	}
	b.cycles = b.dependencies.findCycles()
	return b
}

func (b *Board) findOpenNode(ref Ref) *node {
	if ref.Repo != "" {
		return nil
	}
	return b.nodes[ref.Key]
}

// FindIssue returns an open issue.
func (b *Board) FindIssue(key issue.Key) (Issue, bool) {
	if n := b.nodes[key]; n != nil {
		return n.Issue, true
	}
	return Issue{}, false
}

// IssueNumbers returns the open issues, in ascending order.
func (b *Board) IssueNumbers() []issue.Key { return slices.Clone(b.keys) }

// FindBaseFixIssue returns the oldest open issue with BaseFixLabel, or 0.
func (b *Board) FindBaseFixIssue() issue.Key {
	if i := slices.IndexFunc(b.keys, func(n issue.Key) bool { return b.nodes[n].HasLabel(BaseFixLabel) }); i >= 0 {
		return b.keys[i]
	}
	return ""
}
