package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/textutil"
)

// ErrCannotRebase means that replaying a branch's commits on the base cannot produce the expected tree.
var ErrCannotRebase = errors.New("the branch cannot be rebased")

// RebaseOptions describes the replay of a branch on the base.
type RebaseOptions struct {
	Head, Onto string
	// Tree is the tree that the replay must give.
	Tree string
	// Excluded lists commits that must not be replayed, nor their ancestors.
	Excluded []string
}

// RebasePreview is what a plain `git rebase`, as a forge runs it, would do.
type RebasePreview struct {
	// IsExact is set if the rebase would produce RebaseOptions.Tree and replay no excluded commit.
	IsExact   bool
	HasMerges bool
}

// PreviewRebase replays the commits without storing any.
func (m *Mirror) PreviewRebase(ctx context.Context, r RebaseOptions) (RebasePreview, error) {
	commits, err := m.listCommits(ctx, r.Head, r.Onto)
	if err != nil {
		return RebasePreview{}, err
	}
	preview := RebasePreview{HasMerges: slices.ContainsFunc(commits, commit.isMerge)}
	if included, err := m.listIncludedCommits(ctx, r); err != nil || len(included) < len(commits) {
		return preview, err
	}
	// git skips a commit whose patch the base has, even if the base has reverted it since. Other implementations do not.
	marks, err := m.git.run(ctx, "rev-list", "--cherry-mark", "--right-only", "--no-merges", r.Onto+"..."+r.Head, "--")
	if err != nil || strings.Contains(marks, "=") {
		return preview, err
	}
	tree, err := m.ResolveTree(ctx, r.Onto)
	if err != nil {
		return preview, err
	}
	for _, c := range slices.DeleteFunc(commits, commit.isMerge) {
		var conflicts []string
		if tree, conflicts, err = m.replayCommit(ctx, c, tree); errors.Is(err, ErrCannotRebase) {
			return preview, nil
		} else if err != nil || len(conflicts) > 0 {
			return preview, err
		}
	}
	preview.IsExact = tree == r.Tree
	return preview, nil
}

func (m *Mirror) listIncludedCommits(ctx context.Context, r RebaseOptions) ([]commit, error) {
	excluded, err := m.filterPresent(ctx, append([]string{r.Onto}, r.Excluded...)...)
	if err != nil {
		return nil, err
	}
	return m.listCommits(ctx, r.Head, excluded...)
}

// filterPresent returns the elements of ids that exist in the mirror.
func (m *Mirror) filterPresent(ctx context.Context, ids ...string) ([]string, error) {
	missing, err := m.ListMissingObjects(ctx, ids)
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return id == "" || slices.Contains(missing, id) }), err
}

// replayCommit applies the diff of the non-merge commit c to tree.
func (m *Mirror) replayCommit(ctx context.Context, c commit, tree string) (replayed string, conflicts []string, err error) {
	if len(c.parents) == 0 {
		return "", nil, newRebaseError(c, "has no parent")
	}
	if before, err := m.ResolveTree(ctx, c.parents[0]); err != nil || before == tree {
		return c.tree, nil, err
	}
	return m.ReplayChange(ctx, c.parents[0], c.tree, tree)
}

func newRebaseError(c commit, problem string) error {
	return fmt.Errorf("%w: commit %.10s %s", ErrCannotRebase, c.id, problem)
}

// Linearize returns a commit with r.Tree that descends from r.Onto without merges. Commits keep their authors and
// messages. In a generated commit that conflicts, the conflicting files are taken from r.Tree. Any remaining changes of
// the merge commits become a final commit with remainderMessage. It fails with ErrCannotRebase if it would alter a
// user's commit or attribute the changes of a user's merge to drover.
func (m *Mirror) Linearize(ctx context.Context, r RebaseOptions, remainderMessage string) (string, error) {
	commits, err := m.listIncludedCommits(ctx, r)
	if err != nil {
		return "", err
	}
	head, hasResolvedConflicts := r.Onto, false
	tree, err := m.ResolveTree(ctx, head)
	if err != nil {
		return "", err
	}
	for _, c := range slices.DeleteFunc(slices.Clone(commits), commit.isMerge) {
		replayed, conflicts, err := m.replayCommit(ctx, c, tree)
		switch {
		case err != nil:
		case len(conflicts) > 0 && c.isGenerated:
			hasResolvedConflicts = true
			replayed, err = m.copyPaths(ctx, r.Tree, replayed, conflicts)
		case len(conflicts) > 0:
			err = newRebaseError(c, "was not created by drover, and conflicts in "+textutil.TruncateLine(strings.Join(conflicts, ", "), 300))
		case replayed == tree && hasResolvedConflicts && !c.isGenerated:
			err = newRebaseError(c, "was not created by drover, and would be lost in a conflict resolution")
		}
		switch {
		case err != nil:
		case c.parents[0] == head:
			head, tree = c.id, c.tree
		case replayed != tree:
			tree = replayed
			head, err = m.rewriteCommit(ctx, c, tree, head)
		}
		if err != nil {
			return "", err
		}
	}
	if hasResolvedConflicts || tree != r.Tree {
		if err := m.verifyManualMerges(ctx, commits); err != nil {
			return "", err
		}
	}
	if tree == r.Tree {
		return head, nil
	}
	return m.CreateCommit(ctx, r.Tree, []string{head}, remainderMessage)
}

// copyPaths returns the tree destination with paths replaced by their versions in source.
func (m *Mirror) copyPaths(ctx context.Context, source, destination string, paths []string) (string, error) {
	files, err := m.ListFiles(ctx, source, paths...)
	if err != nil {
		return "", err
	}
	var removals []Entry
	for _, path := range paths {
		removals = append(removals, Entry{Mode: "0", ID: strings.Repeat("0", len(source)), Path: path})
	}
	return m.EditTree(ctx, destination, append(removals, files...))
}

// verifyManualMerges fails if a user's merge commit in commits differs from the automatic merge of its parents.
func (m *Mirror) verifyManualMerges(ctx context.Context, commits []commit) error {
	for _, c := range commits {
		if !c.isMerge() || c.isGenerated {
			continue
		}
		tree, _, err := m.MergeCommits(ctx, c.parents[0], c.parents[1])
		if err != nil {
			return err
		}
		if tree != c.tree {
			return newRebaseError(c, "was not created by drover, and is a merge with changes of its own")
		}
	}
	return nil
}

// rebaseExactly emulates a forge's rebase: it fails unless replaying the unmodified commits produces r.Tree.
func (m *Mirror) rebaseExactly(ctx context.Context, r RebaseOptions) (string, error) {
	preview, err := m.PreviewRebase(ctx, r)
	if err != nil {
		return "", err
	}
	if !preview.IsExact {
		return "", fmt.Errorf("%w: replaying its commits does not produce the checked tree on %.10s: rebase and force-push the branch", ErrCannotRebase, r.Onto)
	}
	return m.Linearize(ctx, r, "")
}
