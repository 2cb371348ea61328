package instructions

import (
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/internal/git"
)

const (
	symlinkMode = "120000"
	// maxSymlinkHops ends a cycle of symbolic links.
	maxSymlinkHops = 8
	// maxTotalBytes limits the memory for all of a commit's instruction files.
	maxTotalBytes = 32 << 20
)

// tree reads the files of one commit, and resolves symbolic links within that commit.
type tree struct {
	repository git.TreeReader
	entries    []git.Entry       // sorted by path
	blobs      map[string][]byte // by ID; nil for a blob over a size limit
	totalBytes int
}

func openTree(ctx context.Context, repository git.TreeReader, commit string) (*tree, error) {
	entries, err := repository.ListFiles(ctx, commit)
	slices.SortFunc(entries, func(a, b git.Entry) int { return strings.Compare(a.Path, b.Path) })
	return &tree{repository: repository, entries: entries, blobs: map[string][]byte{}}, err
}

func (t *tree) searchPath(file string) (index int, found bool) {
	return slices.BinarySearchFunc(t.entries, file, func(e git.Entry, file string) int { return strings.Compare(e.Path, file) })
}

// listDirectory returns all entries below directory.
func (t *tree) listDirectory(directory string) []git.Entry {
	start, _ := t.searchPath(directory + "/")
	end, _ := t.searchPath(directory + "0") // "0" follows "/"
	return t.entries[start:end]
}

// loadBlobs adds the content of entries to t.blobs, with at most one git process.
func (t *tree) loadBlobs(ctx context.Context, entries []git.Entry) error {
	var ids []string
	for _, entry := range entries {
		if _, isLoaded := t.blobs[entry.ID]; !isLoaded {
			t.blobs[entry.ID], ids = nil, append(ids, entry.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return t.repository.ReadBlobs(ctx, ids, func(i int, content io.Reader) error {
		data, err := io.ReadAll(io.LimitReader(content, maxQuotedBytes+1))
		if len(data) <= maxQuotedBytes && t.totalBytes+len(data) <= maxTotalBytes {
			t.blobs[ids[i]], t.totalBytes = data, t.totalBytes+len(data)
		}
		return err
	})
}

// loadSymlinks loads the targets of all symbolic links, for resolvePath.
func (t *tree) loadSymlinks(ctx context.Context) error {
	var links []git.Entry
	for _, entry := range t.entries {
		if entry.Mode == symlinkMode {
			links = append(links, entry)
		}
	}
	return t.loadBlobs(ctx, links)
}

// resolvePath returns file without symbolic links. The result is "" if a link leaves the repository or forms a cycle.
func (t *tree) resolvePath(file string) string {
	resolved, hopCount := "", 0
	for parts := strings.Split(file, "/"); len(parts) > 0; {
		parent := resolved
		if resolved, parts = path.Join(parent, parts[0]), parts[1:]; resolved == ".." {
			return ""
		}
		if i, found := t.searchPath(resolved); found && t.entries[i].Mode == symlinkMode {
			target := string(t.blobs[t.entries[i].ID])
			if hopCount++; hopCount > maxSymlinkHops || path.IsAbs(target) {
				return ""
			}
			resolved, parts = parent, append(strings.Split(target, "/"), parts...)
		}
	}
	return resolved
}

// findFile returns the regular file that file resolves to.
func (t *tree) findFile(file string) (git.Entry, bool) {
	if i, found := t.searchPath(t.resolvePath(file)); found && t.entries[i].IsRegular() {
		return t.entries[i], true
	}
	return git.Entry{}, false
}
