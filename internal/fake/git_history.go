package fake

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/convention"
	"github.com/drover/drover/internal/git"
)

// listWrittenFiles lists, newest commit first, the deltas of the files that differ from all parents of their commit.
func (o *Objects) listWrittenFiles(head string, excluded []string) (deltas []git.Delta) {
	for _, c := range slices.Backward(o.ListCommits(head, excluded...)) {
		for _, d := range o.listDeltas(cmp.Or(c.Parents...), c.ID) {
			if d.New.ID != "" && !slices.ContainsFunc(c.Parents, func(parent string) bool { return o.readTree(parent)[d.New.Path] == d.New }) {
				deltas = append(deltas, d)
			}
		}
	}
	return deltas
}

// ListBlobChanges lists the blobs written by the commits that are reachable from head and not from excluded.
func (g *Git) ListBlobChanges(ctx context.Context, head string, excluded []string) ([]git.BlobChange, error) {
	return runLocal(ctx, g, "ListBlobChanges", append([]string{head}, excluded...), func() (changes []git.BlobChange) {
		for _, d := range g.objects.listWrittenFiles(head, excluded) {
			if d.Old.ID != d.New.ID {
				changes = append(changes, git.BlobChange{Path: d.New.Path, Old: d.Old.ID, New: d.New.ID})
			}
		}
		return changes
	})
}

// ListAdditions lists the paths created by the commits that are reachable from head and not from excluded.
func (g *Git) ListAdditions(ctx context.Context, head string, excluded []string) ([]git.BlobChange, error) {
	return runLocal(ctx, g, "ListAdditions", append([]string{head}, excluded...), func() (additions []git.BlobChange) {
		for _, d := range g.objects.listWrittenFiles(head, excluded) {
			if d.Old.Path != d.New.Path {
				additions = append(additions, git.BlobChange{Path: d.New.Path, New: d.New.ID})
			}
		}
		return additions
	})
}

// copyPaths returns the tree destination with paths replaced by their versions in source.
func (o *Objects) copyPaths(source, destination string, paths []string) string {
	entries := make([]git.Entry, len(paths))
	for i, path := range paths {
		entries[i] = cmp.Or(o.readTree(source)[path], git.Entry{Path: path})
	}
	return o.editTree(destination, entries...)
}

// RemoveBlobsFromHistory rewrites the commits that are reachable from head and not from excluded, so that each file
// with a blob in removals has its version in head.
func (g *Git) RemoveBlobsFromHistory(ctx context.Context, head string, excluded []string, removals []git.BlobChange) (string, error) {
	return runLocal(ctx, g, "RemoveBlobsFromHistory", append([]string{head}, excluded...), func() string {
		o, rewritten := g.objects, map[string]string{}
		for _, c := range o.ListCommits(head, excluded...) {
			var paths, parents []string
			for path, entry := range o.readTree(c.Tree) {
				if slices.ContainsFunc(removals, func(removal git.BlobChange) bool { return removal.New == entry.ID }) {
					paths = append(paths, path)
				}
			}
			for _, parent := range c.Parents {
				parents = append(parents, cmp.Or(rewritten[parent], parent))
			}
			switch treeID := o.copyPaths(head, c.Tree, paths); {
			case treeID == c.Tree && slices.Equal(parents, c.Parents):
			case len(parents) == 1 && treeID == o.ResolveTree(parents[0]):
				rewritten[c.ID] = parents[0]
			default:
				rewritten[c.ID] = o.rewriteCommit(c, treeID, parents...)
			}
		}
		return g.mirror.AddObject(cmp.Or(rewritten[head], head))
	})
}

// ContainsChange reports whether tip has the change between from and to, by ancestry or as a copy.
func (g *Git) ContainsChange(ctx context.Context, tip, from, to string) (bool, error) {
	return runLocal(ctx, g, "ContainsChange", []string{tip, from, to}, func() bool {
		return g.objects.ContainsCommit(tip, to) || slices.ContainsFunc(append(g.objects.ListCommits(tip, to), g.objects.GetCommit(tip)), func(c Commit) bool {
			merged, conflicts := g.objects.MergeTrees(from, c.ID, to)
			return merged == c.Tree && len(conflicts) == 0
		})
	})
}

// FindCommitBySubject returns the newest commit of tip whose subject ends in suffix, or "".
func (g *Git) FindCommitBySubject(ctx context.Context, tip, suffix string) (string, error) {
	return runLocal(ctx, g, "FindCommitBySubject", []string{tip}, func() string {
		for _, c := range slices.Backward(g.objects.ListCommits(tip)) {
			if strings.HasSuffix(c.Subject(), suffix) {
				return c.ID
			}
		}
		return ""
	})
}

// FindSeriesBase returns the nearest first-parent ancestor of last whose subject does not end in suffix, or "".
func (g *Git) FindSeriesBase(ctx context.Context, last, suffix string) (string, error) {
	return runLocal(ctx, g, "FindSeriesBase", []string{last}, func() string {
		for c := g.objects.GetCommit(last); ; {
			if c = g.objects.GetCommit(cmp.Or(c.Parents...)); c.ID == "" || !strings.HasSuffix(c.Subject(), suffix) {
				return c.ID
			}
		}
	})
}

