package fake

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/internal/git"
)

const recordPrefix = "drover record [skip ci]\n\n"

// ErrMissingObject is the error of an operation on a commit or tree that the mirror does not have.
var ErrMissingObject = errors.New("the mirror does not have the object")

// Git is one process's client of a Mirror and its Remote. Its methods behave like those of git.Mirror, without
// attributes, LFS or submodules.
type Git struct {
	mirror    *Mirror
	objects   *Objects
	intercept Interceptor
}

// NewClient returns a client that sends its requests through intercept, which may be nil.
func (m *Mirror) NewClient(intercept Interceptor) *Git {
	return &Git{mirror: m, objects: m.remote.Objects, intercept: intercept}
}

func (g *Git) requireObjects(method string, ids ...string) error {
	for _, id := range ids {
		if !g.mirror.HasObject(id) {
			return fmt.Errorf("%s: %w %q", method, ErrMissingObject, id)
		}
	}
	return nil
}

// runLocal returns the result of operation, a local request that needs the objects required.
func runLocal[T any](ctx context.Context, g *Git, method string, required []string, operation func() T) (result T, err error) {
	err = g.intercept.send(ctx, Request{Target: TargetMirror, Method: method}, func() error {
		err := g.requireObjects(method, required...)
		if err == nil {
			result = operation()
		}
		return err
	})
	return result, err
}

// Fetch implements claim.Remote.
func (g *Git) Fetch(ctx context.Context) (map[string]git.Ref, error) {
	refs := map[string]git.Ref{}
	if err := g.intercept.send(ctx, Request{Target: TargetRemote, Method: "Fetch"}, func() error {
		for name, id := range g.mirror.remote.ReadRefs() {
			refs[name] = git.Ref{ID: g.mirror.AddObject(id), RecordText: g.objects.GetCommit(id).GetRecordText()}
		}
		return nil
	}); err != nil {
		return nil, err
	}
	return refs, nil
}

// Push implements claim.Remote.
func (g *Git) Push(ctx context.Context, updates []git.RefUpdate) error {
	return g.intercept.send(ctx, Request{Target: TargetRemote, Method: "Push", IsWrite: true, Updates: slices.Clone(updates)}, func() error {
		for _, u := range updates {
			if err := g.requireObjects("Push", u.New); u.New != "" && err != nil {
				return err
			}
		}
		return g.mirror.remote.applyUpdates(updates)
	})
}

// WriteRecordCommit implements claim.Remote.
func (g *Git) WriteRecordCommit(_ context.Context, text string, parents []string) (string, error) {
	if err := g.requireObjects("WriteRecordCommit", parents...); err != nil {
		return "", err
	}
	return g.writeCommit(g.objects.editTree(""), parents, recordPrefix+text), nil
}

func (g *Git) writeCommit(treeID string, parents []string, message string) string {
	return g.mirror.AddObject(g.objects.WriteCommit(Commit{Tree: treeID, Parents: parents, Message: message, Author: string(Drover)}))
}

// ResolveDefaultBranch returns the remote's default branch.
func (g *Git) ResolveDefaultBranch(ctx context.Context) (branch string, err error) {
	err = g.intercept.send(ctx, Request{Target: TargetRemote, Method: "ResolveDefaultBranch"}, func() error {
		branch = g.mirror.remote.GetDefaultBranch()
		return nil
	})
	return branch, err
}

// CloneRefs returns nil, because fake agents and checks have no repository.
func (g *Git) CloneRefs(string) git.CloneRefs { return nil }

// CreateCommit stores a commit.
func (g *Git) CreateCommit(ctx context.Context, treeID string, parents []string, message string) (string, error) {
	return runLocal(ctx, g, "CreateCommit", append([]string{treeID}, parents...), func() string { return g.writeCommit(treeID, parents, message) })
}

