package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// CloneRefs maps the full names of the refs that a workspace's repository gets to their objects.
type CloneRefs map[string]string

// Objects lists the objects that the refs name, once each.
func (r CloneRefs) Objects() []string { return slices.Compact(slices.Sorted(maps.Values(r))) }

// CloneRefs returns the tags and origin/<base> as of the latest fetch.
func (m *Mirror) CloneRefs(base string) CloneRefs {
	refs := CloneRefs{}
	if latest := m.latestRefs.Load(); latest != nil {
		for name, ref := range *latest {
			if strings.HasPrefix(name, "refs/tags/") {
				refs[name] = ref.ID
			} else if name == "refs/heads/"+base {
				refs[trackingRefPrefix+base] = ref.ID
			}
		}
	}
	return refs
}

// InitRepository creates a new .git in the directory, so that git works for programs that run there. The repository is
// on a branch at commit, has refs and ignoreRules, and uses the mirror's objects as an alternate. Writing the files
// directly saves several git processes on every run.
func (w *Worktree) InitRepository(commit string, refs CloneRefs, ignoreRules []string) error {
	config := "[core]\n\trepositoryformatversion = 0\n"
	if format := w.mirror.objectFormat(); format != "sha1" {
		config = fmt.Sprintf("[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = %s\n", format)
	}
	if _, err := os.Stat(w.mirror.lfsObjectsDir()); err == nil {
		config += "[filter \"lfs\"]\n\tprocess = git-lfs filter-process --skip\n"
	}
	files := map[string]string{
		"HEAD":                    "ref: refs/heads/work\n",
		"config":                  config,
		"refs/heads/work":         commit + "\n",
		"objects/info/alternates": w.mirror.ObjectsDir() + "\n",
		"info/exclude":            strings.Join(ignoreRules, "\n") + "\n",
	}
	var packed strings.Builder
	for name, id := range refs {
		packed.WriteString(id + " " + name + "\n") // git sorts a file that has no header
		if strings.HasPrefix(name, trackingRefPrefix) {
			files[trackingRefPrefix+"HEAD"] = "ref: " + name + "\n"
		}
	}
	files["packed-refs"] = packed.String()
	if shallow, err := os.ReadFile(filepath.Join(w.mirror.git.dir, "shallow")); err == nil {
		files["shallow"] = string(shallow)
	}
	if err := w.Remove(".git"); err != nil {
		return err
	}
	for name, content := range files {
		path := filepath.Join(w.dir, ".git", name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			return err
		}
	}
	return w.copyIndex(filepath.Join(w.dir, ".git", "index"))
}

// maxStagedIndexBytes limits how much is read of an index that a program in the workspace wrote.
const maxStagedIndexBytes = 512 << 20

// SaveStagedIndex copies the index of the directory's own .git out of it, for ListStagedPaths.
// A program may have removed or replaced that index, in which case nothing counts as staged.
func (w *Worktree) SaveStagedIndex() {
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return
	}
	defer root.Close()
	if info, err := root.Lstat(".git/index"); err != nil || !info.Mode().IsRegular() {
		return
	}
	source, err := root.Open(".git/index")
	if err != nil {
		return
	}
	defer source.Close()
	if content, err := io.ReadAll(io.LimitReader(source, maxStagedIndexBytes)); err == nil {
		_ = os.WriteFile(w.stagedIndexPath(), content, 0o600)
	}
}

func (w *Worktree) stagedIndexPath() string { return w.index + ".staged" }

// ListStagedPaths lists the paths in the index that SaveStagedIndex copied. An unreadable index yields no paths.
func (w *Worktree) ListStagedPaths(ctx context.Context) []string {
	out, _ := w.withIndex(w.stagedIndexPath()).run(ctx, "ls-files", "-z")
	return splitNUL(out)
}

// DiscardStagedIndex removes the copy that SaveStagedIndex made.
func (w *Worktree) DiscardStagedIndex() error { return os.RemoveAll(w.stagedIndexPath()) }
