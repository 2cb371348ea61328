package detect

import (
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/drover/drover/internal/textutil"
)

// projectFS is a project's file system. An unreadable file is treated as missing.
type projectFS struct{ fs.FS }

// maxReadBytes is the maximum number of bytes that readText reads from a file.
const maxReadBytes = 1 << 20

func (t projectFS) hasAnyFile(names ...string) bool { return t.findFirstFile(names...) != "" }

// findFirstFile returns the first of names that exists, or "".
func (t projectFS) findFirstFile(names ...string) string {
	for _, name := range names {
		if _, err := fs.Stat(t, name); err == nil {
			return name
		}
	}
	return ""
}

// listFiles returns the paths of the entries of directory whose lowercase names match one of patterns, in sorted order.
func (t projectFS) listFiles(directory string, patterns ...string) (paths []string) {
	entries, _ := fs.ReadDir(t, directory)
	for _, entry := range entries {
		if matchesAnyGlob(strings.ToLower(entry.Name()), patterns...) {
			paths = append(paths, path.Join(directory, entry.Name()))
		}
	}
	return paths
}

func matchesAnyGlob(name string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // an invalid pattern matches nothing
		return matched
	})
}

// openSubdirectory returns the file system below directory, which must be a valid path.
func (t projectFS) openSubdirectory(directory string) projectFS {
	sub, err := fs.Sub(t.FS, directory)
	if err != nil {
		return t
	}
	return projectFS{sub}
}

// readText returns the concatenated text of the files, with LF line endings and no byte order mark.
func (t projectFS) readText(names ...string) string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = t.readLimited(name, maxReadBytes)
	}
	return strings.Join(texts, "\n")
}

// readLimited returns up to limit bytes of a file.
func (t projectFS) readLimited(name string, limit int64) string {
	if info, err := fs.Stat(t, name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := t.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, limit))
	return textutil.Decode(content)
}

// findGlobMatches returns the paths that match a doublestar pattern.
func (t projectFS) findGlobMatches(pattern string) []string {
	paths, _ := doublestar.Glob(t.FS, pattern, doublestar.WithNoFollow()) // an invalid pattern matches nothing
	return paths
}

func (t projectFS) isDirectory(name string) bool {
	info, err := fs.Stat(t, name)
	return err == nil && info.IsDir()
}
