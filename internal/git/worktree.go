package git

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
)

// Worktree is a directory that drover reads and writes through the mirror and an index file stored outside the
// directory. Any .git inside the directory is never used.
type Worktree struct {
	mirror     *Mirror
	dir, index string
	git        runner
}

// NewWorktree returns a Worktree for dir that uses the index file at index.
func (m *Mirror) NewWorktree(dir, index string) *Worktree {
	g := runner{dir: dir, mirrorDir: m.git.dir, env: m.git.env}.withEnv("GIT_WORK_TREE="+dir, "GIT_INDEX_FILE="+index)
	return &Worktree{mirror: m, dir: dir, index: index, git: g}
}

// SetIgnoreRules sets gitignore rules that apply beside the user's global ones. A .gitignore overrides both.
func (w *Worktree) SetIgnoreRules(rules []string) error {
	return os.WriteFile(w.ignoreFile(), []byte(strings.Join(w.WithGlobalIgnoreRules(rules), "\n")+"\n"), 0o600)
}

// WithGlobalIgnoreRules returns the user's global gitignore rules followed by rules.
func (w *Worktree) WithGlobalIgnoreRules(rules []string) []string {
	return append([]string{w.mirror.checkout.readGlobalIgnoreRules()}, rules...)
}

var ignoreEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, ` `, `\ `, "\n", "?")

// LiteralIgnoreRules returns a gitignore rule for each path that matches just that path.
func LiteralIgnoreRules(paths []string) []string {
	rules := make([]string, len(paths))
	for i, path := range paths {
		rules[i] = "/" + ignoreEscaper.Replace(path)
	}
	return rules
}

func (w *Worktree) ignoreFile() string { return w.index + ".ignore" }

func (w *Worktree) run(ctx context.Context, args ...string) (string, error) {
	out, err := w.git.run(ctx, append([]string{"-c", "core.excludesFile=" + w.ignoreFile()}, args...)...)
	if e := (*Error)(nil); errors.As(err, &e) {
		e.Command = args[0]
		if _, lookupErr := exec.LookPath("git-lfs"); lookupErr != nil && e.cause == causeLFS {
			return "", errors.New("the repository stores files in Git LFS, and git-lfs is not on PATH: install git-lfs")
		}
	}
	return out, err
}

// Reset makes the index and the tracked files match tree. Untracked files stay.
func (w *Worktree) Reset(ctx context.Context, tree string) error {
	view := *w
	view.git = w.git.withCredentials(w.mirror.credentials) // for Git LFS
	_, err := view.run(ctx, "read-tree", "--reset", "-u", tree)
	return err
}

// WriteIndexTree writes the index as a tree and returns the tree ID.
func (w *Worktree) WriteIndexTree(ctx context.Context) (string, error) {
	return w.run(ctx, "write-tree")
}

// withIndex returns a copy of w that uses another index file.
func (w *Worktree) withIndex(index string) *Worktree {
	view := *w
	view.git = w.git.withEnv("GIT_INDEX_FILE=" + index)
	return &view
}

// copyIndex copies the index to destination. git trusts a file's time only if the index
// is newer, so the copy keeps the index's modification time.
func (w *Worktree) copyIndex(destination string) error {
	info, err := os.Stat(w.index)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(w.index)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(destination, content, 0o644), os.Chtimes(destination, info.ModTime(), info.ModTime()))
}

// Remove deletes paths in the worktree, without following symlinks that lead outside it.
func (w *Worktree) Remove(paths ...string) error {
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, path := range paths {
		if _, err := root.Lstat(path); err != nil {
			continue
		}
		if err := root.RemoveAll(path); err != nil {
			return err
		}
	}
	return nil
}
