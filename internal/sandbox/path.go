package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// symlink is a symbolic link. No directory in Path is itself a symlink.
type symlink struct{ Path, Target string }

// maxSymlinks is how many links Linux follows in one path.
const maxSymlinks = 40

// resolvePath follows the symlinks in the absolute path. Unlike filepath.EvalSymlinks, it accepts a nonexistent path
// and also returns the traversed symlinks.
func resolvePath(path string) (resolved string, links []symlink) {
	resolved = "/"
	rest := strings.Split(path, "/")
	for len(rest) > 0 {
		name := rest[0]
		rest = rest[1:]
		if name == "" {
			continue
		}
		next := filepath.Join(resolved, name)
		target, err := os.Readlink(next)
		if err != nil || len(links) == maxSymlinks {
			resolved = next
			continue
		}
		links = append(links, symlink{next, target})
		rest = append(strings.Split(target, "/"), rest...)
		if filepath.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved, links
}

func resolvePaths(paths []string) []string {
	resolved := make([]string, len(paths))
	for i, path := range paths {
		resolved[i], _ = resolvePath(path)
	}
	return resolved
}

// isWithin reports whether the clean path equals dir or is under dir.
func isWithin(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

func isWithinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return isWithin(path, dir) })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isSocket(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().Type() == fs.ModeSocket
}

// RemoveAll is like os.RemoveAll, but also removes directories that a program has made unwritable. It follows no
// symlink.
func RemoveAll(path string) error {
	err := os.RemoveAll(path)
	if !os.IsPermission(err) {
		return err
	}
	path = filepath.Clean(path)
	parent, openErr := os.OpenRoot(filepath.Dir(path))
	if openErr != nil {
		return err
	}
	defer parent.Close()
	if info, err := parent.Lstat(filepath.Base(path)); err == nil && info.IsDir() {
		makeTreeWritable(parent, filepath.Base(path))
	}
	return os.RemoveAll(path)
}

// makeTreeWritable sets mode 0700 on the directory name and its subdirectories. Errors are ignored, because the
// subsequent removal reports them.
func makeTreeWritable(parent *os.Root, name string) {
	_ = parent.Chmod(name, 0o700)
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return
	}
	defer dir.Close()
	entries, _ := fs.ReadDir(dir.FS(), ".")
	for _, entry := range entries {
		if entry.IsDir() {
			makeTreeWritable(dir, entry.Name())
		}
	}
}
