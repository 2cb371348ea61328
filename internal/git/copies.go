package git

import (
	"context"
	"slices"
	"strings"
)

// ContainsCopies reports whether tip contains each commit that is reachable from head and not from excluded, or a copy
// that a user has amended, rebased, squashed or recommitted. Merge commits are ignored.
func (m *Mirror) ContainsCopies(ctx context.Context, tip, head string, excluded []string) (bool, error) {
	excluded, err := m.filterPresent(ctx, excluded...)
	if err != nil {
		return false, err
	}
	originals, err := m.listCommits(ctx, head, append(slices.Clone(excluded), tip)...)
	if err != nil || len(originals) == 0 {
		return err == nil, err
	}
	candidates, err := m.listCommitChanges(ctx, tip, append(excluded, head))
	if err != nil {
		return false, err
	}
	originals = slices.DeleteFunc(originals, isMergeOrRoot)
	for _, original := range originals {
		if isCopied, err := m.isCopied(ctx, original, head, candidates); !isCopied {
			return false, err
		}
	}
	return len(originals) > 0, nil
}

func isMergeOrRoot(c commit) bool { return len(c.parents) != 1 }

// commitChange is a commit with the resulting version of each changed path. A deleted path has an empty version.
type commitChange struct {
	commit
	versions map[string]string
}

func (m *Mirror) listCommitChanges(ctx context.Context, head string, excluded []string) (changes []commitChange, err error) {
	commits, err := m.listCommits(ctx, head, excluded...)
	if err != nil {
		return nil, err
	}
	for _, c := range slices.DeleteFunc(commits, isMergeOrRoot) {
		versions, err := m.listChangedVersions(ctx, c.parents[0], c.id)
		if err != nil {
			return nil, err
		}
		changes = append(changes, commitChange{c, versions})
	}
	return changes, nil
}

func (m *Mirror) listChangedVersions(ctx context.Context, from, to string) (map[string]string, error) {
	deltas, err := m.ListDeltas(ctx, from, to)
	versions := map[string]string{}
	for _, d := range deltas {
		if d.New.Path == "" {
			versions[d.Old.Path] = ""
		} else {
			versions[d.New.Path] = d.New.Version()
		}
	}
	return versions, err
}

// isCopied reports whether candidates contain a copy of original. Either a candidate has the same author and author
// date, which amend and rebase preserve, or at least half of the changed files have the content from original or head.
func (m *Mirror) isCopied(ctx context.Context, original commit, head string, candidates []commitChange) (bool, error) {
	versions, err := m.listChangedVersions(ctx, original.parents[0], original.id)
	if err != nil {
		return false, err
	}
	finalVersions, err := m.listChangedVersions(ctx, original.parents[0], head)
	if err != nil {
		return false, err
	}
	identicalPaths := map[string]bool{}
	for _, candidate := range candidates {
		sharesPath := false
		for path, version := range versions {
			actual, isChanged := candidate.versions[path]
			final, isInHead := finalVersions[path]
			sharesPath = sharesPath || isChanged
			if isChanged && (actual == version || isInHead && actual == final) {
				identicalPaths[path] = true
			}
		}
		// An unrelated commit from the same second has another subject, and was committed when it was authored.
		isReworded := sharesPath && candidate.committerDate != candidate.author.date
		if candidate.author == original.author && (isReworded || candidate.subject() == original.subject()) {
			return true, nil
		}
	}
	return 2*len(identicalPaths) >= len(versions), nil
}

func (c commit) subject() string {
	subject, _, _ := strings.Cut(c.message, "\n")
	return subject
}
