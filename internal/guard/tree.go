package guard

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// MaxTextBytes is the maximum number of bytes that the guards read from a file.
const MaxTextBytes = 4 << 20

// Tree is the files of one commit.
type Tree struct {
	// Versions maps each path to its git mode and object ID, separated by a space.
	Versions map[string]string
	// ReadTexts returns up to MaxTextBytes of each of the versions.
	ReadTexts func(versions []string) []string
}

// Diff is a job's changes, with the trees before and after them.
type Diff struct {
	Files      []File
	Base, Head Tree
}

// ApplyFiles returns the tree that results from applying files to t.
func (t Tree) ApplyFiles(files []File) Tree {
	versions := make(map[string]string, len(t.Versions))
	maps.Copy(versions, t.Versions)
	for _, f := range files {
		delete(versions, f.OldPath)
	}
	for _, f := range files {
		if f.Path != "" {
			versions[f.Path] = f.ID
		}
	}
	return Tree{versions, t.ReadTexts}
}

func isSymlink(version string) bool   { return strings.HasPrefix(version, "120000 ") }
func isSubmodule(version string) bool { return strings.HasPrefix(version, "160000 ") }

func (t Tree) hasFile(file string) bool {
	return t.Versions[file] != "" && !isSubmodule(t.Versions[file])
}

// readFiles returns the text of each existing file in files. The text of a symlink is its target.
func (t Tree) readFiles(files ...string) []string {
	var versions []string
	for _, file := range files {
		if t.hasFile(file) {
			versions = append(versions, t.Versions[file])
		}
	}
	return t.ReadTexts(versions)
}

func (t Tree) readFile(file string) string { return strings.Join(t.readFiles(file), "") }

// findFiles returns the sorted paths that satisfy matches.
func (t Tree) findFiles(matches func(file string) bool) []string {
	var files []string
	for file := range t.Versions {
		if matches(file) {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	return files
}

// resolveSymlinks returns the path that file refers to, and the symlinks on the way to it.
// The path is empty if it is outside the repository or the symlinks form a loop.
func (t Tree) resolveSymlinks(file string) (resolved string, symlinks []string) {
	const maxSymlinks = 40
	resolved = "."
	for remaining := strings.Split(file, "/"); len(remaining) > 0; {
		next := path.Join(resolved, remaining[0])
		remaining = remaining[1:]
		switch {
		case next == ".." || len(symlinks) > maxSymlinks:
			return "", symlinks
		case isSymlink(t.Versions[next]):
			symlinks = append(symlinks, next)
			target := t.readFile(next)
			if path.IsAbs(target) {
				return "", symlinks
			}
			remaining = append(strings.Split(target, "/"), remaining...)
		default:
			resolved = next
		}
	}
	return resolved, symlinks
}

// MayUseFilter reports whether a .gitattributes file in the tree names a filter other than Git LFS.
func (t Tree) MayUseFilter() bool {
	files := t.findFiles(func(file string) bool { return path.Base(file) == ".gitattributes" })
	return slices.ContainsFunc(t.readFiles(files...), func(text string) bool {
		return len(text) >= MaxTextBytes || slices.ContainsFunc(strings.Fields(text), func(field string) bool {
			return strings.Contains(field, "filter=") && field != "filter=lfs"
		})
	})
}
