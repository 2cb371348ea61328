package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sandbox"
)

// Content specifies the files to check out in a workspace.
type Content struct {
	Commit string
	Tree   string // uncommitted work on top of Commit, or ""
	// TrustedCommit is a base branch commit that no agent wrote. Submodule URLs are read from it.
	TrustedCommit string
	Refs          git.CloneRefs
	Job           issue.Key
	// FreshSetup runs setup even if its output could be reused.
	FreshSetup bool
}

func (c Content) effectiveTree() string { return cmp.Or(c.Tree, c.Commit) }
func (c Content) isBase() bool          { return c.effectiveTree() == c.TrustedCommit }

// checkOut checks out the files of c and removes all state from the workspace's previous use.
func (w *Workspace) checkOut(ctx context.Context, c Content) (err error) {
	w.layers.close()
	checkedOutWith := w.state.AttributesDigest
	w.state, w.snapshotted = state{}, false
	if err := w.fetchSubmodules(ctx, c.effectiveTree(), c.TrustedCommit, submodule{}); err != nil {
		return fmt.Errorf("check out a workspace: %w", err)
	}
	if w.manifest, err = w.loadManifest(ctx, c.effectiveTree()); err != nil {
		return fmt.Errorf("check out a workspace: %w", err)
	}
	if err := errors.Join(w.saveState(), sandbox.RemoveAll(w.cacheDir()), os.Mkdir(w.cacheDir(), 0o700), w.worktree.DiscardStagedIndex()); err != nil {
		return err
	}
	// git does not check a file out again when only its attributes have changed.
	attributes := w.manifest.digest(git.IsAttributesFile)
	if attributes != checkedOutWith || w.resetTree(ctx, c) != nil {
		if err := cmp.Or(ctx.Err(), w.recreateTree(ctx, c)); err != nil {
			return fmt.Errorf("check out a workspace: %w", err)
		}
	}
	w.state.AttributesDigest = attributes
	return w.saveState()
}

// recreateTree is resetTree from an empty directory, which also repairs a damaged workspace.
func (w *Workspace) recreateTree(ctx context.Context, c Content) error {
	for _, name := range []string{"tree", "index", "index.lock", "modules"} {
		if err := sandbox.RemoveAll(w.path(name)); err != nil {
			return err
		}
	}
	if err := os.Mkdir(w.Dir(), 0o755); err != nil {
		return err
	}
	return w.resetTree(ctx, c)
}

func (w *Workspace) resetTree(ctx context.Context, c Content) error {
	if err := w.manifest.clean(w.Dir()); err != nil {
		return err
	}
	if err := w.resetTrackedFiles(ctx, c); err != nil {
		return err
	}
	return w.worktree.InitRepository(c.Commit, c.Refs, git.LiteralIgnoreRules(w.state.CopiedFiles))
}

// resetTrackedFiles restores the tracked files and those of workspace.copy.
func (w *Workspace) resetTrackedFiles(ctx context.Context, c Content) error {
	if err := w.worktree.Reset(ctx, c.effectiveTree()); err != nil {
		return err
	}
	if err := w.resetSubmodules(ctx); err != nil || w.purpose == Read {
		return err
	}
	return w.copyFiles()
}
