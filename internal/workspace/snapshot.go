package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
)

// Snapshot is the state of a workspace's files after an agent call.
type Snapshot struct {
	Tree string
	// ChangedSubmodules lists the submodules with changed files, which Tree cannot hold.
	ChangedSubmodules []string
	// Omitted lists the other files that the agent wrote and Tree does not hold.
	Omitted []job.OmittedFile
}

// Snapshot stores the agent's files as a tree in the mirror.
func (w *Workspace) Snapshot(ctx context.Context) (s Snapshot, err error) {
	if err := w.worktree.WaitForIndexLock(ctx); err != nil {
		return s, err
	}
	if w.manifest == nil { // the process that checked the files out was killed
		tree, err := w.worktree.WriteIndexTree(ctx)
		if err != nil {
			return s, err
		}
		if w.manifest, err = w.loadManifest(ctx, tree); err != nil {
			return s, err
		}
	}
	selector := w.newSelector()
	// restorePermissions visits every file and is slow, so it runs only after git fails on an unreadable file.
	if s, err = w.storeTree(ctx, selector, true); err != nil {
		w.restorePermissions()
		if s, err = w.storeTree(ctx, selector, false); err != nil {
			return s, err
		}
	}
	w.snapshotted = true
	return s, nil
}

func (w *Workspace) storeTree(ctx context.Context, selector *selector, strict bool) (s Snapshot, err error) {
	w.worktree.SaveStagedIndex()
	if err := w.removeUntrusted(); err != nil {
		return s, err
	}
	root, err := os.OpenRoot(w.Dir())
	if err != nil {
		return s, err
	}
	defer root.Close()
	options := git.StatusOptions{Strict: strict, HasAttributes: w.manifest.hasAttributes}
	var changed git.WorktreeStatus
	err = w.forEachRepository(func(prefix string, files *git.Worktree) error {
		if err := files.SetIgnoreRules(w.manifest.artifactIgnoreRules()); err != nil {
			return err
		}
		repositoryChanges, err := files.ReadStatus(ctx, options)
		repositoryChanges.Added = slices.DeleteFunc(repositoryChanges.Added, func(name string) bool { return !selector.shouldCommit(root, path.Join(prefix, name)) })
		if prefix == "" {
			changed = repositoryChanges
		} else if !repositoryChanges.IsClean() {
			s.ChangedSubmodules = append(s.ChangedSubmodules, prefix)
		}
		return err
	})
	if err != nil {
		return s, err
	}
	if changed.Added, s.Omitted, err = selector.resolveUntracked(ctx, root, changed.Added); err != nil {
		return s, err
	}
	if changed.IsClean() {
		s.Tree, err = w.worktree.WriteIndexTree(ctx)
	} else {
		s.Tree, err = w.worktree.WriteSnapshot(ctx, changed, options)
	}
	return s, err
}

// removeUntrusted removes what must not be there when drover's own git reads the files:
// the repositories that a program could write, and the files of workspace.copy.
func (w *Workspace) removeUntrusted() error {
	paths := append([]string{".git"}, w.state.CopiedFiles...)
	for _, m := range w.state.Submodules {
		paths = append(paths, filepath.Join(m.Path, ".git"))
	}
	return w.worktree.Remove(paths...)
}

// restorePermissions restores the owner's access to files whose modes a call changed. git skips an unreadable
// directory, which would lose its changes. git reports the files that cannot be restored.
func (w *Workspace) restorePermissions() {
	_ = filepath.WalkDir(w.Dir(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() && !entry.Type().IsRegular() {
			return nil //nolint:nilerr // the other files still count
		}
		required := fs.FileMode(0o400)
		if entry.IsDir() {
			required = 0o700
		}
		if info, err := entry.Info(); err == nil && info.Mode()&required != required {
			_ = os.Chmod(path, info.Mode()|required)
		}
		return nil
	})
}

// prepareForAgent separates setup's effects from what the agent is about to do. It undoes setup's changes
// to tracked files, lists the files that setup created, and has the agent's git ignore those.
func (w *Workspace) prepareForAgent(ctx context.Context, c Content, setupRan bool) error {
	if setupRan {
		if err := w.removeUntrusted(); err != nil {
			return err
		}
		if err := w.resetTrackedFiles(ctx, c); err != nil {
			return err
		}
	}
	excluded, err := w.saveSetupFiles()
	if err != nil {
		return err
	}
	rules := slices.Concat(w.manifest.artifactIgnoreRules(), git.LiteralIgnoreRules(slices.Concat(excluded, w.state.CopiedFiles)))
	return errors.Join(w.worktree.InitRepository(c.Commit, c.Refs, w.worktree.WithGlobalIgnoreRules(rules)), w.saveState())
}

// AdoptSnapshot prepares the workspace for another command after Snapshot, whose tree is c.Tree. The untracked files,
// such as installed dependencies, remain.
func (w *Workspace) AdoptSnapshot(ctx context.Context, c Content) (err error) {
	if w.manifest, err = w.loadManifest(ctx, c.Tree); err != nil {
		return err
	}
	return w.prepareForAgent(ctx, c, true)
}
