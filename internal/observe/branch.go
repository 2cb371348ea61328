package observe

import (
	"cmp"
	"context"
	"slices"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
)

// ReadBranch stores in obs how obs.Tip, the tip of the job's remote branch, relates to the job's commits.
func ReadBranch(ctx context.Context, repository Git, r *job.Record, branches map[string]string, obs *job.Observation) (err error) {
	if objects := r.RequiredObjects(); len(objects) > 1 || r.Head != obs.Tip {
		if obs.MissingObjects, err = repository.ListMissingObjects(ctx, objects); err != nil {
			return err
		}
	}
	if obs.Tip == "" || obs.Tip == r.RemoteHead {
		return nil
	}
	if !slices.Contains(obs.MissingObjects, r.Head) {
		mergeBase, err := repository.FindMergeBase(ctx, r.Head, obs.Tip)
		if err != nil {
			return err
		}
		obs.Ahead, obs.Behind = mergeBase == r.Head, mergeBase == obs.Tip
	}
	if err := findPushedChangesets(ctx, repository, r, branches[r.Base], obs); err != nil {
		return err
	}
	if r.Parent != nil {
		obs.BaseCommit, err = findStackedBaseCommit(ctx, repository, r, branches[r.Parent.Branch], obs.Tip)
	} else if base := branches[r.Base]; base != "" {
		if obs.BaseCommit, err = repository.FindMergeBase(ctx, base, obs.Tip); err == nil && obs.Ahead && obs.BaseCommit != obs.Tip {
			obs.BaseCommit, err = adjustBaseCommit(ctx, repository, r, obs.BaseCommit)
		}
	}
	return err
}

// adjustBaseCommit returns r.BaseCommit if start is one of the job's own commits, and otherwise start. The base can
// contain such commits without their changes, which would then be missing from the job's diff.
func adjustBaseCommit(ctx context.Context, repository Git, r *job.Record, start string) (string, error) {
	if start == r.BaseCommit || start == "" {
		return start, nil
	}
	inHead, err := repository.FindMergeBase(ctx, start, r.Head)
	if err != nil || inHead != start {
		return start, err
	}
	if older, err := repository.FindMergeBase(ctx, start, r.BaseCommit); err != nil || older != r.BaseCommit {
		return start, err
	}
	return r.BaseCommit, nil
}

// findPushedChangesets detects which commits exported by `drover checkout` are in the remote branch, even if the user
// rewrote them. A branch with copies of all unpushed commits counts as ahead of the head.
func findPushedChangesets(ctx context.Context, repository Git, r *job.Record, baseTip string, obs *job.Observation) error {
	c := r.Checkout
	if c == nil {
		return nil
	}
	missing, err := repository.ListMissingObjects(ctx, append(c.ListCommits(), r.Head))
	if err != nil {
		return err
	}
	if c.Head == r.Head && r.Head != cmp.Or(r.RemoteHead, r.BaseCommit) && !obs.Ahead && !obs.Behind && !slices.Contains(missing, r.Head) {
		if obs.Ahead, err = repository.ContainsCopies(ctx, obs.Tip, r.Head, append(r.ListPublishedCommits(), baseTip)); err != nil {
			return err
		}
	}
	for _, changeset := range r.ListPendingChangesets() {
		index := c.FindDraftIndex(changeset.Changeset)
		if index < 0 || slices.Contains(missing, c.Drafts[index].Commit) {
			continue
		}
		draft := c.Drafts[index].Commit
		if isPushed, err := repository.ContainsCopies(ctx, obs.Tip, draft, []string{draft + "^", baseTip}); err != nil {
			return err
		} else if isPushed {
			obs.PushedChangesets = append(obs.PushedChangesets, changeset.Changeset)
		}
	}
	return nil
}

// findStackedBaseCommit returns the parent's commit that a stacked job's branch contains at tip. After a rebase of the
// parent, the merge base precedes r.BaseCommit and would add the parent's change to the job's diff.
func findStackedBaseCommit(ctx context.Context, repository Git, r *job.Record, parentTip, tip string) (string, error) {
	start, err := repository.FindMergeBase(ctx, cmp.Or(parentTip, r.BaseCommit), tip)
	if err != nil || start == r.BaseCommit || start == "" {
		return start, err
	}
	if mergeBase, err := repository.FindMergeBase(ctx, start, r.BaseCommit); err != nil || mergeBase != start {
		return start, err
	}
	if containsBase, err := git.IsAncestor(ctx, repository, r.BaseCommit, tip); err != nil || !containsBase {
		return start, err
	}
	return r.BaseCommit, nil
}
