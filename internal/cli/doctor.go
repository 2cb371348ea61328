package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/app"
)

func (a *commandContext) newDoctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check everything that an unattended run depends on",
		Long: `Test the forge, git, the agent, the sandbox, the checks and the notification, and print
the fix for each failure. List the repository's instructions for agents that are used and
skipped. It calls no agent and sends nothing.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withRepository(cmd.Context(), func(p *app.Repository) (result error) {
				for _, diagnostic := range p.NewDoctor().ListDiagnostics() {
					verdict := "ok"
					summary, err := diagnostic.Run(cmd.Context())
					if err != nil {
						verdict, summary, result = "FAIL", err.Error(), exitFailed
					}
					a.terminal.Printf("%-4s  %-12s  %s", verdict, diagnostic.Name, strings.ReplaceAll(strings.TrimSpace(summary), "\n", "\n"+strings.Repeat(" ", 20)))
				}
				return result
			})
		},
	}
}
