package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/drover/drover/internal/git"
)

// Setup is the command that installs a project's dependencies.
type Setup struct {
	Command string
	// Inputs are globs for all the files that Command reads. With none, its output is never reused.
	Inputs []string
	// InputsCover, if set, reports whether Inputs can be trusted for a tree's files.
	InputsCover func(fs.FS) bool
}

// Runner runs setup in a workspace.
type Runner interface {
	// RunShell runs command and waits for it to exit.
	RunShell(ctx context.Context, command string) error
	// LogLine adds a line to the run's log.
	LogLine(line string)
}

// Prepare gives the workspace the state of a fresh clone of c after setup. If setup fails, the workspace is still
// usable and the runner's error is returned unwrapped.
func (w *Workspace) Prepare(ctx context.Context, c Content, runner Runner) error {
	if err := w.checkOut(ctx, c); err != nil {
		return err
	}
	if w.purpose == Read {
		return nil
	}
	reused, err := w.attachLayers(c)
	var setupErr error
	switch command := w.pools.Setup.Command; {
	case err != nil || command == "":
	case reused:
		runner.LogLine("[reusing the output of workspace.setup: the files in workspace.setup_inputs have not changed]")
	default:
		if setupErr = runner.RunShell(ctx, command); setupErr == nil {
			err = w.saveSetup(ctx, c, runner)
		}
	}
	if err == nil && w.purpose == Edit && ctx.Err() == nil {
		err = w.prepareForAgent(ctx, c, !reused && w.pools.Setup.Command != "")
	}
	return cmp.Or(err, setupErr)
}

// attachLayers reports whether it found setup's output. If not, it attaches the base's tool caches alone.
func (w *Workspace) attachLayers(c Content) (reused bool, err error) {
	if key := w.setupKey(); key != "" && !c.FreshSetup {
		for _, name := range slices.Compact([]string{imageName(key, c), key}) {
			if reused, err = w.attachImage(name, w.isImageCompatible); reused || err != nil {
				return reused, err
			}
		}
	}
	_, err = w.attachImage(baseCacheImage, func(image) bool { return true })
	return false, err
}

// imageName returns the image name for key. A non-base image includes the job number, so that other jobs do not
// reuse its setup output.
func imageName(key string, c Content) string {
	if c.isBase() {
		return key
	}
	return fmt.Sprint(key, "-", c.Job)
}

// isImageCompatible reports whether all of an image's outputs are untracked entries of tracked directories, as they were when it was saved.
func (w *Workspace) isImageCompatible(img image) bool {
	m := w.manifest
	return !slices.ContainsFunc(img.SetupOutputs, func(name string) bool { return m.files[name] || m.dirs[name] || !m.dirs[path.Dir(name)] })
}

// setupKey identifies everything that setup's output depends on. It is empty if that is not declared.
func (w *Workspace) setupKey() string {
	setup := w.pools.Setup
	if setup.Command == "" || len(setup.Inputs) == 0 {
		return ""
	}
	named := map[string]bool{}
	for word := range strings.FieldsSeq(setup.Command) {
		named[path.Clean(strings.Trim(word, `"';&|()<>`))] = true
	}
	hasInput := false
	inputs := w.manifest.digest(func(file string) bool {
		isInput := slices.ContainsFunc(setup.Inputs, func(glob string) bool {
			glob = path.Clean(glob)
			return doublestar.MatchUnvalidated(glob, file) || doublestar.MatchUnvalidated(glob+"/**", file)
		})
		hasInput = hasInput || isInput
		return isInput || named[file]
	})
	if !hasInput { // the globs are mistyped, or the files have moved
		return ""
	}
	hash := sha256.Sum256(fmt.Appendf(nil, "%q", []string{setup.Command, inputs, w.state.AttributesDigest, w.copiedDigest, w.VisibleDir(), os.Getenv("PATH")}))
	return fmt.Sprintf("%.16x", hash)
}

// saveSetup saves what later runs may reuse of a setup that has just succeeded.
func (w *Workspace) saveSetup(ctx context.Context, c Content, runner Runner) error {
	initialImage, key := w.layers.image, w.setupKey()
	// A check of the base leaves warmer caches than setup alone, so a cache saved in the meantime is not replaced.
	replacesBaseCache := func(current image) bool { return c.isBase() && current.CacheLayer == initialImage.CacheLayer }
	if key != "" {
		blocker, err := w.findReuseBlocker(ctx)
		if err != nil {
			return err
		} else if blocker != "" {
			runner.LogLine("[the output of workspace.setup cannot be reused: " + blocker + "]")
			key = ""
		}
	}
	if key == "" && (w.purpose != Edit || !c.isBase() || initialImage.Commit == c.Commit) {
		return nil
	}
	if hasMavenInstalls(w.cacheDir()) { // saving the caches would drop them, and this run needs them
		runner.LogLine("[the output of workspace.setup cannot be reused: it installs into Maven's local repository]")
		return nil
	}
	if key != "" {
		w.layers.name = imageName(key, c)
		if err := w.freezeSetupOutput(ctx, c); err != nil {
			return err
		}
	}
	previous := w.layers.cache
	if err := w.freezeCache(); err != nil || key == "" && w.layers.cache == previous {
		return err
	}
	if err := w.saveImages(c.Commit, replacesBaseCache); err != nil {
		return err
	}
	return w.copyLayer(w.layers.cache, w.cacheDir())
}

// findReuseBlocker returns the reason that setup's effects cannot be reproduced from its untracked files, or "".
func (w *Workspace) findReuseBlocker(ctx context.Context) (blocker string, err error) {
	if covers := w.pools.Setup.InputsCover; covers != nil {
		root, err := os.OpenRoot(w.Dir())
		if err != nil {
			return "", err
		}
		defer root.Close()
		if !covers(root.FS()) {
			return "it now runs install scripts or links local packages, which workspace.setup_inputs does not cover", nil
		}
	}
	err = w.forEachRepository(func(prefix string, files *git.Worktree) error {
		changed, err := files.ReadStatus(ctx, git.StatusOptions{HasAttributes: w.manifest.hasAttributes, TrackedOnly: true})
		if len(changed.Modified) > 0 {
			blocker = fmt.Sprintf("it modifies the tracked file %q", path.Join(prefix, changed.Modified[0]))
		}
		return err
	})
	return blocker, err
}

// freezeSetupOutput moves the untracked files into a new setup layer.
func (w *Workspace) freezeSetupOutput(ctx context.Context, c Content) (err error) {
	if err := w.worktree.Remove(w.state.CopiedFiles...); err != nil {
		return err
	}
	outputs, err := w.manifest.listUntracked(w.Dir())
	if err != nil {
		return err
	}
	frozen, err := w.pools.layerStore().createLayer()
	if err != nil {
		return err
	}
	w.layers.setup, w.layers.image.SetupOutputs = frozen, outputs
	if err := os.Mkdir(frozen.dir, 0o755); err != nil {
		return err
	}
	for _, name := range outputs {
		destination := filepath.Join(frozen.dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(destination), 0o755), os.Rename(filepath.Join(w.Dir(), name), destination)); err != nil {
			return err
		}
	}
	// Cleaning also breaks any hard link through which a tracked file could still modify the layer.
	if err := w.resetTree(ctx, c); err != nil {
		return err
	}
	return w.copyLayer(frozen, w.Dir())
}
