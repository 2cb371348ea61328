package gitserver

import (
	"fmt"
	"os/exec"
)

// ReplayCommits rebases head onto base, as new commits and without its merge commits, and returns the last one. It moves no branch.
func (r *Repository) ReplayCommits(base, head string) (commit string, err error) {
	clone := r.t.TempDir()
	for _, args := range [][]string{
		{"clone", "--shared", "--no-checkout", r.dir, "."}, {"checkout", "--detach", head}, {"rebase", "--force-rebase", base},
	} {
		cmd := exec.Command(r.gitPath, args...)
		cmd.Dir, cmd.Env = clone, r.env()
		if out, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("git %s: %w\n%s", args[0], err, out)
		}
	}
	if _, err := r.RunGit("fetch", clone, "HEAD"); err != nil {
		return "", err
	}
	return r.RunGit("rev-parse", "FETCH_HEAD")
}
