package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// switchPlan is a branch switch that has been verified to lose no local work.
type switchPlan struct {
	commit string
	// These are the paths that differ between HEAD and commit.
	added, deleted, changed []string
}

// boardDirectories contain the local board. drover edits these files, so changes to them do not make the checkout
// dirty.
var boardDirectories = []string{".drover/issues/", ".drover/pulls/", ".drover/comments/"}

// operationMarkers maps an entry of the git directory to the command that is in progress while it exists.
var operationMarkers = [][2]string{
	{"rebase-apply/applying", "am"}, {"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
	{"REVERT_HEAD", "revert"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"sequencer", "cherry-pick"}, {"BISECT_START", "bisect"},
}

func (m *Mirror) planSwitch(ctx context.Context, s SwitchOptions) (plan switchPlan, err error) {
	g := m.checkout.newRestrictedRunner()
	// git would expand a name such as @{-1} to another branch.
	if _, err := g.run(ctx, "check-ref-format", "refs/heads/"+s.Branch); hasExitCode(err, 1) {
		return plan, fmt.Errorf("%q is not a valid branch name: correct `branch` in the configuration, and release the issue", s.Branch)
	} else if err != nil {
		return plan, err
	}
	if err := verifyNoOperation(ctx, g); err != nil {
		return plan, err
	}
	if err := verifyNoOtherWorktree(ctx, g, s.Branch); err != nil {
		return plan, err
	}
	if err := m.copyCommits(ctx, append([]string{s.Commit}, s.ExtraCommits...)...); err != nil {
		return plan, err
	}
	if plan.commit, err = selectSwitchCommit(ctx, g, s); err != nil {
		return plan, err
	}
	head, err := resolveRevision(ctx, g, "HEAD")
	if err == nil && head == "" {
		head, err = m.emptyTree()
	} else if err == nil {
		err = verifyHeadIsReferenced(ctx, g, plan.commit)
	}
	if err != nil {
		return plan, err
	}
	out, err := g.run(ctx, "diff-tree", "-r", "-z", "--no-renames", "--name-status", head, plan.commit)
	if err != nil {
		return plan, err
	}
	for entry := range slices.Chunk(splitNUL(out), 2) { // status, path
		plan.changed = append(plan.changed, entry[1])
		switch entry[0] {
		case "A":
			plan.added = append(plan.added, entry[1])
		case "D":
			plan.deleted = append(plan.deleted, entry[1])
		}
	}
	if current, _ := g.run(ctx, "symbolic-ref", "--quiet", "HEAD"); current == "refs/heads/"+s.Branch && head == plan.commit {
		return plan, nil // no file is touched
	}
	if err := verifyNoLocalChanges(ctx, g, plan); err != nil {
		return plan, err
	}
	return plan, verifyNoUntrackedFiles(g.dir, plan)
}

// resolveRevision returns the commit that revision names, or "".
func resolveRevision(ctx context.Context, g runner, revision string) (string, error) {
	id, err := g.run(ctx, "rev-parse", "--quiet", "--verify", revision)
	if hasExitCode(err, 1) {
		return "", nil
	}
	return id, err
}

func verifyNoOperation(ctx context.Context, g runner) error {
	directory, err := g.run(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return err
	}
	for _, marker := range operationMarkers {
		if _, err := os.Stat(filepath.Join(directory, marker[0])); err == nil {
			abort := "--abort"
			if marker[1] == "bisect" {
				abort = "reset"
			}
			return fmt.Errorf("`git %s` is in progress in %s: complete that operation, or run `git %[1]s %[3]s`", marker[1], g.dir, abort)
		}
	}
	return nil
}

func verifyNoOtherWorktree(ctx context.Context, g runner, branch string) error {
	out, err := g.run(ctx, "worktree", "list", "--porcelain", "-z")
	if err != nil {
		return err
	}
	current, err := os.Stat(g.dir)
	if err != nil {
		return err
	}
	var worktree string
	for _, line := range splitNUL(out) {
		if path, found := strings.CutPrefix(line, "worktree "); found {
			worktree = path
		} else if line == "branch refs/heads/"+branch || line == "detached" && isRebasingBranch(ctx, g, worktree, branch) {
			if other, err := os.Stat(worktree); err != nil {
				return fmt.Errorf("%s is checked out in the worktree %s, which does not exist: run `git worktree prune`", branch, worktree)
			} else if !os.SameFile(current, other) {
				return fmt.Errorf("%s is checked out in the worktree %s: run the command in that worktree, or switch that worktree to another branch", branch, worktree)
			}
		}
	}
	return nil
}

// isRebasingBranch reports whether a worktree is detached because it is rebasing or bisecting branch.
func isRebasingBranch(ctx context.Context, g runner, worktree, branch string) bool {
	g.dir = worktree
	directory, err := g.run(ctx, "rev-parse", "--absolute-git-dir")
	return err == nil && slices.ContainsFunc([]string{"rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"}, func(file string) bool {
		name, _ := os.ReadFile(filepath.Join(directory, file)) // absent unless that operation is in progress
		return strings.TrimPrefix(strings.TrimSpace(string(name)), "refs/heads/") == branch
	})
}

// selectSwitchCommit returns the later of s.Commit and the local branch's tip, and fails if they have diverged.
func selectSwitchCommit(ctx context.Context, g runner, s SwitchOptions) (string, error) {
	local, err := resolveRevision(ctx, g, "refs/heads/"+s.Branch)
	if err != nil || local == "" {
		return s.Commit, err
	}
	switch common, err := g.run(ctx, "merge-base", local, s.Commit); {
	case err != nil && !hasExitCode(err, 1):
		return "", err
	case common == local:
		return s.Commit, nil
	case common == s.Commit:
		return local, nil
	}
	return "", fmt.Errorf("your branch %s has diverged from the job's: rename your branch with `git branch -m %s %s`",
		s.Branch, shellescape.Quote(s.Branch), shellescape.Quote(fmt.Sprintf("backup-%.7s", local)))
}

func verifyHeadIsReferenced(ctx context.Context, g runner, target string) error {
	orphan, err := g.run(ctx, "rev-list", "--max-count=1", "HEAD", "--not", "--branches", "--tags", "--remotes", target, "--")
	if err == nil && orphan != "" {
		return fmt.Errorf("HEAD is detached at %.10s, which is on no branch: create a branch for that commit with `git branch NAME`", orphan)
	}
	return err
}

func verifyNoLocalChanges(ctx context.Context, g runner, plan switchPlan) error {
	out, err := g.run(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=all")
	for _, entry := range splitNUL(out) {
		if path := entry[len("XY "):]; !hasAnyPrefix(path, boardDirectories) || slices.Contains(plan.changed, path) {
			return fmt.Errorf("the checkout has uncommitted changes, such as in %q: see `git status`, and commit or stash the changes", path)
		}
	}
	return err
}

// verifyNoUntrackedFiles fails if an untracked or ignored file has the path of an added file, or of one of its directories.
func verifyNoUntrackedFiles(root string, plan switchPlan) error {
	deleted := map[string]bool{}
	for _, path := range plan.deleted {
		deleted[strings.ToLower(path)] = true // the file system may ignore case
	}
	for _, added := range plan.added {
		for path := added; path != "."; path = filepath.Dir(path) {
			if deleted[strings.ToLower(path)] {
				break
			}
			if info, err := os.Lstat(filepath.Join(root, path)); err == nil && !info.IsDir() && !hasDeletedParent(path, deleted) {
				return fmt.Errorf("the branch would overwrite the untracked or ignored file %q: move or delete that file", path)
			}
		}
	}
	return nil
}

// hasDeletedParent reports whether path is reached through a tracked symbolic link that the switch removes.
func hasDeletedParent(path string, deleted map[string]bool) bool {
	parent := filepath.Dir(path)
	return parent != "." && (deleted[strings.ToLower(parent)] || hasDeletedParent(parent, deleted))
}
