package cli

import (
	"cmp"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/schedulefile"
)

func (a *commandContext) newScheduleCommand() *cobra.Command {
	var every time.Duration
	cmd := &cobra.Command{
		Use:   "schedule [" + strings.Join(schedulefile.Kinds(), "|") + "] [-- PICKUP FLAGS]",
		Short: "Print a schedule that runs a pass regularly",
		Long: `Print a schedule for this checkout, with installation instructions in a comment.
It installs nothing. The default is launchd on macOS, and cron elsewhere.`,
		Example:   "  drover schedule systemd --every 15m\n  drover schedule github -- --max-issues 3",
		ValidArgs: schedulefile.Kinds(),
		RunE: func(cmd *cobra.Command, args []string) error {
			var flags []string
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args, flags = args[:dash], args[dash:]
			}
			// Validate the pickup flags now; otherwise an error would appear only when the schedule runs.
			pickup := &cobra.Command{Use: "pickup", Args: cobra.NoArgs}
			work := addWorkFlags(pickup)
			if err := cmp.Or(cobra.MaximumNArgs(1)(cmd, args), pickup.ParseFlags(flags), pickup.ValidateFlagGroups(), pickup.ValidateArgs(pickup.Flags().Args())); err != nil {
				return usageError{err}
			}
			kind := "cron"
			if len(args) > 0 {
				kind = args[0]
			} else if runtime.GOOS == "darwin" {
				kind = "launchd"
			}
			settings, err := loadSettings(cmd.Context())
			if err != nil {
				return err
			}
			if err := work.apply(&settings); err != nil {
				return err
			}
			if forge := settings.Config.Forge.Kind; strings.EqualFold(kind, "github") && forge != config.ForgeGitHub {
				return newUsageError("a GitHub Actions workflow cannot serve a repository whose forge is %s: use cron, systemd or launchd", forge)
			}
			binary, err := os.Executable()
			if err != nil {
				return err
			}
			spec := schedulefile.Spec{Binary: binary, Checkout: settings.Checkout.Root, Path: os.Getenv("PATH"), Interval: every, Repo: settings.Config.Forge.Repo, Flags: flags}
			spec.Requirements = schedulefile.DeriveRequirements(settings.Config)
			if os.Getenv("DROVER_STATE_DIR") != "" {
				spec.StateDir = settings.StateDir
			}
			text, err := schedulefile.Render(kind, spec)
			if err != nil {
				return usageError{err}
			}
			a.terminal.Write(text)
			return nil
		},
	}
	cmd.Flags().DurationVar(&every, "every", 30*time.Minute, "the time between passes")
	return cmd
}
