package workspace

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/sandbox"
)

// manifest lists what a fresh clone holds: a tree's files and those of its submodules.
type manifest struct {
	entries       []git.Entry // with paths from the workspace's root
	files, dirs   map[string]bool
	hasAttributes bool
}

func (w *Workspace) loadManifest(ctx context.Context, tree string) (*manifest, error) {
	m := &manifest{files: map[string]bool{}, dirs: map[string]bool{".": true}}
	for _, repository := range append([]submodule{{Commit: tree}}, w.state.Submodules...) {
		if repository.Commit == "" {
			continue
		}
		entries, err := w.pools.Mirror.ListFiles(ctx, repository.Commit)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if repository.Path != "" {
				entry.Path = repository.Path + "/" + entry.Path
			}
			m.add(entry)
		}
	}
	return m, nil
}

func (m *manifest) add(entry git.Entry) {
	m.entries = append(m.entries, entry)
	m.hasAttributes = m.hasAttributes || git.IsAttributesFile(entry.Path)
	dir := entry.Path
	if !entry.IsSubmodule() {
		m.files[entry.Path], dir = true, path.Dir(entry.Path)
	}
	for ; !m.dirs[dir]; dir = path.Dir(dir) {
		m.dirs[dir] = true
	}
}

// digest identifies the paths, modes and content of the entries that include accepts.
func (m *manifest) digest(include func(path string) bool) string {
	hash := sha256.New()
	for _, entry := range m.entries {
		if include(entry.Path) {
			fmt.Fprintf(hash, "%s %s\x00", entry.Version(), entry.Path)
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// walk calls visit for each entry under root, parents first, and enters only tracked directories.
// An entry is tracked if the manifest has one of its type at that path.
func (m *manifest) walk(root, dir string, visit func(name string, entry fs.DirEntry, tracked bool) error) error {
	entries, err := os.ReadDir(filepath.Join(root, dir))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		trackedDir := entry.IsDir() && m.dirs[name]
		if err := visit(name, entry, trackedDir || isFileOrSymlink(entry.Type()) && m.files[name]); err != nil {
			return err
		}
		if trackedDir {
			if err := m.walk(root, name, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

func isFileOrSymlink(mode fs.FileMode) bool { return mode.IsRegular() || mode.Type() == fs.ModeSymlink }

// listUntracked lists the topmost untracked entries under root, apart from its .git.
func (m *manifest) listUntracked(root string) (names []string, err error) {
	err = m.walk(root, ".", func(name string, _ fs.DirEntry, tracked bool) error {
		if !tracked && name != ".git" {
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

// umask can only be read by setting it, which is safe before any goroutine has started.
var umask = func() fs.FileMode {
	mask := syscall.Umask(0)
	syscall.Umask(mask)
	return fs.FileMode(mask) //nolint:gosec // a umask has nine bits
}()

// clean removes everything under root that a fresh clone would not have, and resets the directories' modes.
// It also removes the tracked files whose mode or link count was changed: git would not notice, and checks them out again.
func (m *manifest) clean(root string) error {
	if err := resetDirectory(root); err != nil {
		return err
	}
	return m.walk(root, ".", func(name string, entry fs.DirEntry, tracked bool) error {
		full := filepath.Join(root, name)
		switch {
		case tracked && entry.IsDir():
			return resetDirectory(full)
		case tracked && (!entry.Type().IsRegular() || hasCheckoutMetadata(entry)):
			return nil
		}
		return sandbox.RemoveAll(full)
	})
}

func hasCheckoutMetadata(entry fs.DirEntry) bool {
	info, err := entry.Info()
	if err != nil {
		return false
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Nlink == 1 && (info.Mode() == 0o666&^umask || info.Mode() == 0o777&^umask)
}

func resetDirectory(dir string) error {
	err := os.Chmod(dir, 0o777&^umask)
	_ = unix.Removexattr(dir, opaqueAttribute) // most directories do not have it
	return err
}