// ResolveTree returns the tree of commit.
func (g *Git) ResolveTree(ctx context.Context, commit string) (string, error) {
	return runLocal(ctx, g, "ResolveTree", []string{commit}, func() string { return g.objects.ResolveTree(commit) })
}

// runMerge is runLocal for an operation that returns a new object and its conflicts.
func (g *Git) runMerge(ctx context.Context, method string, required []string, merge func() (string, []string)) (id string, conflicts []string, err error) {
	conflicts, err = runLocal(ctx, g, method, required, func() []string {
		merged, conflicts := merge()
		id = g.mirror.AddObject(merged)
		return conflicts
	})
	return id, conflicts, err
}

// MergeCommits is Objects.MergeCommits.
func (g *Git) MergeCommits(ctx context.Context, ours, theirs string) (treeID string, conflicts []string, err error) {
	return g.runMerge(ctx, "MergeCommits", []string{ours, theirs}, func() (string, []string) { return g.objects.MergeCommits(ours, theirs) })
}

// ReplayChange applies the diff between the commit from and treeID to onto.
func (g *Git) ReplayChange(ctx context.Context, from, treeID, onto string) (merged string, conflicts []string, err error) {
	return g.runMerge(ctx, "ReplayChange", []string{from, treeID, onto}, func() (string, []string) {
		// The labels of conflict markers must name commits.
		ours := g.writeCommit(g.objects.ResolveTree(onto), []string{from}, "branch")
		return g.objects.MergeTrees(from, ours, g.writeCommit(treeID, []string{from}, "task"))
	})
}

// Rebase is Objects.RebaseCommits.
func (g *Git) Rebase(ctx context.Context, head, from, onto string) (newHead string, conflicts []string, err error) {
	return g.runMerge(ctx, "Rebase", []string{head, from, onto}, func() (string, []string) { return g.objects.RebaseCommits(head, from, onto) })
}

// FindMergeBase is Objects.FindMergeBase.
func (g *Git) FindMergeBase(ctx context.Context, a, b string) (string, error) {
	return runLocal(ctx, g, "FindMergeBase", []string{a, b}, func() string { return g.objects.FindMergeBase(a, b) })
}

// ListMissingObjects returns the elements of ids that are not in the mirror.
func (g *Git) ListMissingObjects(ctx context.Context, ids []string) ([]string, error) {
	return runLocal(ctx, g, "ListMissingObjects", nil, func() []string { return slices.DeleteFunc(slices.Clone(ids), g.mirror.HasObject) })
}

// ListFirstParents returns commit and its first-parent ancestors, at most limit commits in total.
func (g *Git) ListFirstParents(ctx context.Context, commit string, limit int) ([]string, error) {
	return runLocal(ctx, g, "ListFirstParents", []string{commit}, func() (ids []string) {
		for next := []string{commit}; len(next) > 0 && len(ids) < limit; next = g.objects.GetCommit(next[0]).Parents {
			ids = append(ids, next[0])
		}
		return ids
	})
}

// ReadDiff returns up to limit bytes of Objects.FormatDiff.
func (g *Git) ReadDiff(ctx context.Context, from, to string, limit int) (text string, complete bool, err error) {
	text, err = runLocal(ctx, g, "ReadDiff", []string{from, to}, func() string { return g.objects.FormatDiff(from, to) })
	return strings.ToValidUTF8(text[:min(len(text), limit)], "\uFFFD"), len(text) <= limit, err
}

// ListDeltas lists the files that differ between two trees.
func (g *Git) ListDeltas(ctx context.Context, from, to string) ([]git.Delta, error) {
	return runLocal(ctx, g, "ListDeltas", []string{from, to}, func() []git.Delta { return g.objects.listDeltas(from, to) })
}

// matchesPathspec reports whether file is one of paths or is in one of them. An empty list matches every file.
func matchesPathspec(file string, paths []string) bool {
	return len(paths) == 0 || slices.ContainsFunc(paths, func(p string) bool {
		return path.Clean(p) == "." || strings.HasPrefix(file+"/", path.Clean(p)+"/")
	})
}

