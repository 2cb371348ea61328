package app

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/core"
	"github.com/drover/drover/internal/detect"
	"github.com/drover/drover/internal/tracker"
)

// InitResult is the result of Init.
type InitResult struct {
	Path          string
	ReadyLabel    string
	Config        []byte   // nil if the file already existed
	CreatedLabels []string // the labels that did not exist yet
	Notes         []string // the sources of detected settings
	Warnings      []string // settings that the user must add or correct
}

// Init creates the labels and writes the checkout's config, unless it has one.
// If the forge cannot be used, it writes nothing.
func (r *Repository) Init(ctx context.Context) (result InitResult, err error) {
	s := r.Settings
	result.Path = config.FilePath(s.Checkout.Root)
	if _, err := r.Forge.CheckAccess(ctx); err != nil {
		return result, err
	}
	if s.Config.Labels, err = r.detectLabelSettings(ctx); err != nil {
		return result, err
	}
	labels := core.ResolveLabels(s.Config.Labels, r.Forge.Info())
	result.ReadyLabel = labels.Ready
	if !s.isInitialized() {
		if s, err = r.detectSettings(ctx, s, &result); err != nil {
			return result, err
		}
		result.Config = config.Render(s.Config)
	}
	if result.CreatedLabels, err = r.Forge.EnsureLabels(ctx, tracker.ListRequiredLabels(labels)); err != nil {
		return result, err
	}
	if len(s.Config.Workspace.Checks) == 0 {
		result.Warnings = append(result.Warnings, "no test command was found. Set workspace.checks, or only the reviewer verifies a change.")
	}
	if !s.Config.Commit.SignOff {
		messages := s.Checkout.ListRecentMessages(ctx, detect.SignOffHistoryLength)
		if evidence, required := detect.RequiresSignOff(os.DirFS(s.Checkout.Root), messages); required {
			result.Warnings = append(result.Warnings, "the project seems to require a DCO sign-off: "+evidence+". To sign off drover's commits with your git identity, set commit.sign_off = true.")
		}
	}
	if _, err := r.CheckAgents(); err != nil {
		result.Warnings = append(result.Warnings, err.Error())
	}
	if result.Config == nil {
		return result, nil
	}
	if err := os.MkdirAll(filepath.Dir(result.Path), 0o755); err != nil {
		return result, err
	}
	return result, os.WriteFile(result.Path, result.Config, 0o644)
}

// detectSettings detects the settings that the user's own config, if any, does not set.
func (r *Repository) detectSettings(ctx context.Context, s Settings, result *InitResult) (_ Settings, err error) {
	if err := r.applyHatchBoard(ctx, &s.Config, result); err != nil {
		return s, err
	}
	if s.Config.Base == "" {
		if s.Config.Base, err = r.Services.BaseResolver.GetName(ctx); err != nil {
			return s, err
		}
	}
	// LoadSettings has already applied these commands, unless the user's config has checks.
	if found := detect.InspectProject(os.DirFS(s.Checkout.Root)); slices.Equal(found.Workspace.Checks, s.Config.Workspace.Checks) {
		if len(found.Sources) > 0 {
			result.Notes = append(result.Notes, "The checks come from "+strings.Join(found.Sources, ", and ")+".")
		} else if len(found.Workspace.Checks) > 0 {
			result.Notes = append(result.Notes, "The checks come from the project's manifests, because no CI job has a test command that drover can read.")
		}
		result.Warnings = append(result.Warnings, found.Warnings...)
	}
	// The checkout's config is shared, so it must not contain the user's local agent path.
	if len(s.Config.Agent.Command) > 0 && len(s.Config.Files) > 0 {
		s.Config.Agent.Kind, s.Config.Agent.Command = "", nil
	}
	return s, nil
}

// applyHatchBoard sets the base and the project that c lacks from the checkout's hatch3r manifest. An invalid manifest is
// only a warning, because drover does not depend on the manifest.
func (r *Repository) applyHatchBoard(ctx context.Context, c *config.Config, result *InitResult) error {
	board, err := detect.ReadHatchBoard(os.DirFS(r.Settings.Checkout.Root))
	if err != nil {
		result.Warnings = append(result.Warnings, fmt.Sprintf("%v. Check base and forge.project in the config.", err))
	}
	if board.ProjectNumber > 0 && c.Forge.Project == 0 && c.Forge.Kind == config.ForgeGitHub {
		c.Forge.Project = board.ProjectNumber
		result.Notes = append(result.Notes, fmt.Sprintf("Project %d comes from %s.", board.ProjectNumber, board.File))
	}
	if board.DefaultBranch == "" || c.Base != "" {
		return nil
	}
	branches, err := r.Services.BaseResolver.FetchBranches(ctx)
	if err != nil {
		return err
	}
	if branches[board.DefaultBranch] == "" {
		result.Warnings = append(result.Warnings, fmt.Sprintf("%s names the branch %q, which is not on the remote. Check base in the config.", board.File, board.DefaultBranch))
		return nil
	}
	c.Base = board.DefaultBranch
	result.Notes = append(result.Notes, fmt.Sprintf("The base branch %s comes from %s.", c.Base, board.File))
	return nil
}
