// Package local is the forge that needs no server: issues, pull requests and
// comments are Markdown files under .drover/ in the checkout.
package local

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/tracker"
)

const (
	login         = "drover"
	defaultAuthor = "local" // the author of a file that names no author
)

// Forge is the local board of one checkout.
type Forge struct {
	// MergeBranch performs the git merge for MergePullRequest, and returns the same errors. It runs under the board's
	// lock, so it may read the board but must not write to the board.
	MergeBranch func(ctx context.Context, pr forge.PullRequest, options forge.MergeOptions) error

	dir, issuesDir, pullRequestsDir, commentsDir string
}

var (
	_ forge.Forge    = (*Forge)(nil)
	_ tracker.Poller = (*Forge)(nil)
)

// New returns the board in checkout. The board's directories are created on the first write.
func New(checkout string) *Forge {
	if absolute, err := filepath.Abs(checkout); err == nil {
		checkout = absolute
	}
	dir := filepath.Join(checkout, ".drover")
	return &Forge{dir: dir, issuesDir: filepath.Join(dir, "issues"), pullRequestsDir: filepath.Join(dir, "pulls"), commentsDir: filepath.Join(dir, "comments")}
}

// Info implements forge.RepositoryClient.
func (f *Forge) Info() forge.Info {
	return forge.Info{
		TemplatePaths:   []string{".github/pull_request_template.md", "pull_request_template.md", "docs/pull_request_template.md"},
		CodeOwnersFiles: []forge.CodeOwnersFile{{Path: ".github/CODEOWNERS"}, {Path: "CODEOWNERS"}, {Path: "docs/CODEOWNERS"}},
	}
}

// CheckAccess implements forge.RepositoryClient. The board's directories must be writable.
func (f *Forge) CheckAccess(context.Context) (string, error) {
	root := f.dir
	if _, err := os.Stat(root); errors.Is(err, fs.ErrNotExist) {
		root = filepath.Dir(root)
	}
	for _, dir := range []string{root, f.issuesDir, f.pullRequestsDir, f.commentsDir} {
		if err := unix.Access(dir, unix.W_OK|unix.X_OK); err != nil && (dir == root || !errors.Is(err, fs.ErrNotExist)) {
			return "", fmt.Errorf("%w: the local board needs %s to be a writable directory: %w", forge.ErrDenied, dir, err)
		}
	}
	return login, nil
}

// CheckWriteAccess implements forge.RepositoryClient. Every login is a writer, because editing the board requires
// write access to the checkout.
func (f *Forge) CheckWriteAccess(_ context.Context, logins []string) (map[string]bool, error) {
	writers := make(map[string]bool, len(logins))
	for _, name := range logins {
		writers[name] = true
	}
	return writers, nil
}

// GetRevision implements tracker.Poller, without opening a file.
func (f *Forge) GetRevision(ctx context.Context) (string, error) {
	sum := fnv.New128a()
	for _, dir := range []string{f.issuesDir, f.pullRequestsDir, f.commentsDir} {
		err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
			var info fs.FileInfo
			if err == nil && !entry.IsDir() && entry.Name()[0] != '.' {
				info, err = entry.Info()
			}
			if info != nil {
				// The inode number detects a file that was replaced within one clock tick.
				fmt.Fprintln(sum, dir, path, info.Size(), info.ModTime().UnixNano(), info.Sys().(*syscall.Stat_t).Ino)
			}
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			return ctx.Err()
		})
		if err != nil {
			return "", fmt.Errorf("reading %s: %w", dir, err)
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}
