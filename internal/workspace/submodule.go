package workspace

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/drover/drover/internal/git"
)

// submodule is a git submodule in a workspace. It is checked out as regular files, without .git.
type submodule struct {
	Path   string `json:"path"`
	Commit string `json:"commit,omitempty"` // empty if it is not checked out
	url    string
}

func (w *Workspace) submoduleWorktree(m submodule) *git.Worktree {
	index := filepath.Join(w.path("modules"), fmt.Sprintf("%.8x", sha256.Sum256([]byte(m.Path))))
	return w.pools.Mirror.NewWorktree(filepath.Join(w.Dir(), m.Path), index)
}

// fetchSubmodules fetches the submodules of parent's tree at every depth, and lists them in the state, parents first.
// Their URLs are read from the commit trusted.
func (w *Workspace) fetchSubmodules(ctx context.Context, tree, trusted string, parent submodule) error {
	entries, err := w.pools.Mirror.ListFiles(ctx, tree)
	if err != nil {
		return err
	}
	var urls map[string]string
	for _, entry := range entries {
		if !entry.IsSubmodule() {
			continue
		}
		if urls == nil {
			if urls, err = w.pools.Mirror.ReadSubmoduleURLs(ctx, trusted, parent.url); err != nil {
				return err
			}
		}
		m := submodule{Path: path.Join(parent.Path, entry.Path), Commit: entry.ID, url: urls[entry.Path]}
		if m.url == "" {
			w.state.Submodules = append(w.state.Submodules, submodule{Path: m.Path})
			continue
		}
		w.state.Submodules = append(w.state.Submodules, m)
		if err := w.pools.Mirror.FetchSubmodule(ctx, m.url, m.Commit); err != nil {
			return fmt.Errorf("fetch the submodule %s: %w", m.Path, err)
		}
		if err := w.fetchSubmodules(ctx, m.Commit, m.Commit, m); err != nil {
			return err
		}
	}
	return nil
}

func (w *Workspace) resetSubmodules(ctx context.Context) error {
	for _, m := range w.state.Submodules {
		if !w.isCheckedOut(m) {
			continue
		}
		if err := os.MkdirAll(w.path("modules"), 0o700); err != nil {
			return err
		}
		files := w.submoduleWorktree(m)
		files.SetLFSRemote(m.url)
		if err := files.Reset(ctx, m.Commit); err != nil {
			return err
		}
	}
	return nil
}

// isCheckedOut is false for a submodule that was removed or replaced by a symlink, which shows in its parent's tree.
func (w *Workspace) isCheckedOut(m submodule) bool {
	root, _ := filepath.EvalSymlinks(w.Dir())
	resolved, _ := filepath.EvalSymlinks(filepath.Join(root, m.Path))
	return m.Commit != "" && root != "" && resolved == filepath.Join(root, m.Path)
}

// forEachRepository visits the top-level repository, with an empty prefix, and then each submodule that is checked out.
func (w *Workspace) forEachRepository(visit func(prefix string, files *git.Worktree) error) error {
	if err := visit("", w.worktree); err != nil {
		return err
	}
	for _, m := range w.state.Submodules {
		if !w.isCheckedOut(m) {
			continue
		}
		if err := visit(m.Path, w.submoduleWorktree(m)); err != nil {
			return err
		}
	}
	return nil
}
