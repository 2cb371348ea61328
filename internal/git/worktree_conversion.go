package git

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxPathArguments is how many paths one git command gets as arguments.
const maxPathArguments = 200

// separateReconverted moves the files that equal a new checkout from c.Modified to c.reconverted.
// Examples are a file stored with CRLF under a text attribute, and one stored whole under the LFS filter.
func (w *Worktree) separateReconverted(ctx context.Context, c WorktreeStatus) (WorktreeStatus, error) {
	if len(c.Modified) == 0 {
		return c, nil
	}
	pristine := w.index + ".checkout"
	defer os.RemoveAll(pristine)
	if err := os.MkdirAll(pristine, 0o700); err != nil {
		return c, err
	}
	// In an empty work tree git takes the attributes from the index, and not from files that a program may have edited.
	checkout := w.git.withCredentials(w.mirror.credentials).withEnv("GIT_WORK_TREE=" + pristine)
	checkout.dir = pristine
	if _, err := checkout.runWithInput(ctx, joinNUL(c.Modified), "checkout-index", "--force", "-z", "--stdin"); err != nil {
		return c, err
	}
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return c, err
	}
	defer root.Close()
	c.Modified = slices.DeleteFunc(c.Modified, func(path string) bool {
		same := isSameFile(root, path, filepath.Join(pristine, path))
		if same {
			c.reconverted = append(c.reconverted, path)
		}
		return same
	})
	return c, nil
}

// isSameFile reports whether path in root is a regular file with the content and executable bit of reference.
func isSameFile(root *os.Root, path, reference string) bool {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if info, err := root.Lstat(dir); err != nil || !info.IsDir() { // behind a symlink, git counts the file as removed
			return false
		}
	}
	actual, actualErr := root.Lstat(path)
	expected, expectedErr := os.Lstat(reference)
	if actualErr != nil || expectedErr != nil || !actual.Mode().IsRegular() || !expected.Mode().IsRegular() ||
		actual.Size() != expected.Size() || actual.Mode()&0o100 != expected.Mode()&0o100 {
		return false
	}
	actualContent, actualErr := root.ReadFile(path)
	expectedContent, expectedErr := os.ReadFile(reference)
	return actualErr == nil && expectedErr == nil && bytes.Equal(actualContent, expectedContent)
}

// lineEndings is one row of `git ls-files --eol --stage`.
type lineEndings struct {
	Entry
	inIndex, inWorktree string // such as "lf", "crlf" or "mixed"
	attribute           string // such as "text=auto" or "text eol=crlf"
}

func hasCRLF(ending string) bool { return ending == "crlf" || ending == "mixed" }

func (w *Worktree) listLineEndings(ctx context.Context, paths []string) (rows []lineEndings, err error) {
	for chunk := range slices.Chunk(paths, maxPathArguments) {
		out, err := w.git.withEnv("GIT_LITERAL_PATHSPECS=1").run(ctx, append([]string{"ls-files", "-z", "--stage", "--eol", "--"}, chunk...)...)
		if err != nil {
			return nil, err
		}
		for _, line := range splitNUL(out) {
			columns := strings.SplitN(line, "\t", 3) // "mode id stage", "i/lf w/crlf attr/text eol=crlf", path
			stage, endings := strings.Fields(columns[0]), strings.Fields(columns[1])
			rows = append(rows, lineEndings{
				Entry:   Entry{Mode: stage[0], ID: stage[1], Path: columns[2]},
				inIndex: strings.TrimPrefix(endings[0], "i/"), inWorktree: strings.TrimPrefix(endings[1], "w/"),
				attribute: strings.TrimPrefix(strings.Join(endings[2:], " "), "attr/"),
			})
		}
	}
	return rows, nil
}

// restoreLineEndings undoes git's conversion of CRLF to LF in staging for the paths that were previously stored with
// CRLF, under any name, and for paths with a bare text=auto attribute, which accepts either ending. Other paths stay
// converted: their attribute requires it, and every clone would otherwise report them as modified.
func (w *Worktree) restoreLineEndings(ctx context.Context, staging *Worktree, paths []string) error {
	rows, err := staging.listLineEndings(ctx, paths)
	rows = slices.DeleteFunc(rows, func(row lineEndings) bool {
		return row.inIndex != "lf" || !hasCRLF(row.inWorktree) || row.attribute == "" || row.attribute == "-text"
	})
	if err != nil || len(rows) == 0 {
		return err
	}
	storedBlobs, err := w.run(ctx, "ls-files", "--format=%(objectname)")
	if err != nil {
		return err
	}
	var verbatim []Entry
	for chunk := range slices.Chunk(rows, maxPathArguments) {
		converted := make([]string, len(chunk))
		for i, row := range chunk {
			converted[i] = row.Path
		}
		before, err := w.listLineEndings(ctx, converted)
		if err != nil {
			return err
		}
		ids, err := w.run(ctx, append([]string{"hash-object", "-w", "--no-filters", "--"}, converted...)...)
		if err != nil {
			return err
		}
		for i, id := range strings.Fields(ids) {
			row := chunk[i]
			wasCRLF := slices.ContainsFunc(before, func(old lineEndings) bool { return old.Path == row.Path && hasCRLF(old.inIndex) })
			if wasCRLF || row.attribute == "text=auto" || strings.Contains(storedBlobs, id) {
				verbatim = append(verbatim, Entry{Mode: row.Mode, ID: id, Path: row.Path})
			}
		}
	}
	return staging.git.updateIndex(ctx, verbatim)
}
