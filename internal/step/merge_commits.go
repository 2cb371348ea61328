package step

import (
	"context"
	"fmt"
	"strings"

	"github.com/drover/drover/internal/commitmsg"
	"github.com/drover/drover/internal/convention"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
)

// mergeRemoteCommits merges commits that someone else pushed while the job had unpushed commits.
func (e *Executor) mergeRemoteCommits(ctx context.Context, req Request) (job.Result, error) {
	record := req.Record
	var result job.MergeRemoteResult
	if record.UnmergedBaseCommit != "" { // the remote commits may include a base merge, which must not count as part of the job's diff
		if older, err := e.Git.FindMergeBase(ctx, record.BaseCommit, record.UnmergedBaseCommit); err != nil {
			return nil, err
		} else if older == record.BaseCommit {
			result.BaseCommit = record.UnmergedBaseCommit
		}
	}
	tree, conflicts, err := e.Git.MergeCommits(ctx, record.Head, req.Step.SourceCommit)
	if err == nil {
		result.Head, result.Conflicts, err = e.commitMerge(ctx, req, "commits pushed to it", tree, conflicts)
	}
	return result, err
}

// mergeBase merges the base's tip into the branch.
func (e *Executor) mergeBase(ctx context.Context, req Request) (job.Result, error) {
	// Skip a pending merge of a force-pushed base, which would add the removed commits to the job's diff.
	if containsBase, err := git.IsAncestor(ctx, e.Git, req.Record.BaseCommit, req.Step.SourceCommit); err != nil || !containsBase && req.Record.PendingBaseMerge != "" {
		return job.MergeBaseResult{BaseCommit: req.Record.BaseCommit, Head: req.Record.Head}, err
	}
	tree, conflicts, err := e.computeBaseMerge(ctx, req.Record, req.Step.SourceCommit)
	if err != nil {
		return nil, err
	}
	head, conflicted, err := e.commitMerge(ctx, req, req.Record.Base, tree, conflicts)
	return job.MergeBaseResult{BaseCommit: req.Step.SourceCommit, Head: head, Conflicts: conflicted}, err
}

// computeBaseMerge merges tip into the head, with r.BaseCommit as the merge base. If a reworked job has added this
// job's commits to the base without their changes, git would select a later merge base and lose those changes.
func (e *Executor) computeBaseMerge(ctx context.Context, r *job.Record, tip string) (tree string, conflicts []string, err error) {
	containsBase, err := git.IsAncestor(ctx, e.Git, r.BaseCommit, tip)
	if err != nil {
		return "", nil, err
	}
	if !containsBase {
		return e.Git.MergeCommits(ctx, r.Head, tip)
	}
	if tree, err = e.Git.ResolveTree(ctx, tip); err != nil {
		return "", nil, err
	}
	return e.Git.ReplayChange(ctx, r.BaseCommit, tree, r.Head)
}

// commitMerge commits tree as the merge of req.Step.SourceCommit into the head. It creates no commit if conflicts is
// non-empty.
func (e *Executor) commitMerge(ctx context.Context, req Request, description, tree string, conflicts []string) (string, job.ConflictResult, error) {
	if len(conflicts) > 0 {
		e.Events.Info(event.BranchConflict, req.Record.Issue, "the branch conflicts with {source} in {files}", description, strings.Join(conflicts, ", "))
		return "", job.ConflictResult{Changeset: job.Changeset{Tree: tree, ParentCommit: req.Record.Head}, Files: conflicts}, nil
	}
	e.Events.Info(event.BranchUpdated, req.Record.Issue, "merging {source} into the branch", description)
	head, err := e.Messages.CreateCommit(ctx, req.Record.TrustedCommit(), tree, []string{req.Record.Head, req.Step.SourceCommit},
		commitmsg.Draft{Subject: fmt.Sprintf("Update %s with %s", req.Record.Branch, description), DefaultType: convention.Chore})
	return head, job.ConflictResult{}, err
}
