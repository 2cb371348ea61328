package step

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover/drover/internal/commitmsg"
	"github.com/drover/drover/internal/convention"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
)

// selectMergeMethod returns merge.method, or squash if the branch contains commits that must not reach the base. A
// rebase is still allowed if r.ParentCommits identifies those commits.
func (e *Executor) selectMergeMethod(r *job.Record) forge.MergeMethod {
	if r.HasDroppedParentCommits() && (e.MergeMethod != forge.MethodRebase || len(r.ParentCommits) == 0) {
		return forge.MethodSquash
	}
	return e.MergeMethod
}

// planRebase describes the rebase of the job's head onto base. It returns nil for another merge method, or if the head
// conflicts with base.
func (e *Executor) planRebase(ctx context.Context, req Request, base string) (*git.RebaseOptions, error) {
	if e.selectMergeMethod(req.Record) != forge.MethodRebase {
		return nil, nil
	}
	tree, conflicts, err := e.Git.MergeCommits(ctx, base, req.Record.Head)
	if err != nil || len(conflicts) > 0 {
		return nil, err
	}
	return &git.RebaseOptions{Head: req.Record.Head, Onto: base, Tree: tree, Excluded: req.Record.ParentCommits}, nil
}

// prepareRebase reports whether the merge can proceed with the current head. If not, it has replaced the branch or set
// result.BlockedReason. Forges handle merge commits differently, so merge commits remain only if the branch cannot be
// replaced.
func (e *Executor) prepareRebase(ctx context.Context, req Request, base string, confirm func() error, result *job.MergeResult) (isReady bool, err error) {
	rebase, err := e.planRebase(ctx, req, base)
	if rebase == nil {
		return err == nil, err
	}
	preview, err := e.Git.PreviewRebase(ctx, *rebase)
	if err != nil || preview.IsExact && !preview.HasMerges {
		return err == nil, err
	}
	cause, err := e.pushLinearBranch(ctx, req, *rebase, confirm, result)
	if cause == "" || err != nil {
		return false, err
	}
	if !preview.IsExact {
		result.Manual, result.BlockedReason = true, e.Redactor.Redact(fmt.Sprintf("merge.method is \"rebase\", which would not put exactly the checked change on %s, and %s. "+
			"Run `drover checkout %s`, rebase the branch on %[1]s, force-push it, answer `retry` and run `drover run %[3]s`; or set another merge.method",
			req.Record.Base, cause, req.Record.Issue))
	}
	return preview.IsExact, nil
}

// rebaseBehindBranch rebases a branch that is behind its base, which avoids a CI run for a merge commit that
// prepareRebase would remove. If the rebase is impossible, result.Behind stays set and the base is merged into the
// branch.
func (e *Executor) rebaseBehindBranch(ctx context.Context, req Request, result *job.MergeResult) error {
	if !result.Behind || e.selectMergeMethod(req.Record) != forge.MethodRebase {
		return nil
	}
	return req.Lease.WithMergeLock(ctx, func(ctx context.Context, confirm func() error) error {
		state, err := e.evaluateMergeGate(ctx, req)
		if err != nil || !state.canMerge {
			return err
		}
		rebase, err := e.planRebase(ctx, req, state.baseTip)
		if rebase != nil {
			_, err = e.pushLinearBranch(ctx, req, *rebase, confirm, result)
		}
		return err
	})
}

// pushLinearBranch replaces the remote branch if it is still at rebase.Head, or returns the cause that prevents the
// replacement. The record is not updated: the next observation detects the new head like a user's rebase, even after a
// crash.
func (e *Executor) pushLinearBranch(ctx context.Context, req Request, rebase git.RebaseOptions, confirm func() error, result *job.MergeResult) (cause string, err error) {
	record := req.Record
	message, err := e.Messages.Compose(ctx, record.TrustedCommit(), commitmsg.Draft{Subject: "Adapt the change to " + record.Base, DefaultType: convention.Chore, Reference: "#" + string(record.Issue)})
	if err != nil {
		return "", err
	}
	head, err := e.Git.Linearize(ctx, rebase, message)
	switch {
	case errors.Is(err, git.ErrCannotRebase):
		return err.Error(), nil
	case err != nil:
		return "", err
	case head == rebase.Onto || head == rebase.Head:
		return "the branch has no commit to replay on it", nil
	}
	if err := confirm(); err != nil {
		return "", err
	}
	err = e.replaceBranch(ctx, record.Branch, rebase.Head, head)
	if errors.Is(err, git.ErrRejected) {
		if branches, fetchErr := e.Jobs.FetchBranches(ctx); fetchErr != nil || branches[record.Branch] != rebase.Head {
			return "", fetchErr
		}
		return "drover cannot force-push the rebased branch: " + err.Error(), nil
	}
	if err == nil {
		e.Events.Info(event.BranchUpdated, record.Issue, "rebased the branch on {base} (it was at {previous_head:.10s})", record.Base, rebase.Head)
		result.Behind, result.Rebased = false, true
	}
	return "", err
}

// findMergedTip returns the commit at which the branch may be deleted: Outcome.BranchTipToDelete, or the current tip
// if the base contains that tip, since a forge may move the branch during a rebase merge.
func (e *Executor) findMergedTip(ctx context.Context, req Request) (string, error) {
	record := req.Record
	if e.MergeMethod != forge.MethodRebase || record.Outcome.State != job.Merged {
		return record.Outcome.BranchTipToDelete, nil
	}
	branches, err := e.Jobs.FetchBranches(ctx)
	tip, base := branches[record.Branch], branches[record.Base]
	if err != nil || tip == "" || base == "" || tip == record.Outcome.BranchTipToDelete {
		return record.Outcome.BranchTipToDelete, err
	}
	if mergeBase, err := e.Git.FindMergeBase(ctx, tip, base); err != nil || mergeBase != tip {
		return record.Outcome.BranchTipToDelete, err
	}
	return tip, nil
}
