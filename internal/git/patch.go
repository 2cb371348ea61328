package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"
)

// FileStat is one changed file and its line counts. OldPath is set only for a rename.
type FileStat struct {
	Path, OldPath  string
	Added, Removed int
	IsBinary       bool
}

// ListFileStats lists the files that differ between two commits or trees, in the order of ScanPatch.
func (m *Mirror) ListFileStats(ctx context.Context, from, to string) ([]FileStat, error) {
	output, err := m.runCached(ctx, []string{from, to}, "diff-tree", "-r", "-M", "-z", "--numstat", from, to)
	if err != nil {
		return nil, err
	}
	var stats []FileStat
	for rest := splitNUL(output); len(rest) > 0; rest = rest[1:] {
		columns := strings.SplitN(rest[0], "\t", 3)
		stat := FileStat{Path: columns[2], IsBinary: columns[0] == "-"}
		stat.Added, _ = strconv.Atoi(columns[0]) // 0 for a binary file
		stat.Removed, _ = strconv.Atoi(columns[1])
		if stat.Path == "" { // a rename: the two paths are the next fields
			stat.OldPath, stat.Path, rest = rest[1], rest[2], rest[2:]
		}
		stats = append(stats, stat)
	}
	return stats, nil
}

// maxFragmentBytes is the length at which ScanPatch splits a line.
const maxFragmentBytes = 1024

// ScanPatch streams the patch between two commits or trees in constant memory. It calls visit with each line
// except the "diff --git" headers, and with the file's index in ListFileStats. A line longer than
// maxFragmentBytes arrives in several fragments, of which only the last ends in a line feed.
func (m *Mirror) ScanPatch(ctx context.Context, from, to string, visit func(fileIndex int, fragment string)) error {
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() {
		writer.CloseWithError(m.git.runStreaming(ctx, nil, writer, "diff-tree", "-r", "-M", "--patch", from, to))
	}()
	return scanFragments(reader, visit)
}

// ScanTextPatch is ScanPatch for two texts, which git compares as text even if they contain NUL bytes.
func (m *Mirror) ScanTextPatch(ctx context.Context, oldText, newText string, visit func(fragment string)) error {
	directory, err := os.MkdirTemp("", "drover-diff-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(directory)
	oldPath, newPath := filepath.Join(directory, "old"), filepath.Join(directory, "new")
	if err := errors.Join(os.WriteFile(oldPath, []byte(oldText), 0o600), os.WriteFile(newPath, []byte(newText), 0o600)); err != nil {
		return err
	}
	var patch bytes.Buffer
	err = m.git.runStreaming(ctx, nil, &patch, "diff", "--no-index", "--text", "--no-ext-diff", "--no-textconv", "--no-color", "--", oldPath, newPath)
	if err != nil && (!hasExitCode(err, 1) || patch.Len() == 0) { // status 1 with a patch means that the texts differ
		return err
	}
	return scanFragments(&patch, func(_ int, fragment string) { visit(fragment) })
}

func scanFragments(reader io.Reader, visit func(fileIndex int, fragment string)) error {
	patch := bufio.NewReader(reader)
	fileIndex, isLineStart, lastHeader := -1, true, ""
	for {
		data, err := patch.Peek(maxFragmentBytes + 1)
		if len(data) == 0 && errors.Is(err, io.EOF) {
			return nil
		} else if len(data) == 0 {
			return err
		}
		if isLineStart && bytes.HasPrefix(data, []byte("diff --git ")) {
			// A file that changes its type has two sections with the same header.
			if header, _ := patch.ReadString('\n'); header != lastHeader {
				fileIndex, lastHeader = fileIndex+1, header
			}
			continue
		}
		length := findFragmentEnd(data)
		isLineStart = data[length-1] == '\n'
		visit(fileIndex, string(data[:length]))
		_, _ = patch.Discard(length) // the bytes are buffered
	}
}

// findFragmentEnd returns the length of the first line of data, or of its first maxFragmentBytes up to a rune boundary.
func findFragmentEnd(data []byte) int {
	if index := bytes.IndexByte(data, '\n'); index >= 0 {
		return index + 1
	}
	length := min(len(data), maxFragmentBytes)
	for length < len(data) && length > maxFragmentBytes-utf8.UTFMax && !utf8.RuneStart(data[length]) {
		length--
	}
	return length
}
