package git

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

// ReadDiff returns the diffstat and patch between two commits, up to limit bytes. complete is false if the text was
// truncated.
func (m *Mirror) ReadDiff(ctx context.Context, from, to string, limit int) (text string, complete bool, err error) {
	text, err = m.cache.getOrCompute([]string{from, to}, []string{"diff", strconv.Itoa(limit)}, func() (string, error) {
		out := limitedBuffer{limit: limit + 1}
		err := m.git.runStreaming(ctx, nil, &out, "diff-tree", "-r", "-M", "--stat=200", "--summary", "--patch", from, to)
		return string(out.data), err
	})
	return strings.ToValidUTF8(text[:min(len(text), limit)], "\uFFFD"), len(text) <= limit, err
}

// limitedBuffer stores the first limit bytes written to it and discards the rest.
type limitedBuffer struct {
	data  []byte
	limit int
}

func (c *limitedBuffer) Write(p []byte) (int, error) {
	c.data = append(c.data, p[:min(len(p), c.limit-len(c.data))]...)
	return len(p), nil
}

// Entry is a file in a tree.
type Entry struct {
	Mode, ID, Path string
}

const gitlinkMode = "160000"

// IsRegular reports whether the entry is a regular file, not a directory, symlink or submodule.
func (e Entry) IsRegular() bool { return strings.HasPrefix(e.Mode, "100") }

// IsSubmodule reports whether the entry is a link to a commit of another repository.
func (e Entry) IsSubmodule() bool { return e.Mode == gitlinkMode }

// ListFiles recursively lists the files of a commit or tree under paths, or all files if paths is empty.
func (m *Mirror) ListFiles(ctx context.Context, tree string, paths ...string) ([]Entry, error) {
	return m.listEntries(ctx, tree, append([]string{"ls-tree", "-r", "-z", tree, "--"}, paths...))
}

// ListDirectories lists the direct entries of dirs in commit. Each directory is given as "name/", or "." for the root.
func (m *Mirror) ListDirectories(ctx context.Context, commit string, dirs ...string) ([]Entry, error) {
	return m.listEntries(ctx, commit, append([]string{"ls-tree", "-z", commit, "--"}, dirs...))
}

func (m *Mirror) listEntries(ctx context.Context, tree string, args []string) ([]Entry, error) {
	out, err := m.runCached(ctx, []string{tree}, args...)
	var entries []Entry
	for _, line := range splitNUL(out) {
		metadata, path, _ := strings.Cut(line, "\t")
		if f := strings.Fields(metadata); len(f) == 3 {
			entries = append(entries, Entry{Mode: f[0], ID: f[2], Path: path})
		}
	}
	return entries, err
}

// ReadBlob returns up to limit bytes of the raw blob id, and whether the content is complete.
func (m *Mirror) ReadBlob(ctx context.Context, id string, limit int) (content string, complete bool, err error) {
	out := limitedBuffer{limit: limit + 1}
	err = m.git.runStreaming(ctx, nil, &out, "cat-file", "blob", id)
	return string(out.data[:min(len(out.data), limit)]), len(out.data) <= limit, err
}

// ReadBlobs streams the content of each blob in ids to read, in order. An LFS pointer is replaced by the content of its
// LFS object, if the mirror has it.
func (m *Mirror) ReadBlobs(ctx context.Context, ids []string, read func(i int, content io.Reader) error) error {
	return m.readBlobs(ctx, ids, func(i int, prefix []byte, blob io.Reader) error {
		if match := lfsPointerPattern().FindSubmatch(prefix); match != nil {
			if file, err := os.Open(m.LFSObjectPath(string(match[1]))); err == nil {
				defer file.Close()
				return read(i, file)
			}
		}
		return read(i, blob)
	})
}

// readBlobs streams each raw blob to read, together with a prefix that is long enough to detect an LFS pointer.
func (m *Mirror) readBlobs(ctx context.Context, ids []string, read func(i int, prefix []byte, blob io.Reader) error) error {
	if len(ids) == 0 {
		return nil
	}
	r, w := io.Pipe()
	defer r.Close()
	go func() {
		w.CloseWithError(m.git.runStreaming(ctx, newStdinReader(strings.Join(ids, "\n")+"\n"), w, "cat-file", "--batch"))
	}()
	batch := bufio.NewReader(r)
	for i, id := range ids {
		var size int
		if _, err := fmt.Fscanf(batch, id+" blob %d\n", &size); err != nil {
			return fmt.Errorf("read blob %s: %w", id, err)
		}
		blob := io.LimitReader(batch, int64(size))
		prefix, _ := batch.Peek(min(size, maxLFSPointerBytes))
		if err := read(i, prefix, blob); err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, io.MultiReader(blob, io.LimitReader(batch, 1))); err != nil {
			return err
		}
	}
	return nil
}

const maxLFSPointerBytes = 1024

var lfsPointerPattern = lazyregexp.Regexp(`\Aversion \S+\noid sha256:([0-9a-f]{64})\nsize \d+\n\z`)
