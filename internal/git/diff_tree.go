package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Delta is one file that differs between two trees. The side on which it does not exist is zero.
type Delta struct{ Old, New Entry }

// Version identifies an entry's content and mode. It is empty for the zero Entry.
func (e Entry) Version() string { return strings.TrimSpace(e.Mode + " " + e.ID) }

// ListDeltas lists the files that differ between two commits or trees. A renamed file is one Delta.
func (m *Mirror) ListDeltas(ctx context.Context, from, to string) ([]Delta, error) {
	out, err := m.runCached(ctx, []string{from, to}, "diff-tree", "-r", "-M", "-z", "--raw", from, to)
	var deltas []Delta
	for rest := splitNUL(out); len(rest) > 1; rest = rest[2:] {
		f := strings.Fields(strings.TrimPrefix(rest[0], ":")) // mode, mode, id, id, status
		d := Delta{Entry{f[0], f[2], rest[1]}, Entry{f[1], f[3], rest[1]}}
		switch f[4][0] {
		case 'A':
			d.Old = Entry{}
		case 'D':
			d.New = Entry{}
		case 'R':
			rest = rest[1:]
			d.New.Path = rest[1]
		}
		deltas = append(deltas, d)
	}
	return deltas, err
}

// WriteTreeWithFile writes the tree of commit with content added at path, and returns the tree and the new entry.
func (m *Mirror) WriteTreeWithFile(ctx context.Context, commit, path, content string) (string, Entry, error) {
	id, err := m.WriteBlob(ctx, content)
	if err != nil {
		return "", Entry{}, err
	}
	file := Entry{"100644", id, path}
	tree, err := m.EditTree(ctx, commit, []Entry{file})
	return tree, file, err
}

// WriteBlob stores content unfiltered and returns the blob ID.
func (m *Mirror) WriteBlob(ctx context.Context, content string) (string, error) {
	return m.git.runWithInput(ctx, content, "hash-object", "-w", "--stdin")
}

// EditTree returns tree with entries added or replaced. An entry with mode "0" is removed.
func (m *Mirror) EditTree(ctx context.Context, tree string, entries []Entry) (string, error) {
	dir, err := os.MkdirTemp("", "drover-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	g := m.git.withEnv("GIT_INDEX_FILE=" + filepath.Join(dir, "index"))
	if _, err := g.run(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	if err := g.updateIndex(ctx, entries); err != nil {
		return "", err
	}
	return g.run(ctx, "write-tree")
}

func (g runner) updateIndex(ctx context.Context, entries []Entry) error {
	if len(entries) == 0 {
		return nil
	}
	var edits strings.Builder
	for _, e := range entries {
		fmt.Fprintf(&edits, "%s %s\t%s\x00", e.Mode, e.ID, e.Path)
	}
	_, err := g.runWithInput(ctx, edits.String(), "update-index", "-z", "--index-info")
	return err
}

// CountChangedLines counts the lines added to and removed from the files between two commits.
func (m *Mirror) CountChangedLines(ctx context.Context, from, to string, files []string) (int, error) {
	out, err := m.runCached(ctx, []string{from, to}, append([]string{"diff-tree", "-r", "--numstat", from, to, "--"}, files...)...)
	total := 0
	for line := range strings.Lines(out) {
		var added, removed int
		_, _ = fmt.Sscan(line, &added, &removed) // a binary file has "-" in both columns and counts as 0
		total += added + removed
	}
	return total, err
}
