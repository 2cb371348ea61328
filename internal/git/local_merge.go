package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
)

var (
	// ErrBranchMoved means that a branch is no longer at the expected commit.
	ErrBranchMoved = errors.New("the branch's tip has changed")
	// ErrFastForwardRefused means that the current state of the user's checkout prevents a fast-forward.
	ErrFastForwardRefused = errors.New("git cannot fast-forward the checkout")
)

// MergeOptions describes a merge that drover performs itself because there is no forge.
type MergeOptions struct {
	Branch, Commit string // source branch and its expected tip
	Base, BaseTip  string // target branch and its expected tip
	Squash, Rebase bool   // if neither is set, a merge commit is created
	Message        string
}

// MergeIntoBase merges options.Branch into options.Base on the remote, provided that neither has moved. If there is no
// origin and the base is checked out in the user's repository, it fast-forwards that checkout.
func (m *Mirror) MergeIntoBase(ctx context.Context, options MergeOptions) error {
	refs, err := m.Fetch(ctx)
	if err != nil {
		return err
	}
	if refs["refs/heads/"+options.Branch].ID != options.Commit || refs["refs/heads/"+options.Base].ID != options.BaseTip {
		return ErrBranchMoved
	}
	tree, conflicts, err := m.MergeCommits(ctx, options.BaseTip, options.Commit)
	if err != nil || len(conflicts) > 0 {
		return cmp.Or(err, ErrBranchMoved)
	}
	var commit string
	switch {
	case options.Rebase:
		commit, err = m.rebaseExactly(ctx, RebaseOptions{Head: options.Commit, Onto: options.BaseTip, Tree: tree})
	case options.Squash:
		commit, err = m.CreateCommit(ctx, tree, []string{options.BaseTip}, options.Message)
	default:
		commit, err = m.CreateCommit(ctx, tree, []string{options.BaseTip, options.Commit}, options.Message)
	}
	if err != nil {
		return err
	}
	checkout := runner{dir: m.checkout.Root, env: append(os.Environ(), "LC_ALL=C")}
	if current, _ := checkout.run(ctx, "symbolic-ref", "--quiet", "HEAD"); m.checkout.Origin != "" || current != "refs/heads/"+options.Base {
		return m.Push(ctx, []RefUpdate{{Ref: "refs/heads/" + options.Base, New: commit}})
	}
	// Disable hooks: the merge may have just changed the scripts that they run.
	for _, args := range [][]string{
		{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", m.git.dir, commit},
		{"merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", commit},
	} {
		if _, err := checkout.run(ctx, append([]string{"-c", "core.hooksPath=" + os.DevNull, "-c", "protocol.version=2"}, args...)...); err != nil {
			if e := (*Error)(nil); errors.As(err, &e) {
				return fmt.Errorf("%w: %s", ErrFastForwardRefused, e.Stderr)
			}
			return err
		}
	}
	return nil
}
