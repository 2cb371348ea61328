package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// Globs, from the directory of the tool caches, for the caches whose keys do not cover all their inputs.
const (
	// uv keys its builds of local packages by path and by the timestamp of pyproject.toml.
	uvLocalBuilds = "{,xdg/}uv/*/{path,editable}"
	// Go keys a test's result by the files that the test opened, and misses those that its subprocesses read.
	goBuildCaches = "{,xdg/}go-build"
	// Maven keys what `mvn install` has built by its version alone, and marks its directory with this file.
	mavenLocalMetadata = "maven/repository/**/maven-metadata-local.xml"
)

// hasMavenInstalls reports whether the tool caches in dir hold artifacts of `mvn install`.
func hasMavenInstalls(dir string) bool {
	matches, _ := doublestar.Glob(os.DirFS(dir), mavenLocalMetadata, doublestar.WithNoFollow()) // the pattern is valid
	return len(matches) > 0
}

// invalidateCommitEntries invalidates the entries of the tool caches in dir that a tool would reuse for a different commit.
func invalidateCommitEntries(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	installs, err := doublestar.Glob(root.FS(), mavenLocalMetadata, doublestar.WithNoFollow())
	for _, metadata := range installs {
		err = errors.Join(err, root.RemoveAll(path.Dir(metadata)))
	}
	return errors.Join(err,
		doublestar.GlobWalk(root.FS(), uvLocalBuilds, func(name string, _ fs.DirEntry) error { return root.RemoveAll(name) }),
		doublestar.GlobWalk(root.FS(), goBuildCaches, func(name string, _ fs.DirEntry) error {
			// This is all that `go clean -testcache` does. The old file may be a hard link into another layer.
			expiry := path.Join(name, "testexpire.txt")
			return errors.Join(root.RemoveAll(expiry), root.WriteFile(expiry, fmt.Appendln(nil, time.Now().UnixNano()), 0o600))
		}),
	)
}
