package observe

import (
	"context"
	"errors"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
)

// ApplyBaseRename updates r if its base branch has been renamed. Call it before Observe.
func (o *Observer) ApplyBaseRename(ctx context.Context, r *job.Record, cache *ReadCache) error {
	name, err := o.findRenamedBase(ctx, r, cache)
	if name != "" {
		r.RenameBase(name)
	}
	return err
}

// findRenamedBase returns the new name of the job's base branch, or "". The candidate is the base for new jobs, and
// must contain the job's trusted commit. The old branch must be deleted or the pull request retargeted; an explicit
// base requires both.
func (o *Observer) findRenamedBase(ctx context.Context, r *job.Record, cache *ReadCache) (string, error) {
	if r.Outcome != nil {
		return "", nil
	}
	var pr forge.PullRequestStatus
	if r.PullRequest != nil {
		if err := o.readPullRequestStatuses(ctx, cache, r.PullRequest.Number); err != nil {
			return "", err
		}
		pr = cache.pullRequests[r.PullRequest.Number]
	}
	isRenamed := func(isRetargeted bool) bool {
		isGone := cache.Branches[r.Base] == ""
		return isGone && isRetargeted || !r.BaseIsExplicit && (isGone || isRetargeted && !o.BaseResolver.IsExplicit())
	}
	mergedBeforeRename := pr.State == board.PullRequestMerged && pr.Base == r.Base
	if mergedBeforeRename || !isRenamed(pr.Base != "" && pr.Base != r.TargetBranch()) {
		return "", nil
	}
	name, err := o.BaseResolver.RefreshName(ctx)
	if errors.Is(err, git.ErrUnreachable) {
		return "", err
	}
	tip := cache.Branches[name] // empty if the remote has no default branch
	if tip == "" || name == r.Base || !isRenamed(pr.Base == name) {
		return "", nil
	}
	if missing, err := o.Git.ListMissingObjects(ctx, []string{r.TrustedCommit()}); err != nil || len(missing) > 0 {
		return "", err
	}
	if mergeBase, err := o.Git.FindMergeBase(ctx, r.TrustedCommit(), tip); err != nil || mergeBase != r.TrustedCommit() {
		return "", err
	}
	return name, nil
}

// DiagnoseMissingBase returns a job.BaseMissingResult if the pull request's target branch does not exist, and
// otherwise nil.
func (o *Observer) DiagnoseMissingBase(ctx context.Context, r *job.Record) (job.Result, error) {
	branches, err := o.Jobs.FetchBranches(ctx)
	if err != nil || branches[r.TargetBranch()] != "" || r.Parent != nil {
		return nil, err
	}
	name, err := o.findRenamedBase(ctx, r, &ReadCache{Branches: branches})
	if err != nil {
		return nil, err
	}
	return job.BaseMissingResult{NewName: name}, nil
}

// resolvePullRequestBase returns the base branch of pr, or the branch's new name if pr was merged before the rename.
func resolvePullRequestBase(r *job.Record, pr forge.PullRequestStatus, cache *ReadCache) string {
	if pr.State == board.PullRequestMerged && pr.Base == r.FormerBase && r.FormerBase != "" && cache.Branches[pr.Base] == "" {
		return r.Base
	}
	return pr.Base
}