// CountChangedLines counts the lines added to and removed from files between two commits.
func (g *Git) CountChangedLines(ctx context.Context, from, to string, files []string) (int, error) {
	return runLocal(ctx, g, "CountChangedLines", []string{from, to}, func() (lineCount int) {
		for _, file := range g.objects.ListChangedPaths(from, to) {
			if matchesPathspec(file, files) {
				lineCount += g.objects.countChangedLines(g.objects.readTree(from)[file], g.objects.readTree(to)[file])
			}
		}
		return lineCount
	})
}

func sortEntries(entries tree) []git.Entry {
	return slices.SortedFunc(maps.Values(entries), func(a, b git.Entry) int { return strings.Compare(a.Path, b.Path) })
}

// ListFiles lists the files of treeID under paths, or all files if paths is empty.
func (g *Git) ListFiles(ctx context.Context, treeID string, paths ...string) ([]git.Entry, error) {
	return runLocal(ctx, g, "ListFiles", []string{treeID}, func() []git.Entry {
		return slices.DeleteFunc(sortEntries(g.objects.readTree(treeID)), func(e git.Entry) bool { return !matchesPathspec(e.Path, paths) })
	})
}

// ListDirectories lists the direct entries of directories in commit.
func (g *Git) ListDirectories(ctx context.Context, commit string, directories ...string) ([]git.Entry, error) {
	return runLocal(ctx, g, "ListDirectories", []string{commit}, func() []git.Entry {
		listed := tree{}
		for _, entry := range g.objects.readTree(commit) {
			for ; entry.Path != "."; entry = (git.Entry{Mode: "040000", ID: entry.ID, Path: path.Dir(entry.Path)}) {
				if slices.ContainsFunc(directories, func(d string) bool { return path.Clean(d) == path.Dir(entry.Path) }) {
					listed[entry.Path] = entry
				}
			}
		}
		return sortEntries(listed)
	})
}

// ReadBlob returns up to limit bytes of the blob id.
func (g *Git) ReadBlob(_ context.Context, id string, limit int) (content string, complete bool, err error) {
	content = g.objects.readBlob(id)
	return content[:min(len(content), limit)], len(content) <= limit, nil
}

// ReadBlobs passes the content of each blob in ids to read, in order.
func (g *Git) ReadBlobs(_ context.Context, ids []string, read func(i int, content io.Reader) error) error {
	for i, id := range ids {
		if err := read(i, strings.NewReader(g.objects.readBlob(id))); err != nil {
			return err
		}
	}
	return nil
}

// ReadRawBlobs is ReadBlobs.
func (g *Git) ReadRawBlobs(ctx context.Context, ids []string, read func(i int, content io.Reader) error) error {
	return g.ReadBlobs(ctx, ids, read)
}

// WriteBlob stores content.
func (g *Git) WriteBlob(_ context.Context, content string) (string, error) {
	return g.objects.writeBlob(content), nil
}

// EditTree returns treeID with entries added or replaced. An entry with mode "0" is removed.
func (g *Git) EditTree(ctx context.Context, treeID string, entries []git.Entry) (string, error) {
	return runLocal(ctx, g, "EditTree", []string{treeID}, func() string { return g.mirror.AddObject(g.objects.editTree(treeID, entries...)) })
}

// WriteTreeWithFile returns the tree of commit with content at file, and the new entry.
func (g *Git) WriteTreeWithFile(ctx context.Context, commit, file, content string) (string, git.Entry, error) {
	entry := git.Entry{Mode: regularMode, ID: g.objects.writeBlob(content), Path: file}
	treeID, err := g.EditTree(ctx, commit, []git.Entry{entry})
	return treeID, entry, err
}

// FindFilters returns no filters.
func (g *Git) FindFilters(context.Context, string, []string) (map[string]string, error) {
	return map[string]string{}, nil
}
