// Package gitserver is the git server of a fake forge: one bare repository, served over HTTP, with operations for
// merging pull requests.
package gitserver

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/drover/drover/internal/testenv"
)

// Options configures which pushes a Repository rejects.
type Options struct {
	// ReservedRefs are the forge's own refs, such as refs/pull, which can be fetched but not pushed.
	ReservedRefs []string
	// OnlyHeadsAndTags refuses pushes to any other ref.
	OnlyHeadsAndTags bool
	// NoAtomic refuses git push --atomic.
	NoAtomic bool
}

// Repository is a bare repository whose default branch is main.
type Repository struct {
	t                testing.TB
	gitPath, dir     string
	resultsByCommand sync.Map
}

// New makes an empty repository, which is removed when the test ends.
func New(t testing.TB, o Options) *Repository {
	t.Helper()
	r := &Repository{t: t, gitPath: testenv.RequireProgram(t, "git"), dir: t.TempDir()}
	config := fmt.Sprintf("bare = true\nfsync = none\n[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n[receive]\nautoGC = false\nadvertiseAtomic = %t\n", !o.NoAtomic)
	hidden := o.ReservedRefs
	if o.OnlyHeadsAndTags {
		hidden = []string{"refs", "!refs/heads", "!refs/tags"}
	}
	for _, ref := range hidden {
		config += "hideRefs = " + ref + "\n"
	}
	if err := InitDirectory(r.dir, config); err != nil {
		t.Fatal(err)
	}
	return r
}

// Directory returns the path of the repository.
func (r *Repository) Directory() string { return r.dir }

func (r *Repository) env() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + r.dir, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=forge", "GIT_AUTHOR_EMAIL=forge@example.invalid",
		"GIT_COMMITTER_NAME=forge", "GIT_COMMITTER_EMAIL=forge@example.invalid",
	}
}

// RunGit runs git in the repository, and returns its trimmed output.
func (r *Repository) RunGit(args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(r.gitPath, append([]string{"--git-dir", r.dir}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = r.dir, r.env(), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

// ListBranchHeads returns the head commit of each branch, by branch name. It reads the loose refs instead of running
// git: the repository has no garbage collection, so no ref is packed.
func (r *Repository) ListBranchHeads() map[string]string {
	heads, refs := map[string]string{}, os.DirFS(filepath.Join(r.dir, "refs", "heads"))
	// Errors are ignored, because a concurrent push can delete a ref or its directory during the walk.
	_ = fs.WalkDir(refs, ".", func(branch string, _ fs.DirEntry, _ error) error {
		if commit, err := fs.ReadFile(refs, branch); err == nil && !strings.HasSuffix(branch, ".lock") {
			heads[branch] = strings.TrimSpace(string(commit))
		}
		return nil
	})
	return heads
}

// HasCommit reports whether commit exists in the repository.
func (r *Repository) HasCommit(commit string) bool {
	if slices.Contains(slices.Collect(maps.Values(r.ListBranchHeads())), commit) {
		return true
	}
	_, err := r.RunGit("cat-file", "-e", commit+"^{commit}")
	return err == nil
}

// ListChangedPaths returns the paths changed in head since its merge base with base.
func (r *Repository) ListChangedPaths(base, head string) ([]string, error) {
	out, err := r.RunGit("diff", "--name-only", "-z", base+"..."+head)
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 }), err
}
