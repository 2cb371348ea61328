package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// WorktreeStatus lists the differences between a directory and its index.
type WorktreeStatus struct {
	Added    []string // new files that are not ignored
	Modified []string // files in the index that were changed or removed
	// reconverted lists the files that are exactly as git checked them out, and that git
	// reports as modified because adding them would not give back the stored blob.
	reconverted []string
}

// IsClean reports whether the directory matches the index.
func (c WorktreeStatus) IsClean() bool { return len(c.Added)+len(c.Modified) == 0 }

// StatusOptions controls how a directory is compared with its index.
type StatusOptions struct {
	// Strict fails on a directory that git would skip with a warning.
	Strict bool
	// HasAttributes is set if the index contains a .gitattributes file, so that git may convert content.
	HasAttributes bool
	// TrackedOnly leaves WorktreeStatus.Added empty.
	TrackedOnly bool
}

// ReadStatus compares the directory with the index. It removes the .git of new nested repositories: otherwise git would
// record a gitlink to a commit that exists nowhere else, and omit their files.
func (w *Worktree) ReadStatus(ctx context.Context, options StatusOptions) (WorktreeStatus, error) {
	view := *w
	view.git.failOnWarning = options.Strict
	args := []string{"ls-files", "-z", "-t", "--modified"}
	if !options.TrackedOnly {
		args = append(args, "--others", "--exclude-standard")
	}
	for {
		out, err := view.run(ctx, args...)
		if err != nil {
			return WorktreeStatus{}, err
		}
		var c WorktreeStatus
		var nested []string
		for _, entry := range splitNUL(out) {
			switch path, isNew := entry[2:], entry[0] == '?'; {
			case !isNew && w.containsRepository(path), strings.HasSuffix(path, "/"): // a repository that replaces a tracked file appears only as a change to that file
				nested = append(nested, filepath.Join(path, ".git"))
			case isNew:
				c.Added = append(c.Added, path)
			default:
				c.Modified = append(c.Modified, path)
			}
		}
		if len(nested) == 0 && options.HasAttributes {
			return w.separateReconverted(ctx, c)
		} else if len(nested) == 0 {
			return c, nil
		}
		if err := w.Remove(nested...); err != nil {
			return WorktreeStatus{}, err
		}
	}
}

func (w *Worktree) containsRepository(path string) bool {
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return false
	}
	defer root.Close()
	info, err := root.Lstat(path)
	if err == nil && info.IsDir() {
		_, err = root.Lstat(filepath.Join(path, ".git"))
		return err == nil
	}
	return false
}

// WriteSnapshot stores the index with the changes c as a tree. The index itself is not modified, so that the next Reset
// still detects the changed files. The caller must have removed the .git of every submodule, in which git would
// otherwise run with that repository's settings.
func (w *Worktree) WriteSnapshot(ctx context.Context, c WorktreeStatus, options StatusOptions) (string, error) {
	index := w.index + ".snapshot"
	defer os.Remove(index)
	if err := errors.Join(os.RemoveAll(index+".lock"), w.copyIndex(index)); err != nil {
		return "", err
	}
	staging := w.withIndex(index)
	if err := staging.updatePaths(ctx, c.reconverted, "--assume-unchanged"); err != nil {
		return "", err
	}
	if len(c.Modified) > 0 {
		if _, err := staging.run(ctx, "add", "--update"); err != nil {
			return "", err
		}
	}
	if err := staging.updatePaths(ctx, c.Added, "--add", "--replace"); err != nil {
		return "", err
	}
	if options.HasAttributes || slices.ContainsFunc(c.Added, IsAttributesFile) {
		if err := w.restoreLineEndings(ctx, staging, slices.Concat(c.Modified, c.Added)); err != nil {
			return "", err
		}
	}
	return staging.WriteIndexTree(ctx)
}

// IsAttributesFile reports whether path is a .gitattributes file.
func IsAttributesFile(path string) bool { return filepath.Base(path) == ".gitattributes" }

func (w *Worktree) updatePaths(ctx context.Context, paths []string, flags ...string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := w.git.runWithInput(ctx, joinNUL(paths), slices.Concat([]string{"update-index"}, flags, []string{"-z", "--stdin"})...)
	return err
}

func joinNUL(paths []string) string { return strings.Join(paths, "\x00") + "\x00" }
