package snapshot

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/issue"
)

// Git is the subset of git.Mirror that searches a branch for a merged change.
type Git interface {
	git.MergeBaseFinder
	ListMissingObjects(ctx context.Context, objects []string) ([]string, error)
	ContainsChange(ctx context.Context, tip, from, to string) (bool, error)
	FindCommitBySubject(ctx context.Context, tip, suffix string) (string, error)
	FindSeriesBase(ctx context.Context, last, suffix string) (string, error)
}

// markUndelivered sets Undelivered for each closed issue none of whose merged pull requests has its code in the base.
func (l *Loader) markUndelivered(ctx context.Context, s *Snapshot, merges map[issue.Key][]board.Merge, statuses map[issue.Key]board.JobStatus) error {
	if s.Claims.Branches[s.Base] == "" { // no job can start; Snapshot.GetBaseTip reports the error
		return nil
	}
	for _, key := range slices.SortedFunc(maps.Keys(merges), issue.Compare) {
		delivered, err := l.isAnyMergeInBase(ctx, s, key, merges[key])
		if err != nil {
			return fmt.Errorf("searching for the changes of #%s in %s: %w", key, s.Base, err)
		}
		if !delivered {
			status, branch := statuses[key], merges[key][0].Base
			status.Undelivered = &board.Undelivered{MergedInto: branch, Base: s.Base, BranchDeleted: s.Claims.Branches[branch] == ""}
			statuses[key] = status
		}
	}
	return nil
}

func (l *Loader) isAnyMergeInBase(ctx context.Context, s *Snapshot, key issue.Key, merges []board.Merge) (bool, error) {
	if len(merges) == 0 || slices.ContainsFunc(merges, func(merge board.Merge) bool { return merge.Base == s.Base }) {
		return true, nil
	}
	for _, merge := range merges {
		if found, err := l.isMergeInBase(ctx, s, key, merge); found || err != nil {
			return found, err
		}
	}
	return false, nil
}

func (l *Loader) isMergeInBase(ctx context.Context, s *Snapshot, key issue.Key, merge board.Merge) (bool, error) {
	tip := s.Claims.Branches[s.Base]
	from, to, err := l.locateChange(ctx, s, key, merge)
	if err != nil {
		return false, err
	}
	if from != "" {
		if found, err := l.Git.ContainsChange(ctx, tip, from, to); found || err != nil {
			return found, err
		}
	}
	// A cherry-pick keeps the subject even if its conflicts were resolved by hand.
	commit, err := l.findMergeCommit(ctx, tip, merge)
	return commit != "", err
}

// findMergeCommit looks for the subject that drover and most forges give a squashed pull request.
func (l *Loader) findMergeCommit(ctx context.Context, tip string, merge board.Merge) (string, error) {
	if tip == "" {
		return "", nil
	}
	return l.Git.FindCommitBySubject(ctx, tip, "("+l.Repository.PullRequestPrefix.FormatRef(merge.PullRequest)+")")
}

// locateChange returns the commits before and after a pull request's change. from is empty if the mirror does not have them.
func (l *Loader) locateChange(ctx context.Context, s *Snapshot, key issue.Key, merge board.Merge) (from, to string, err error) {
	if to = l.filterPresent(ctx, merge.Commit); to == "" {
		if to, err = l.findMergeCommit(ctx, s.Claims.Branches[merge.Base], merge); err != nil {
			return "", "", err
		}
	}
	if to != "" {
		// After a rebase, to is only the last of the pull request's commits.
		from, err = l.Git.FindSeriesBase(ctx, to, fmt.Sprintf("(#%s)", key))
		return from, to, err
	}
	// Without the merge commit, use the job's last push as the change, or else an entire branch that contains it.
	if record, _ := l.Jobs.Store.GetJob(key); record != nil && record.PullRequest != nil && record.PullRequest.Number == merge.PullRequest && l.filterPresent(ctx, record.RemoteHead) != "" {
		return cmp.Or(record.RemoteBaseCommit, record.BaseCommit), record.RemoteHead, nil
	}
	if to = cmp.Or(s.Claims.Branches[merge.Head], s.Claims.Branches[merge.Base]); to == "" {
		return "", "", nil
	}
	from, err = l.Git.FindMergeBase(ctx, s.Claims.Branches[s.Base], to)
	return from, to, err
}

// filterPresent returns commit if it is a hexadecimal ID that the mirror has, and otherwise "".
func (l *Loader) filterPresent(ctx context.Context, commit string) string {
	if _, err := hex.DecodeString(commit); err != nil || commit == "" {
		return ""
	}
	if missing, err := l.Git.ListMissingObjects(ctx, []string{commit}); err != nil || len(missing) > 0 {
		return ""
	}
	return commit
}
