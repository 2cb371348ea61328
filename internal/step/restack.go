package step

import (
	"context"
	"regexp"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/observe"
	"github.com/drover/drover/internal/partition"
)

func (e *Executor) checkParent(ctx context.Context, req Request) (job.Result, error) {
	branches, err := e.Jobs.FetchBranches(ctx)
	if err != nil {
		return nil, err
	}
	observation, err := e.Observer.ObserveParent(ctx, req.Record, &observe.ReadCache{Branches: branches})
	return job.CheckParentResult{Parent: observation}, err
}

// restackBranch merges the parent's new tip into the branch, or the base if the parent was merged or dropped.
//
// The merge base is req.BaseCommit, the parent's commit that the branch contains. After a squash merge, git would
// select a merge base that precedes the parent, report conflicts wherever this job edited the parent's lines, and
// silently restore files that this job deleted.
func (e *Executor) restackBranch(ctx context.Context, req Request) (job.Result, error) {
	record := req.Record
	headTree, err := e.Git.ResolveTree(ctx, record.Head)
	if err != nil {
		return nil, err
	}
	description := record.Parent.Branch
	if record.Parent.Merged || record.Parent.Dropped {
		description = record.Base
	}
	tree, conflicts, err := e.Git.ReplayChange(ctx, record.BaseCommit, headTree, req.Step.SourceCommit)
	if err != nil {
		return nil, err
	}
	head, conflicted, err := e.commitMerge(ctx, req, description, tree, conflicts)
	return job.MergeBaseResult{BaseCommit: req.Step.SourceCommit, Head: head, Conflicts: conflicted}, err
}

// updateDependencyLine records in a part's issue that the parent, and therefore every ancestor, was merged or dropped.
func (e *Executor) updateDependencyLine(ctx context.Context, req Request) (job.Result, error) {
	stacked, replacement := regexp.MustCompile(`(?m)^Depends on (#\d+) `+regexp.QuoteMeta(partition.StackedSuffix)), "Depends on $1 "+partition.MergedSuffix
	if req.Record.FormerParent.Dropped {
		replacement = "Was stacked on $1, and has been reworked without it"
		if err := e.deleteDroppedBranch(ctx, req); err != nil {
			return nil, err
		}
	}
	return job.DependencyLineResult{}, e.editIssue(ctx, req.Record.Issue, func(body string) (string, error) {
		return stacked.ReplaceAllString(body, replacement), nil
	})
}
