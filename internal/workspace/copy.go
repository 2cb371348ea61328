package workspace

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// copyFiles copies the ignored files that workspace.copy lists into the workspace. They are removed before a
// snapshot, so they are never committed, even if an agent changes the ignore rules.
func (w *Workspace) copyFiles() error {
	w.state.CopiedFiles = nil
	names, err := w.pools.ListCopySources()
	if err != nil || len(names) == 0 {
		return err
	}
	root, err := os.OpenRoot(w.Dir())
	if err != nil {
		return err
	}
	defer root.Close()
	digest := sha256.New()
	for _, name := range names {
		if w.manifest.files[name] {
			continue // the branch has its own version
		}
		w.state.CopiedFiles = append(w.state.CopiedFiles, name)
		if err := copyFile(root, w.pools.Checkout, name, digest); err != nil {
			return fmt.Errorf("workspace.copy: %w", err)
		}
	}
	w.copiedDigest = fmt.Sprintf("%x", digest.Sum(nil))
	return nil
}

// isMovedCopy reports whether the new file name has the base name and content of a copied file, which happens if the
// copied file's directory was moved or duplicated.
func (w *Workspace) isMovedCopy(name string) bool {
	return slices.ContainsFunc(w.state.CopiedFiles, func(copied string) bool {
		return filepath.Base(copied) == filepath.Base(name) && hasSameContent(filepath.Join(w.pools.Checkout, copied), filepath.Join(w.Dir(), name))
	})
}

// hasSameContent reports whether two files are identical. It returns false for empty files, which contain no secret,
// and does not follow a symlink at candidate.
func hasSameContent(original, candidate string) bool {
	expected, _ := os.ReadFile(original)
	if info, err := os.Lstat(candidate); err != nil || len(expected) == 0 || !info.Mode().IsRegular() || info.Size() != int64(len(expected)) {
		return false
	}
	actual, _ := os.ReadFile(candidate)
	return bytes.Equal(actual, expected)
}

// ListCopySources lists the files in the checkout that workspace.copy matches by name, directory or glob.
func (p *Pools) ListCopySources() ([]string, error) {
	var names []string
	for _, pattern := range p.CopyPatterns {
		pattern = filepath.Clean(pattern)
		if info, err := os.Stat(filepath.Join(p.Checkout, pattern)); err == nil && info.IsDir() {
			pattern += "/**"
		}
		found, err := doublestar.Glob(os.DirFS(p.Checkout), pattern, doublestar.WithFilesOnly())
		if err != nil || len(found) == 0 {
			return nil, fmt.Errorf("workspace.copy names %q, which is not in %s: create the file, or remove the entry from workspace.copy", pattern, p.Checkout)
		}
		names = append(names, found...)
	}
	return names, nil
}

func copyFile(to *os.Root, checkout, name string, digest io.Writer) error {
	from := filepath.Join(checkout, name)
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	fmt.Fprintf(digest, "%q %o %q\n", name, info.Mode(), content)
	// A symlink in the path would redirect the content to a path that is committed.
	for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
		if info, err := to.Lstat(dir); err == nil && !info.IsDir() {
			return fmt.Errorf("cannot copy %s: on this branch %s is not a directory", name, dir)
		}
	}
	if err := errors.Join(to.MkdirAll(filepath.Dir(name), 0o755), to.RemoveAll(name)); err != nil {
		return err
	}
	return to.WriteFile(name, content, info.Mode()&fs.ModePerm)
}
