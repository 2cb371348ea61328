package job

import "fmt"

// handleBaseRewrite raises a manual question if baseRewritten is true: r.BaseCommit is no longer an ancestor of the
// base branch, so a merge would restore the removed commits without review. drover does not rewrite pushed commits, so
// a user must repair the branch.
func (r *Record) handleBaseRewrite(baseRewritten bool) {
	switch {
	case !baseRewritten && r.Question != nil && r.Question.Subject == SubjectBaseRewritten:
		r.clearQuestion()
	case baseRewritten && r.Question == nil && r.Halt == nil:
		r.raiseQuestion(AskManual, fmt.Sprintf("%[1]s has been force-pushed, and merging this would bring back the commits that were removed from it. "+
			"Bring %[1]s up to date, run `git rebase --onto %[1]s %.12[2]s %[3]s` and force-push that branch, or have the issue redone with `drover release %[4]s`",
			r.Base, r.BaseCommit, r.Branch, r.Issue))
		r.Question.Subject = SubjectBaseRewritten
	}
}

// BaseRewrittenResult is the result of a first Push that would restore commits removed from the base by a force-push.
type BaseRewrittenResult struct{ BaseTip string }

func (u BaseRewrittenResult) apply(r *Record, _ Step, _ Policy) { r.RebaseOnto = u.BaseTip }

// needsBaseMerge reports whether the base must be merged into the branch. New commits on the base are not sufficient
// reason, because every merge costs a CI run.
func (r *Record) needsBaseMerge() bool {
	o := r.PullRequestSnapshot
	return o.BaseTip != r.BaseCommit && r.Parent == nil && r.PullRequest.Base == r.Base && (o.Conflicts || o.BaseRecovered || r.MergeGate.BehindHead == r.Head)
}

func listBaseMergeSteps(r *Record, _ Policy) []Step {
	if r.PendingBaseMerge != "" && r.Repair == nil && r.canPushHead() && !r.isRunning(Integrate, MergeRemote) && !r.hasActiveSpecialists() {
		return []Step{{Kind: MergeBase, SourceCommit: r.PendingBaseMerge}}
	}
	if !r.isSnapshotCurrent() || !r.needsBaseMerge() || r.hasUnsentFeedback() || r.isRunning(Review) {
		return nil
	}
	return []Step{{Kind: MergeBase, SourceCommit: r.PullRequestSnapshot.BaseTip}}
}

// MergeBaseResult is the result of MergeBase: the new head, or the conflicts for the fixer to resolve.
type MergeBaseResult struct {
	BaseCommit string
	Head       string
	Conflicts  ConflictResult
}

func (b MergeBaseResult) apply(r *Record, _ Step, _ Policy) {
	r.PendingBaseMerge = ""
	if b.Head == "" {
		r.Repair = &Repair{Cause: BaseConflict, MergeParent: b.BaseCommit, BaseCommit: b.BaseCommit, Changeset: b.Conflicts.Changeset, Conflicts: b.Conflicts.Files}
		return
	}
	r.Head, r.BaseCommit = b.Head, b.BaseCommit
}

// transferApproval approves a head whose diff is identical to the approved diff, once the checks have passed on that
// head.
func (r *Record) transferApproval(policy Policy) {
	if r.Review.EquivalentCommit == r.Head && r.isHeadStable() && r.hasPassedChecks(policy) {
		r.approveCommit(r.Head)
	}
}

func (r *Record) approveCommit(commit string) {
	r.Review.ApprovedCommit, r.Review.BaseCommit, r.Review.EquivalentCommit = commit, r.BaseCommit, ""
}
