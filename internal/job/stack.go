package job

import (
	"fmt"

	"github.com/drover/drover/internal/issue"
)

// Parent is the unmerged job on whose branch a stacked job is based. Record.BaseCommit is the parent's commit that the
// stacked job contains.
type Parent struct {
	Issue       issue.Key `json:"issue"`
	PullRequest int       `json:"pull_request"`
	Branch      string    `json:"branch"`
	// RootCommit is the base branch commit below the entire stack, which no agent wrote.
	RootCommit string `json:"root_commit"`
	// Files and Lines are the size of the parent's change when the job was stacked.
	Files []string `json:"files,omitempty"`
	Lines int      `json:"lines,omitempty"`

	// AncestorPullRequests lists the pull requests below the parent in the stack. AncestorDropped is set once the parent
	// no longer contains one of them.
	AncestorPullRequests []int `json:"ancestor_pull_requests,omitempty"`
	AncestorDropped      bool  `json:"ancestor_dropped,omitempty"`

	// Onto is the restack target: the parent's tip or, if Merged is set, the base's tip.
	Onto   string `json:"onto,omitempty"`
	Merged bool   `json:"merged,omitempty"`
	// CheckedHead is the job's head when the parent was last observed.
	CheckedHead string `json:"checked_head,omitempty"`

	// Problem describes why the parent is no longer a valid base, and Decision is the user's answer.
	Problem  ParentProblem `json:"problem,omitzero"`
	Dropped  bool          `json:"dropped,omitempty"` // the parent will not be merged into the base
	Decision Choice        `json:"decision,omitempty"`
}

// ParentObservation is the observed state of a stacked job's parent.
type ParentObservation struct {
	// Onto is the parent's tip if a restack is needed, or the base's tip if Merged or Dropped is set.
	Onto            string
	Merged, Dropped bool
	Problem         ParentProblem
	AncestorDropped bool
}

// FormerParent holds the remaining cleanup for a parent that was merged or dropped.
type FormerParent struct {
	Issue               issue.Key `json:"issue"`
	Branch              string    `json:"branch"`
	DependencyLineStale bool      `json:"dependency_line_stale,omitempty"` // the issue's dependency line still says "stacked"
	Dropped             bool      `json:"dropped,omitempty"`
}

// HasDroppedParentCommits reports whether the job's history contains commits of a dropped parent whose changes the job
// has reverted. In the base these commits would appear merged and reverted, so the job is squashed, or rebased without
// them.
func (r *Record) HasDroppedParentCommits() bool {
	return r.FormerParent != nil && r.FormerParent.Dropped
}

// TargetBranch returns the target branch of the job's pull request.
func (r *Record) TargetBranch() string {
	if r.Parent != nil {
		return r.Parent.Branch
	}
	return r.Base
}

// TrustedCommit returns an ancestor of the job's branch that no agent wrote. Rules, templates and submodule URLs are
// read from this commit.
func (r *Record) TrustedCommit() string {
	if r.Parent != nil {
		return r.Parent.RootCommit
	}
	return r.BaseCommit
}

// StackPosition returns the parent's issue number, or 0, and whether the base branch's tip differs from the stack's
// root commit.
func (r *Record) StackPosition(branches map[string]string) (parentIssue issue.Key, behind bool) {
	if r.Parent != nil {
		parentIssue = r.Parent.Issue
	}
	return parentIssue, r.TrustedCommit() != branches[r.Base]
}

func (r *Record) updateParent(f *ParentObservation) {
	p := r.Parent
	if p == nil || f == nil {
		return
	}
	p.CheckedHead = r.Head
	r.recordParentCommit()
	if p.Decision == Rework {
		// Track the latest target until the restack starts, since an answer can take days.
		if p.Onto != r.BaseCommit && r.Repair == nil && f.Problem == p.Problem && f.Onto != "" {
			p.Onto = f.Onto
		}
		return
	}
	if f.Problem != p.Problem {
		p.Decision = ""
		if r.Question != nil && r.Question.Kind == AskParent {
			r.clearQuestion()
		}
	}
	p.Onto, p.Merged, p.Dropped, p.Problem = f.Onto, f.Merged, f.Dropped, f.Problem
	p.AncestorDropped = f.AncestorDropped
}

