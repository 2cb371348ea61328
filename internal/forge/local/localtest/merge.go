package localtest

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/testenv"
)

// mergeBranch implements local.Forge.MergeBranch in the origin repository.
func (s *testForge) mergeBranch(ctx context.Context, pr forge.PullRequest, options forge.MergeOptions) error {
	if s.RunGit("-C", s.origin, "rev-parse", "refs/heads/"+pr.Head) != options.HeadCommit {
		return forge.ErrHeadMoved
	}
	// RunGit would fail the test on a conflict, so check for conflicts with a separate command first.
	dryRun := exec.CommandContext(ctx, testenv.RequireProgram(s.t, "git"), "-C", s.origin, "merge-tree", "--write-tree", "refs/heads/"+pr.Base, options.HeadCommit)
	dryRun.Env = []string{"GIT_CONFIG_NOSYSTEM=1"}
	err := dryRun.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return forge.ErrBehind
	} else if err != nil {
		return err
	}
	if options.Method == forge.MethodRebase {
		s.rebaseInOrigin(pr.Base, options.HeadCommit)
		return nil
	}
	s.mergeInOrigin(pr.Base, options.HeadCommit, options.Title.String()+"\n\n"+options.Message.String(), options.Method == forge.MethodSquash)
	return nil
}

func (s *testForge) mergeInOrigin(branch, head, message string, squash bool) {
	base := "refs/heads/" + branch
	commitArgs := []string{"-C", s.origin, "commit-tree", s.RunGit("-C", s.origin, "merge-tree", "--write-tree", base, head), "-m", message, "-p", base}
	if !squash {
		commitArgs = append(commitArgs, "-p", head)
	}
	s.RunGit("-C", s.origin, "update-ref", base, s.RunGit(commitArgs...))
}

func (s *testForge) rebaseInOrigin(branch, head string) {
	worktree := filepath.Join(s.t.TempDir(), "rebase")
	s.RunGit("-C", s.origin, "worktree", "add", "--quiet", "--detach", worktree, head)
	s.RunGit("-C", worktree, "rebase", "--quiet", "refs/heads/"+branch)
	s.RunGit("-C", worktree, "update-ref", "refs/heads/"+branch, "HEAD")
	s.RunGit("-C", s.origin, "worktree", "remove", worktree)
}
