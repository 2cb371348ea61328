package instructions

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/git"
)

const (
	// copyDir is the directory in a call's home for the trusted versions of files that differ in the workspace.
	copyDir = "instructions"
	// maxIndexBytes is the size above which the index is written to a file, in place of the prompt.
	maxIndexBytes = 128 << 10
)

// CallDirs holds the directories of one agent call.
type CallDirs struct{ Workspace, Home string }

// PrepareCall gives call the deny rules, and the documents that call.Prompt does not quote yet. It quotes
// those for call.ChangedFiles, and lists the others.
func (s Set) PrepareCall(ctx context.Context, repository git.TreeReader, dirs CallDirs, call *agent.Call) error {
	call.DenyRules = s.DenyRules
	remaining := Set{Documents: slices.Clone(s.Documents)}
	removeQuoted := func() {
		remaining.Documents = slices.DeleteFunc(remaining.Documents, func(d Document) bool {
			return d.Mode == Always || d.Mode == ByPath && strings.Contains(call.Prompt, d.FormatQuotation())
		})
	}
	removeQuoted()
	if text := quoteDocuments(remaining.FindMatching(call.ChangedFiles)); text != "" {
		call.Prompt += "\n# The project's instructions for the changed files, which you must follow\n\n" + text
		removeQuoted()
	}
	if len(remaining.Documents) == 0 {
		return nil
	}
	for _, d := range remaining.Filter(ByPath) {
		if d.Body != "" {
			call.PathRules = append(call.PathRules, agent.PathRule{Globs: d.Globs, Text: d.FormatQuotation()})
		}
	}
	paths, err := dirs.locateDocuments(ctx, repository, remaining.Documents)
	if err != nil {
		return fmt.Errorf("copy the repository's instruction files to %s: %w", dirs.Home, err)
	}
	index := formatIndex(remaining.Documents, paths)
	if len(index) > maxIndexBytes {
		file := filepath.Join(dirs.Home, "instructions-index.md")
		err, index = os.WriteFile(file, []byte(index), 0o600), "\nRead `"+file+"` first. It lists the project's other rules and skills.\n"
	}
	call.Prompt += "\n# More of the project's instructions\n" + index
	return err
}

// locateDocuments maps the Path of each document to a file with its trusted content: the workspace's file, where links
// and scripts work as their authors intended, or else a copy.
func (dirs CallDirs) locateDocuments(ctx context.Context, repository git.TreeReader, documents []Document) (map[string]string, error) {
	var files []git.Entry
	for _, d := range documents {
		files = append(files, d.files...)
	}
	modified, err := findModifiedFiles(ctx, repository, dirs.Workspace, files)
	if err != nil {
		return nil, err
	}
	paths := map[string]string{}
	var copies []git.Entry
	for _, d := range documents {
		if paths[d.Path] = d.Path; slices.ContainsFunc(d.files, func(f git.Entry) bool { return modified[f.Path] }) {
			paths[d.Path], copies = filepath.Join(dirs.Home, copyDir, d.Path), append(copies, d.files...)
		}
	}
	return paths, readFiles(ctx, repository, dirs.Home, copies, func(home *os.Root, file git.Entry, content io.Reader) error {
		name, mode := path.Join(copyDir, file.Path), fs.FileMode(0o600)
		if file.Mode == "100755" {
			mode = 0o700
		}
		if err := home.MkdirAll(path.Dir(name), 0o700); err != nil {
			return err
		}
		output, err := home.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
		if err != nil {
			return err
		}
		_, err = io.Copy(output, content)
		return errors.Join(err, output.Close())
	})
}

// findModifiedFiles returns the paths of the files whose content in directory differs from their blob.
func findModifiedFiles(ctx context.Context, repository git.TreeReader, directory string, files []git.Entry) (map[string]bool, error) {
	modified := map[string]bool{}
	return modified, readFiles(ctx, repository, directory, files, func(root *os.Root, file git.Entry, content io.Reader) error {
		modified[file.Path] = !hasContent(root, file.Path, content)
		return nil
	})
}

// readFiles opens directory, and calls read with the blob of each of files.
func readFiles(ctx context.Context, repository git.TreeReader, directory string, files []git.Entry, read func(*os.Root, git.Entry, io.Reader) error) error {
	root, err := os.OpenRoot(directory)
	if err != nil {
		return err
	}
	defer root.Close()
	ids := make([]string, len(files))
	for i, file := range files {
		ids[i] = file.ID
	}
	return repository.ReadBlobs(ctx, ids, func(i int, content io.Reader) error { return read(root, files[i], content) })
}

// hasContent reports whether name is a regular file with the bytes of expected.
func hasContent(root *os.Root, name string, expected io.Reader) bool {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // opening a FIFO would block
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	expectedHash, actualHash := sha256.New(), sha256.New()
	size, err := io.Copy(expectedHash, expected)
	if err != nil || size != info.Size() {
		return false
	}
	_, err = io.Copy(actualHash, file)
	return err == nil && bytes.Equal(expectedHash.Sum(nil), actualHash.Sum(nil))
}
