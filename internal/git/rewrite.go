package git

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// BlobChange is one file's new content in one commit.
type BlobChange struct {
	Path     string
	Old, New string // blob IDs; Old is empty for a new file
}

// ListBlobChanges lists the blobs written by the commits that are reachable from head and not from excluded. A merge
// commit contributes only the files that differ from all of its parents.
func (m *Mirror) ListBlobChanges(ctx context.Context, head string, excluded []string) ([]BlobChange, error) {
	args := append([]string{"log", "--format=", "--raw", "-c", "-M", "--no-abbrev", "-z", head, "--not"}, excluded...)
	out, err := m.git.run(ctx, append(args, "--")...)
	if err != nil {
		return nil, err
	}
	var changes []BlobChange
	for rest := splitNUL(out); len(rest) > 1; rest = rest[2:] {
		// ":mode mode blob blob status", with a mode and a blob more for each further parent
		f := strings.Fields(rest[0])
		sides := len(f) / 2
		if sides == 2 && f[4][0] == 'R' {
			rest = rest[1:]
		}
		old, mode, blob := f[sides], f[sides-1], f[2*sides-1]
		if strings.Trim(old, "0") == "" || strings.HasSuffix(f[0], gitlinkMode) {
			old = ""
		}
		if mode != "000000" && mode != gitlinkMode && old != blob {
			changes = append(changes, BlobChange{Path: rest[1], Old: old, New: blob})
		}
	}
	return changes, nil
}

type commit struct {
	id, tree, message string
	parents           []string
	author            author
	committerDate     string
	isGenerated       bool // the message has drover's trailer
}

type author struct{ name, email, date string }

func (c commit) isMerge() bool { return len(c.parents) > 1 }

const commitFormat = "%H %T %P%n%an%n%ae%n%ad%n%cd%n%(trailers:key=" + trailerKey + ",valueonly,unfold,separator=%x2C)%n%B"

// listCommits lists the commits that are reachable from head and not from excluded, parents first.
func (m *Mirror) listCommits(ctx context.Context, head string, excluded ...string) (commits []commit, err error) {
	args := append([]string{"log", "--reverse", "--topo-order", "-z", "--date=raw", "--format=" + commitFormat, head, "--not"}, excluded...)
	out, err := m.git.run(ctx, append(args, "--")...)
	if err != nil {
		return nil, err
	}
	for _, entry := range splitNUL(out) {
		lines := strings.SplitN(entry, "\n", 7)
		ids := strings.Fields(lines[0])
		commits = append(commits, commit{
			id: ids[0], tree: ids[1], parents: ids[2:], author: author{lines[1], lines[2], lines[3]}, committerDate: lines[4],
			isGenerated: slices.Contains(strings.Split(lines[5], ","), trailerValue), message: strings.TrimRight(lines[6], "\n"),
		})
	}
	return commits, nil
}

// rewriteCommit creates a commit with the author and message of original, so it has drover's trailer only if original
// does.
func (m *Mirror) rewriteCommit(ctx context.Context, original commit, tree string, parents ...string) (string, error) {
	a := original.author
	return m.git.withEnv("GIT_AUTHOR_NAME="+a.name, "GIT_AUTHOR_EMAIL="+a.email, "GIT_AUTHOR_DATE=@"+a.date).commitTree(ctx, tree, parents, original.message, m.signCommits)
}

// Rebase replays the commits in from..head on top of onto. Like git rebase, it skips merge commits and stops at the
// first conflict.
func (m *Mirror) Rebase(ctx context.Context, head, from, onto string) (newHead string, conflicts []string, err error) {
	commits, err := m.listCommits(ctx, head, from)
	if err != nil {
		return "", nil, err
	}
	for _, c := range commits {
		if len(c.parents) != 1 {
			continue
		}
		tree, conflicts, err := m.ReplayChange(ctx, c.parents[0], c.tree, onto)
		if err != nil || len(conflicts) > 0 {
			return "", conflicts, err
		}
		if onto, err = m.rewriteCommit(ctx, c, tree, onto); err != nil {
			return "", nil, err
		}
	}
	return onto, nil, nil
}

// RemoveBlobsFromHistory rewrites the commits that are reachable from head and not from excluded, so that none contains
// a blob in removals: each affected file is replaced by its version in head. The new head has the same tree. Commits
// before the first affected commit keep their IDs.
func (m *Mirror) RemoveBlobsFromHistory(ctx context.Context, head string, excluded []string, removals []BlobChange) (string, error) {
	return m.rewriteHistory(ctx, head, excluded, func(c commit, parents []string) (string, error) {
		tree, err := m.removeBlobsFromTree(ctx, c.tree, head, removals)
		if err != nil || tree == c.tree && slices.Equal(parents, c.parents) {
			return c.id, err
		}
		if before, err := m.ResolveTree(ctx, parents[0]); err != nil || before == tree && len(parents) == 1 { // the commit only removed the secret
			return parents[0], err
		}
		return m.rewriteCommit(ctx, c, tree, parents...)
	})
}

// rewriteHistory calls replace, parents first, for each commit that is reachable from head and not from excluded, with the
// replacements of its parents. It returns the replacement of head.
func (m *Mirror) rewriteHistory(ctx context.Context, head string, excluded []string, replace func(c commit, parents []string) (string, error)) (string, error) {
	commits, err := m.listCommits(ctx, head, excluded...)
	if err != nil {
		return "", err
	}
	replacements := map[string]string{}
	for _, c := range commits {
		parents := slices.Clone(c.parents)
		for i, p := range parents {
			parents[i] = cmp.Or(replacements[p], p)
		}
		if replacements[c.id], err = replace(c, parents); err != nil {
			return "", err
		}
	}
	return cmp.Or(replacements[head], head), nil
}

// removeBlobsFromTree returns tree with each file whose blob is in removals replaced by its version in head, or
// deleted.
func (m *Mirror) removeBlobsFromTree(ctx context.Context, tree, head string, removals []BlobChange) (string, error) {
	files, err := m.ListFiles(ctx, tree)
	if err != nil {
		return "", err
	}
	var edits []Entry
	for _, f := range files {
		if !slices.ContainsFunc(removals, func(c BlobChange) bool { return c.New == f.ID }) {
			continue
		}
		final, err := m.ListFiles(ctx, head, f.Path)
		if err != nil {
			return "", err
		}
		f.Mode = "0" // removes the file
		if len(final) == 1 && final[0].Path == f.Path {
			f = final[0]
		}
		edits = append(edits, f)
	}
	if len(edits) == 0 {
		return tree, nil
	}
	return m.EditTree(ctx, tree, edits)
}
