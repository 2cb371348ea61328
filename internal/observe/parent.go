package observe

import (
	"context"
	"fmt"
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
)

// maxParentFiles is the maximum number of a parent's changed paths that a record stores.
const maxParentFiles = 200

// smallChangeLines is the number of changed lines up to which an update of a parent never counts as a rewrite.
const smallChangeLines = 50

// DescribeParent returns the job.Parent for stacking a new job on parent, a job in review.
func (o *Observer) DescribeParent(ctx context.Context, parent *job.Record) (*job.Parent, error) {
	p := &job.Parent{Issue: parent.Issue, PullRequest: parent.PullRequest.Number, Branch: parent.Branch, RootCommit: parent.TrustedCommit()}
	if grandparent := parent.Parent; grandparent != nil {
		p.AncestorPullRequests = append(slices.Clone(grandparent.AncestorPullRequests), grandparent.PullRequest)
	}
	files, err := git.ListChangedPaths(ctx, o.Git, parent.BaseCommit, parent.RemoteHead)
	if err != nil {
		return nil, err
	}
	p.Files = files[:min(len(files), maxParentFiles)]
	p.Lines, err = o.Git.CountChangedLines(ctx, parent.BaseCommit, parent.RemoteHead, p.Files)
	return p, err
}

// ObserveParent describes the job on which r is stacked. It returns nil if r is not stacked.
func (o *Observer) ObserveParent(ctx context.Context, r *job.Record, cache *ReadCache) (*job.ParentObservation, error) {
	p := r.Parent
	if p == nil {
		return nil, nil
	}
	if err := o.readPullRequestStatuses(ctx, cache, append([]int{p.PullRequest}, p.AncestorPullRequests...)...); err != nil {
		return nil, err
	}
	pr, tip, base := cache.pullRequests[p.PullRequest], cache.Branches[p.Branch], cache.Branches[r.Base]
	pr.Base = resolvePullRequestBase(r, pr, cache)
	switch {
	case pr.Number == 0:
		return nil, newNotFoundError(fmt.Sprintf("the pull request %s, on which it is stacked,", o.Host.Info().PullRequestPrefix.FormatRef(p.PullRequest)), r.Issue)
	case pr.State == board.PullRequestMerged && pr.Base == r.Base:
		// The branches may have been fetched just before the merge.
		branches, err := o.Jobs.FetchBranches(ctx)
		if err != nil {
			return nil, err
		}
		return o.detectDroppedAncestor(ctx, r, cache, &job.ParentObservation{Merged: true, Onto: branches[r.Base]})
	case pr.State == board.PullRequestMerged:
		return &job.ParentObservation{Dropped: true, Onto: base, Problem: job.ParentProblem{Kind: job.ParentMergedElsewhere, Subject: pr.Base, HasUnmergedAncestor: true}}, nil
	case pr.State == board.PullRequestClosed:
		if merged, err := o.isParentMergedOutsideForge(ctx, r, base); merged || err != nil {
			return &job.ParentObservation{Merged: true, Onto: base}, err
		}
		return &job.ParentObservation{Dropped: true, Onto: base, Problem: job.ParentProblem{Kind: job.ParentClosed, HasUnmergedAncestor: pr.Base != r.Base}}, nil
	case tip == "" || tip == r.BaseCommit || pr.Draft: // commits pushed to a draft are still in progress
		return &job.ParentObservation{}, nil
	}
	if all, err := o.Git.ListDeltas(ctx, r.BaseCommit, tip); err != nil || len(all) == 0 {
		return &job.ParentObservation{}, err
	}
	lines, err := o.Git.CountChangedLines(ctx, r.BaseCommit, tip, p.Files)
	if err != nil {
		return nil, err
	}
	observation := &job.ParentObservation{Onto: tip}
	if lines > max(smallChangeLines, p.Lines) {
		observation.Problem = job.ParentProblem{Kind: job.ParentRewritten, Subject: fmt.Sprintf("%.10s", tip)}
	}
	return o.detectDroppedAncestor(ctx, r, cache, observation)
}

// detectDroppedAncestor sets observation.Problem if the parent no longer contains the changes of an ancestor pull
// request.
func (o *Observer) detectDroppedAncestor(ctx context.Context, r *job.Record, cache *ReadCache, observation *job.ParentObservation) (*job.ParentObservation, error) {
	i := slices.IndexFunc(r.Parent.AncestorPullRequests, func(number int) bool {
		pr := cache.pullRequests[number]
		return pr.State == board.PullRequestClosed || pr.State == board.PullRequestMerged && resolvePullRequestBase(r, pr, cache) != r.Base
	})
	if i < 0 {
		return observation, nil
	}
	hasStack, err := o.containsStackChanges(ctx, r, observation.Onto)
	observation.AncestorDropped = !hasStack
	if !hasStack {
		observation.Problem = job.ParentProblem{Kind: job.ParentLostAncestor, Subject: o.Host.Info().PullRequestPrefix.FormatRef(r.Parent.AncestorPullRequests[i])}
	}
	return observation, err
}

// isParentMergedOutsideForge reports whether a parent with a closed pull request has its issue completed and its
// changes in base. Commit ancestry is insufficient, because a reworked sibling adds the commits without their changes.
func (o *Observer) isParentMergedOutsideForge(ctx context.Context, r *job.Record, base string) (bool, error) {
	issue := board.Ref{Key: r.Parent.Issue}
	if states, err := o.Tracker.GetIssueStates(ctx, []board.Ref{issue}); err != nil || states[issue] != board.Closed {
		return false, err
	}
	return o.containsStackChanges(ctx, r, base)
}

// containsStackChanges reports whether commit contains all changes between the stack's root commit and r.BaseCommit.
func (o *Observer) containsStackChanges(ctx context.Context, r *job.Record, commit string) (bool, error) {
	baseTree, err := o.Git.ResolveTree(ctx, r.BaseCommit)
	if err != nil {
		return false, err
	}
	merged, conflicts, err := o.Git.ReplayChange(ctx, r.Parent.RootCommit, baseTree, commit)
	if err != nil {
		return false, err
	}
	before, err := o.Git.ResolveTree(ctx, commit)
	return merged == before && len(conflicts) == 0, err
}