// CheckParentResult is the result of CheckParent.
type CheckParentResult struct{ Parent *ParentObservation }

func (f CheckParentResult) apply(r *Record, _ Step, _ Policy) { r.updateParent(f.Parent) }

func (r *Record) hasParentProblem() bool {
	return r.Parent != nil && r.Parent.Problem.Kind != "" && r.Parent.Decision != Rework
}

// listStackSteps returns the step that checks the parent or restacks the branch. These steps precede the checks and
// the review, so that both run on the final code.
func listStackSteps(r *Record, _ Policy) []Step {
	switch p := r.Parent; {
	case p == nil || !r.isHeadStable() || r.hasParentProblem():
	case p.Onto != "" && p.Onto != r.BaseCommit:
		return []Step{{Kind: Restack, SourceCommit: p.Onto}}
	case p.CheckedHead != r.Head && !r.isReviewed() && r.Review.EquivalentCommit != r.Head:
		return []Step{{Kind: CheckParent}}
	}
	return nil
}

// advanceStack completes a restack once the result is pushed. Before the push, another machine would have to repeat
// the restack.
func (r *Record) advanceStack() {
	p := r.Parent
	if p == nil || p.Onto != r.BaseCommit || !r.isHeadStable() || r.RemoteHead != r.Head || r.hasParentProblem() {
		return
	}
	if p.Decision == Rework {
		reason := fmt.Sprintf("This change was built on #%s, and %s. The branch now holds that as it stands. Make the change work, and do what its issue asks, as things are now.", p.Issue, p.Problem.describe(r.Base))
		r.Repair, r.Amendments = &Repair{Cause: Amendment, Detail: reason}, append(r.Amendments, reason)
		r.Review.ApprovedCommit, r.Review.EquivalentCommit = "", ""
		p.Problem, p.Decision = ParentProblem{}, ""
		if p.AncestorDropped {
			p.AncestorPullRequests = nil
		}
	}
	if p.Merged || p.Dropped {
		r.Parent, r.FormerParent = nil, &FormerParent{Issue: p.Issue, Branch: p.Branch, DependencyLineStale: r.PartOf != "", Dropped: p.Dropped}
	}
}

// SubjectParentMerged is the subject of a parent question once the parent is merged. The parent cannot change again, so
// the job cannot wait for a change.
const SubjectParentMerged Subject = "parent-merged"

func stopForParent(r *Record, _ Policy) bool {
	if !r.hasParentProblem() {
		return false
	}
	switch isWaiting := r.Parent.Decision == Wait && !r.Parent.Merged; {
	case isWaiting && r.IsPublished():
		return false
	case isWaiting:
		r.setHalt(Halt{State: Paused, Cause: fmt.Sprintf("it waits for #%s, on which it is stacked", r.Parent.Issue), Expected: true})
	default:
		r.raiseQuestion(AskParent, fmt.Sprintf("it is stacked on #%s, and %s", r.Parent.Issue, r.Parent.Problem.describe(r.Base)))
		if r.Parent.Merged {
			r.Question.Subject = SubjectParentMerged
		}
	}
	return true
}

func applyParentAnswer(r *Record, a Answer, _ Policy) { r.Parent.Decision = a.Choice }

func listDependencyLineSteps(r *Record, _ Policy) []Step {
	if r.Outcome != nil || r.FormerParent == nil || !r.FormerParent.DependencyLineStale || r.PullRequest != nil && r.PullRequest.Base == r.FormerParent.Branch {
		return nil
	}
	return []Step{{Kind: UpdateDependencyLine}}
}

// DependencyLineResult is the result of UpdateDependencyLine.
type DependencyLineResult struct{}

func (DependencyLineResult) apply(r *Record, _ Step, _ Policy) {
	r.FormerParent.DependencyLineStale = false
}

// IsMergedIntoWrongBase reports whether the job's pull request was merged into a branch other than the base. Some
// forges then close the issues although the change is not in the base.
func (r *Record) IsMergedIntoWrongBase() bool {
	return r.Outcome == nil && (r.MistargetedPullRequest != 0 || r.Question != nil && r.Question.Subject == SubjectWrongBase)
}
