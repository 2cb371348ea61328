package app

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/core"
	"github.com/drover/drover/internal/detect"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/sandbox"
	"github.com/drover/drover/internal/statedir"
	"github.com/drover/drover/internal/textutil"
)

// Settings is a checkout and the configuration that applies in it.
type Settings struct {
	Config   config.Config
	Checkout git.Checkout
	StateDir string
}

// LoadSettings reads the settings of the checkout that contains dir, and detects the values that are not set.
func LoadSettings(ctx context.Context, dir string) (s Settings, err error) {
	if s.Checkout, err = git.FindCheckout(ctx, dir); err != nil {
		return s, err
	}
	if s.Config, err = config.Load(s.Checkout.Root); err != nil {
		return s, err
	}
	if !s.isInitialized() && s.Config.Workspace.Setup == "" && len(s.Config.Workspace.Checks) == 0 {
		found := detect.Workspace(os.DirFS(s.Checkout.Root))
		s.Config.Workspace.Setup, s.Config.Workspace.Checks, s.Config.Workspace.Lint = found.Setup, found.Checks, cmp.Or(s.Config.Workspace.Lint, found.Lint)
		s.Config.Workspace.SetupInputs, s.Config.Workspace.Format = found.SetupInputs, cmp.Or(s.Config.Workspace.Format, found.Format)
	}
	if len(s.Config.Files) == 0 {
		s.Config.Agent.Kind, s.Config.Agent.Command = detect.Agent()
	}
	if s.Config.Forge, err = detect.Forge(s.Checkout.Origin, s.Config.Forge); err != nil {
		return s, err
	}
	s.StateDir, err = config.StateDir()
	return s, err
}

// isInitialized reports whether the checkout has its own config file. Without one, values missing from the user's
// config are detected.
func (s Settings) isInitialized() bool {
	return slices.Contains(s.Config.Files, config.FilePath(s.Checkout.Root))
}

// Name returns the display name of the repository.
func (s Settings) Name() string { return cmp.Or(s.Config.Forge.Repo, filepath.Base(s.Checkout.Root)) }

// listHiddenPaths lists the paths that sandboxed programs must not read, even inside a readable directory.
func listHiddenPaths(s Settings) []string {
	paths := []string{s.StateDir, s.Checkout.Root, s.Config.Fleet.KeyFile, s.Config.Forge.PrivateKeyFile}
	for _, file := range s.Config.Files {
		paths = append(paths, filepath.Dir(file))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// listReadyLabels returns the configured ready label and those that Repository.DetectLabels can replace it with.
func (s Settings) listReadyLabels() []string {
	labels := []string{core.ResolveLabels(s.Config.Labels, forge.Info{}).Ready}
	if !s.isInitialized() && s.Config.Labels.HasDefaultNames() {
		for _, scoped := range []bool{false, true} {
			labels = append(labels, board.Labels{}.WithDefaults(config.SchemeStatus, scoped).Ready)
		}
	}
	return labels
}

// newPathMasker returns the replacements for the state and home directories, whose paths would disclose details of
// this machine and its user in comments.
func newPathMasker(s Settings) textutil.PathAliases {
	masker := textutil.PathAliases{}.WithAlias(s.StateDir, "$DROVER_STATE_DIR")
	if home, _ := os.UserHomeDir(); len(home) > 1 {
		masker = masker.WithAlias(home+"/", "~/")
	}
	return masker
}

func (s Settings) repoDir() string {
	return statedir.ResolvePath(s.StateDir, s.Checkout.Remote())
}

// DeleteState deletes the local state of an earlier repository with the same remote URL.
func (s Settings) DeleteState() error { return sandbox.RemoveAll(s.repoDir()) }
