package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxExcludedFiles is the most files of one directory that an agent's git ignores one by one. Each rule slows down its every command.
const maxExcludedFiles = 200

func (w *Workspace) setupFilesPath() string { return w.path("setup-files") }

// saveSetupFiles records the untracked files, all of which setup created, for a Snapshot in this or a later process.
// It returns the paths that the agent's git should ignore for them.
func (w *Workspace) saveSetupFiles() (excluded []string, err error) {
	root := w.Dir()
	if w.layers.setup != nil {
		root = w.layers.setup.dir
	}
	var files []string
	if w.pools.Setup.Command != "" {
		outputs, err := w.manifest.listUntracked(root)
		if err != nil {
			return nil, err
		}
		for _, output := range outputs {
			inside, _ := listFiles(root, output) // Snapshot makes an unreadable directory readable, and reports its files
			if files = append(files, inside...); len(inside) > maxExcludedFiles {
				inside = []string{output}
			}
			excluded = append(excluded, inside...)
		}
	}
	return excluded, os.WriteFile(w.setupFilesPath(), []byte(strings.Join(files, "\x00")), 0o600)
}

func (w *Workspace) loadSetupFiles() map[string]bool {
	data, err := os.ReadFile(w.setupFilesPath())
	names := strings.Split(string(data), "\x00")
	if err != nil {
		for _, output := range w.state.LegacySetupOutputs {
			inside, _ := listFiles(w.Dir(), output)
			names = slices.Concat(names, inside)
		}
	}
	return toSet(names)
}

// listFiles lists the files and symlinks at or under name, with paths from root. It goes on past an unreadable directory.
func listFiles(root, name string) (files []string, err error) {
	_ = filepath.WalkDir(filepath.Join(root, name), func(path string, entry fs.DirEntry, walkErr error) error {
		if err = errors.Join(err, walkErr); walkErr == nil && isFileOrSymlink(entry.Type()) {
			files = append(files, path[len(root)+1:])
		}
		return nil
	})
	return files, err
}
