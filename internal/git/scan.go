package git

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ReadRawBlobs is ReadBlobs without the substitution of LFS pointers.
func (m *Mirror) ReadRawBlobs(ctx context.Context, ids []string, read func(i int, content io.Reader) error) error {
	return m.readBlobs(ctx, ids, func(i int, _ []byte, blob io.Reader) error { return read(i, blob) })
}

// ListAdditions lists the paths created by the commits that are reachable from head and not from excluded. Unlike
// ListBlobChanges, it includes a file that is renamed with its content unchanged.
func (m *Mirror) ListAdditions(ctx context.Context, head string, excluded []string) ([]BlobChange, error) {
	options := []string{"log", "--format=", "--raw", "-c", "--no-renames", "--diff-filter=A", "--no-abbrev", "-z", head, "--not"}
	out, err := m.git.run(ctx, slices.Concat(options, excluded, []string{"--"})...)
	var additions []BlobChange
	for entry := range slices.Chunk(splitNUL(out), 2) {
		if header := strings.Fields(entry[0]); len(entry) == 2 { // it ends with the new object and the status
			additions = append(additions, BlobChange{Path: entry[1], New: header[len(header)-2]})
		}
	}
	return additions, err
}

// FindFilters maps each of paths to its filter attribute in commit. It omits those with no filter or with Git LFS.
func (m *Mirror) FindFilters(ctx context.Context, commit string, paths []string) (map[string]string, error) {
	return m.git.withEnv("GIT_ATTR_NOSYSTEM=1").findFilters(ctx, commit, paths)
}

func (g runner) findFilters(ctx context.Context, commit string, paths []string) (map[string]string, error) {
	directory, err := os.MkdirTemp("", "drover-attributes-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(directory)
	// check-attr reads a commit directly only from git 2.40 on.
	indexed := g.withEnv("GIT_INDEX_FILE=" + filepath.Join(directory, "index"))
	if _, err := indexed.run(ctx, "read-tree", commit); err != nil {
		return nil, err
	}
	out, err := indexed.runWithInput(ctx, strings.Join(paths, "\x00")+"\x00", "check-attr", "--cached", "--stdin", "-z", "filter")
	filters := map[string]string{}
	for entry := range slices.Chunk(strings.Split(out, "\x00"), 3) { // path, attribute, value
		if len(entry) == 3 && !slices.Contains([]string{"unspecified", "unset", "set", "", "lfs"}, entry[2]) {
			filters[entry[0]] = entry[2]
		}
	}
	return filters, err
}
