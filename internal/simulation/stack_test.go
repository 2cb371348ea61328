package simulation_test

import (
	"slices"
	"strings"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/runner"
)

// stackHistory records the actual events of a job that is stacked on another job.
type stackHistory struct {
	parentPullRequest *fakePullRequest   // set once the job has been stacked
	readyPatchID      string             // the patch ID that was last stored as ready while the job was stacked
	readyRanges       map[[2]string]bool // each pair of base and head commits at which the job was ready
}

// findParentTip returns the head commit of the parent pull request, or "".
func (p *jobHolder) findParentTip() string {
	if p.parentPullRequest == nil {
		return ""
	}
	return p.findHeadCommit(p.parentPullRequest)
}

// isReviewed reports whether the changes of tip, relative to the base or to the parent, have passed review. A restack
// may shrink a reviewed change if both sides made the same edit.
func (p *jobHolder) isReviewed(tip string) bool {
	return slices.ContainsFunc([]string{p.remote.ResolveRef(baseRef), p.findParentTip()}, func(target string) bool {
		o := p.objects
		start := o.FindMergeBase(target, tip)
		reviewed := p.reviewedChanges[p.computePatchID(start, tip)]
		for commitRange := range p.readyRanges {
			if !reviewed && target != "" && p.reviewedChanges[p.computePatchID(commitRange[0], commitRange[1])] {
				moved, _ := o.MergeTrees(commitRange[0], start, commitRange[1])
				reviewed = moved == o.ResolveTree(tip)
			}
		}
		return target != "" && reviewed
	})
}

func (p *jobHolder) recordStack(r *job.Record) {
	if r.Parent != nil {
		p.parentPullRequest = p.forgeState.getPullRequest(r.Parent.PullRequest)
	}
	switch {
	case r.Question != nil || r.Outcome != nil || r.Repair != nil: // each of these may require another review
		p.readyPatchID = ""
	case r.Parent != nil && r.IsReadyForReview():
		p.readyPatchID = p.computePatchID(r.BaseCommit, r.Head)
	}
	if r.IsReadyForReview() {
		p.readyRanges[[2]string{r.BaseCommit, r.Head}] = true
	}
}

func (p *jobHolder) checkStackedCall(spec runner.Spec) {
	if spec.Role == job.Reviewer && p == p.holder && !strings.Contains(spec.Prompt, "What the maintainers have asked for since") && p.readyPatchID != "" && p.readyPatchID == p.computePatchID(p.record.BaseCommit, spec.Commit) {
		p.recordViolation(invariantNoReviewAfterRestack, "%s has %.7s reviewed", p.name, spec.Commit)
	}
}

// isReadyButPaused reports whether r has a ready pull request with review comments to address, and is paused for its
// parent job.
func isReadyButPaused(r *job.Record) bool {
	return r.State() == job.Paused && r.Parent != nil && r.Repair != nil && r.Repair.Cause == job.Comments && !r.PullRequest.Draft
}
