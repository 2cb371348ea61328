package git

import (
	"context"
	"strconv"
	"strings"
)

// CreateCommit creates a commit with the user's identity, signed if commit.gpgsign is set.
func (m *Mirror) CreateCommit(ctx context.Context, tree string, parents []string, message string) (string, error) {
	commit, err := m.git.commitTree(ctx, tree, parents, message, m.signCommits)
	if err == nil && isObjectID(tree) {
		_, _ = m.cache.getOrCompute([]string{commit}, resolveTreeArgs(commit), func() (string, error) { return tree, nil })
	}
	return commit, err
}

func (g runner) commitTree(ctx context.Context, tree string, parents []string, message string, sign bool) (string, error) {
	args := []string{"commit-tree", tree}
	for _, p := range parents {
		args = append(args, "-p", p)
	}
	if sign {
		args = append(args, "-S")
	}
	return g.runWithInput(ctx, message+"\n", args...)
}

// ResolveTree returns a commit's tree.
func (m *Mirror) ResolveTree(ctx context.Context, commit string) (string, error) {
	return m.runCached(ctx, []string{commit}, resolveTreeArgs(commit)...)
}

func resolveTreeArgs(commit string) []string {
	return []string{"rev-parse", "--verify", commit + "^{tree}"}
}

// MergeCommits merges ours and theirs without a checkout. Conflicting files contain conflict markers in tree.
func (m *Mirror) MergeCommits(ctx context.Context, ours, theirs string) (tree string, conflicts []string, err error) {
	out, err := m.git.run(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
	parts := splitNUL(out)
	if err != nil && (!hasExitCode(err, 1) || len(parts) < 2) {
		return "", nil, err
	}
	return parts[0], parts[1:], nil
}

// ReplayChange applies the diff between the commit from and tree to the commit onto.
func (m *Mirror) ReplayChange(ctx context.Context, from, tree, onto string) (merged string, conflicts []string, err error) {
	// Two temporary child commits of from force it to be the merge base, regardless of the real history.
	ours, err := m.git.commitTree(ctx, onto+"^{tree}", []string{from}, "branch", false)
	if err != nil {
		return "", nil, err
	}
	theirs, err := m.git.commitTree(ctx, tree, []string{from}, "task", false)
	if err != nil {
		return "", nil, err
	}
	return m.MergeCommits(ctx, ours, theirs)
}

// FindMergeBase returns the best common ancestor of two commits, or "" if they have none.
func (m *Mirror) FindMergeBase(ctx context.Context, a, b string) (string, error) {
	out, err := m.runCached(ctx, []string{a, b}, "merge-base", a, b)
	if hasExitCode(err, 1) {
		return "", nil
	}
	return out, err
}

// ListMissingObjects returns the elements of objects that are not in the mirror.
func (m *Mirror) ListMissingObjects(ctx context.Context, objects []string) ([]string, error) {
	out, err := m.git.runWithInput(ctx, strings.Join(objects, "\n")+"\n", "cat-file", "--batch-check")
	var missing []string
	for line := range strings.SplitSeq(out, "\n") {
		if id, ok := strings.CutSuffix(line, " missing"); ok {
			missing = append(missing, id)
		}
	}
	return missing, err
}

// ListFirstParents returns commit and its first-parent ancestors, at most n commits in total.
func (m *Mirror) ListFirstParents(ctx context.Context, commit string, n int) ([]string, error) {
	out, err := m.git.run(ctx, "rev-list", "--first-parent", "--max-count="+strconv.Itoa(n), commit, "--")
	return strings.Fields(out), err
}