// ContainsCopies reports whether tip contains each commit that is reachable from head and not from excluded, or a
// commit with the same author, date and subject, or one that has the same version of each file that it changed.
func (g *Git) ContainsCopies(ctx context.Context, tip, head string, excluded []string) (bool, error) {
	return runLocal(ctx, g, "ContainsCopies", []string{tip, head}, func() bool {
		o := g.objects
		originals, candidates := o.ListCommits(head, append([]string{tip}, excluded...)...), o.ListCommits(tip, append([]string{head}, excluded...)...)
		return !slices.ContainsFunc(originals, func(original Commit) bool {
			paths := o.ListChangedPaths(cmp.Or(original.Parents...), original.ID)
			return !original.IsMerge() && !slices.ContainsFunc(candidates, func(c Commit) bool {
				return c.Author == original.Author && c.AuthoredAt.Equal(original.AuthoredAt) && c.Subject() == original.Subject() ||
					o.copyPaths(original.ID, c.ID, paths) == c.Tree || o.copyPaths(head, c.ID, paths) == c.Tree
			})
		})
	})
}

func (o *Objects) listIncludedCommits(r git.RebaseOptions) []Commit {
	return o.ListCommits(r.Head, append([]string{r.Onto}, r.Excluded...)...)
}

// PreviewRebase reports what a forge's rebase would do.
func (g *Git) PreviewRebase(ctx context.Context, r git.RebaseOptions) (git.RebasePreview, error) {
	return runLocal(ctx, g, "PreviewRebase", []string{r.Head, r.Onto}, func() git.RebasePreview {
		commits := g.objects.ListCommits(r.Head, r.Onto)
		rebased, _ := g.objects.RebaseCommits(r.Head, r.Onto, r.Onto)
		return git.RebasePreview{
			HasMerges: slices.ContainsFunc(commits, Commit.IsMerge),
			IsExact:   len(g.objects.listIncludedCommits(r)) == len(commits) && g.objects.ResolveTree(rebased) == r.Tree,
		}
	})
}

// Linearize returns a commit with r.Tree that descends from r.Onto without merges. It fails with git.ErrCannotRebase if
// a user's commit conflicts.
func (g *Git) Linearize(ctx context.Context, r git.RebaseOptions, remainderMessage string) (string, error) {
	var conflictErr error
	head, err := runLocal(ctx, g, "Linearize", []string{r.Head, r.Onto, r.Tree}, func() string {
		o, head := g.objects, r.Onto
		for _, c := range slices.DeleteFunc(o.listIncludedCommits(r), Commit.IsMerge) {
			parent := cmp.Or(c.Parents...)
			replayed, conflicts := o.MergeTrees(parent, head, c.ID)
			switch replayed = o.copyPaths(r.Tree, replayed, conflicts); {
			case len(conflicts) > 0 && !c.IsGenerated():
				conflictErr = fmt.Errorf("%w: commit %.10s was not created by drover, and conflicts in %s", git.ErrCannotRebase, c.ID, strings.Join(conflicts, ", "))
				return ""
			case parent == head:
				head = c.ID
			case replayed != o.ResolveTree(head):
				head = o.rewriteCommit(c, replayed, head)
			}
		}
		if o.ResolveTree(head) != r.Tree {
			return g.writeCommit(r.Tree, []string{head}, remainderMessage)
		}
		return g.mirror.AddObject(head)
	})
	return head, cmp.Or(err, conflictErr)
}

// ListRecentCommits lists up to limit ancestors of commit that are not merges, newest first.
func (g *Git) ListRecentCommits(ctx context.Context, commit string, limit int) ([]convention.Commit, error) {
	return runLocal(ctx, g, "ListRecentCommits", []string{commit}, func() (commits []convention.Commit) {
		for _, c := range slices.Backward(slices.DeleteFunc(g.objects.ListCommits(commit), Commit.IsMerge)) {
			commits = append(commits, convention.Commit{Author: c.Author, Subject: c.Subject()})
		}
		return commits[:min(len(commits), limit)]
	})
}

// ReadIdentity returns the identity of Drover.
func (g *Git) ReadIdentity(context.Context) (git.Identity, error) {
	return git.Identity{AuthorName: string(Drover), AuthorEmail: string(Drover) + "@example.com"}, nil
}

// RewordCommits applies reword to the generated commits that are reachable from head and not from excluded.
func (g *Git) RewordCommits(_ context.Context, head string, excluded []string, reword func(string) (string, error)) (_ string, err error) {
	rewritten := map[string]string{}
	for _, original := range g.objects.ListCommits(head, excluded...) {
		c, parents := original, slices.Clone(original.Parents)
		for i, parent := range parents {
			parents[i] = cmp.Or(rewritten[parent], parent)
		}
		if c.IsGenerated() {
			c.Message, err = reword(c.Message)
		}
		switch {
		case err != nil:
			return "", err
		case c.Message == original.Message && slices.Equal(parents, c.Parents):
		case !c.IsGenerated():
			return "", git.ErrUserCommit
		default:
			rewritten[c.ID] = g.objects.rewriteCommit(c, c.Tree, parents...)
		}
	}
	return g.mirror.AddObject(cmp.Or(rewritten[head], head)), nil
}
