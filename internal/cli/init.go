package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/app"
	"github.com/drover/drover/internal/config"
)

func (a *commandContext) newInitCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Detect the project's settings, write the config and create the labels",
		Long: `Detect the forge, the base branch, the label scheme and the commands that set up and
check the project, and write them to .drover/config.toml. Create the labels that
drover uses. An existing config is not changed.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withRepository(cmd.Context(), func(p *app.Repository) error {
				result, err := p.Init(cmd.Context())
				if err != nil {
					return err
				}
				if result.Config == nil {
					a.terminal.Infof("Kept %s.", result.Path)
				} else {
					a.terminal.Infof("Wrote %s:\n\n%s", result.Path, result.Config)
				}
				for _, note := range result.Notes {
					a.terminal.Infof("%s", note)
				}
				if len(result.CreatedLabels) > 0 {
					a.terminal.Infof("Created the labels %s.", strings.Join(result.CreatedLabels, ", "))
				}
				for _, warning := range result.Warnings {
					a.terminal.Infof("Action needed: %s", warning)
				}
				issue := "label an issue " + result.ReadyLabel
				if p.Settings.Config.Forge.Kind == config.ForgeLocal {
					issue = "write an issue in .drover/issues/1.md with `labels: [" + result.ReadyLabel + "]` in its front matter"
				}
				a.terminal.Infof("Next: run `drover doctor`, %s, and run `drover pickup`.", issue)
				return nil
			})
		},
	}
}
