package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
)

// SwitchOptions describes a branch that is to be checked out in the user's checkout.
type SwitchOptions struct {
	Branch, Commit string
	RemoteTip      string // the branch on the remote, or ""
	// PublishedCommits lists commits that the remote has. ExtraCommits lists further commits to copy from the mirror.
	PublishedCommits, ExtraCommits []string
}

// SwitchResult is the result of SwitchCheckout.
type SwitchResult struct {
	// Commit is SwitchOptions.Commit, or the local branch's tip if the tip descends from that commit.
	Commit string
	// Upstream is the branch on origin, or "" if there is none.
	Upstream  string
	HasOrigin bool
}

// VerifySwitch fails, with cause and fix, if the switch would lose or overwrite anything. It adds only objects to the checkout.
func (m *Mirror) VerifySwitch(ctx context.Context, s SwitchOptions) error {
	_, err := m.planSwitch(ctx, s)
	return err
}

// SwitchCheckout creates or fast-forwards the branch in the user's checkout, and switches to it.
func (m *Mirror) SwitchCheckout(ctx context.Context, s SwitchOptions) (SwitchResult, error) {
	plan, err := m.planSwitch(ctx, s)
	if err != nil {
		return SwitchResult{}, err
	}
	if err := m.copyLFSObjects(ctx, s); err != nil {
		return SwitchResult{}, err
	}
	c := m.checkout
	if err := c.verifyNoCodeExecution(ctx, s.Branch, plan); err != nil {
		return SwitchResult{}, err
	}
	g := c.newRestrictedRunner()
	if _, err := g.run(ctx, "switch", "--quiet", "--no-track", "--no-recurse-submodules", "--no-overwrite-ignore", "--force-create", s.Branch, plan.commit); err != nil {
		return SwitchResult{}, fmt.Errorf("%w. Follow git's instructions, and try again", err)
	}
	result := SwitchResult{Commit: plan.commit, HasOrigin: c.Origin != ""}
	if !result.HasOrigin || s.RemoteTip == "" {
		return result, nil
	}
	result.Upstream = "origin/" + s.Branch
	commands := [][]string{{"update-ref", "-m", "drover checkout", trackingRefPrefix + s.Branch, s.RemoteTip}}
	if section := "branch." + s.Branch; c.getSetting(section+".remote") == "" {
		commands = append(commands, []string{"config", section + ".remote", "origin"}, []string{"config", section + ".merge", "refs/heads/" + s.Branch})
	}
	for _, args := range commands {
		if _, err := g.run(ctx, args...); err != nil {
			return result, fmt.Errorf("%s is checked out, but does not track %s: %w", s.Branch, result.Upstream, err)
		}
	}
	return result, nil
}

// copyCommits fetches commits from the mirror into the user's checkout, and changes no ref.
func (m *Mirror) copyCommits(ctx context.Context, commits ...string) error {
	args := []string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-maintenance", m.git.dir}
	_, err := m.checkout.newRestrictedRunner().run(ctx, append(args, commits...)...)
	return err
}

// copyLFSObjects copies the LFS objects of the unpushed commits, which the remote does not have, to the user's
// checkout.
func (m *Mirror) copyLFSObjects(ctx context.Context, s SwitchOptions) error {
	if _, err := os.Stat(m.lfsObjectsDir()); err != nil {
		return nil //nolint:nilerr // the repository does not use LFS
	}
	storage, err := m.checkout.findLFSStorage(ctx)
	if err != nil {
		return err
	}
	published, err := m.filterPresent(ctx, s.PublishedCommits...)
	if err != nil {
		return err
	}
	for _, head := range append([]string{s.Commit}, s.ExtraCommits...) {
		commits, err := m.listCommits(ctx, head, published...)
		if err != nil {
			return err
		}
		for _, c := range slices.DeleteFunc(commits, func(c commit) bool { return len(c.parents) == 0 }) {
			hashes, err := m.ListLFSObjects(ctx, c.parents[0], c.tree)
			for _, hash := range hashes {
				err = errors.Join(err, copyFileIfAbsent(m.LFSObjectPath(hash), filepath.Join(storage, "objects", hash[:2], hash[2:4], hash)))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (c Checkout) findLFSStorage(ctx context.Context) (string, error) {
	storage := c.getSetting("lfs.storage")
	if filepath.IsAbs(storage) {
		return storage, nil
	} else if storage == "" {
		storage = "lfs"
	}
	directory, err := c.newRestrictedRunner().run(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	return filepath.Join(directory, storage), err
}

func copyFileIfAbsent(source, destination string) error {
	if _, err := os.Stat(destination); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	input, err := os.Open(source)
	if err != nil {
		return err
	}
	defer input.Close()
	if err := os.MkdirAll(filepath.Dir(destination), 0o755); err != nil {
		return err
	}
	output, err := renameio.NewPendingFile(destination, renameio.WithPermissions(0o644))
	if err != nil {
		return err
	}
	defer func() { _ = output.Cleanup() }()
	if _, err := io.Copy(output, input); err != nil {
		return err
	}
	return output.CloseAtomicallyReplace()
}
