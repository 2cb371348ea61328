package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/app"
	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/core"
	"github.com/drover/drover/internal/demo"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/web"
)

func (a *commandContext) newDemoCommand() *cobra.Command {
	var dir, agent, address string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch drover work on a small sample repository",
		Long: `Create a small repository with a local board, and run a real pass on it. Without
--agent, a built-in fake agent replays prepared edits at no cost. With
--web, it serves the dashboard and keeps running until Ctrl-C.`,
		Args: func(cmd *cobra.Command, args []string) error {
			// An optional flag value needs "=", but also accept "--web ADDRESS", which is the syntax of `drover watch`.
			if len(args) == 1 && address == web.AnyPort {
				address = args[0]
				return nil
			}
			return cobra.NoArgs(cmd, args)
		},
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if agent != "" && agent != config.AgentClaude && agent != config.AgentCodex {
				return newUsageError("--agent must be %s or %s", config.AgentClaude, config.AgentCodex)
			}
			var port *web.Port
			if cmd.Flags().Changed("web") {
				if port, err = listen(address); err != nil {
					return err
				}
				defer port.Close()
			}
			if dir == "" {
				dir, err = os.MkdirTemp("", "drover-demo-")
			} else {
				dir, err = filepath.Abs(dir)
			}
			if err != nil {
				return err
			}
			ctx, stop := a.newSignalContext(cmd.Context(), errShutdown)
			defer stop()
			if err := demo.CreateRepository(ctx, dir, agent); err != nil {
				return err
			}
			a.terminal.Infof("Created a sample shop with a local board in %s", dir)
			program := "drover"
			if agent == "" {
				program = ".drover/drover"
				a.terminal.Infof("A built-in fake agent replays prepared edits. The rest is real: git, the sandbox, the checks.\n")
			}
			settings, err := loadDemoSettings(ctx, dir, agent == "", port != nil)
			if err != nil {
				return err
			}
			err = a.withSessionSettings(ctx, settings, &workFlags{auto: true}, func(s *session) error {
				return s.runExclusive(ctx, func(pipeline *core.Pipeline) error {
					if port == nil {
						return s.runDemo(ctx, pipeline)
					}
					s.terminal.Infof("Open the dashboard to follow the jobs and answer their question. Ctrl-C ends the demo.")
					return s.runWatch(ctx, pipeline, port)
				})
			})
			if err != nil {
				return err
			}
			if port != nil {
				a.terminal.Infof("\nTry these commands:\n  cd %s\n  git log --graph --oneline --branches\n  %[2]s status\n  %[2]s web", shellescape.Quote(dir), program)
				return nil
			}
			a.terminal.Infof("\nTry these commands:\n  cd %s\n  git log --graph --oneline --branches\n  cat .drover/pulls/*\n  %[2]s status\n  %[2]s logs 6\n  %[2]s answer 7 retry \"Yes, five dollars\" && %[2]s run 7", shellescape.Quote(dir), program)
			return nil
		},
	}
	cmd.Flags().StringVar(&dir, "dir", "", "create the repository in this `directory` instead of a temporary one")
	cmd.Flags().StringVar(&agent, "agent", "", "use the real agent of this `name`, claude or codex, which costs money")
	cmd.Flags().StringVar(&address, "web", "", "serve the dashboard, at this port or loopback `address` if one is given")
	cmd.Flags().Lookup("web").NoOptDefVal = web.AnyPort
	return cmd
}

func loadDemoSettings(ctx context.Context, dir string, useFakeAgent, hasDashboard bool) (app.Settings, error) {
	settings, err := app.LoadSettings(ctx, dir)
	if err != nil {
		return settings, err
	}
	// The user's notification and workspace settings do not apply to the demo repository.
	settings.Config.Notify, settings.Config.Workspace.Setup, settings.Config.Workspace.Copy = config.Notify{}, "", nil
	settings.Config.Merge, settings.Config.Fleet = config.Default().Merge, config.Default().Fleet
	settings.Config.Merge.Stack = true
	if useFakeAgent {
		settings.Config.Agent.Roles, settings.Config.Agent.Fallback = nil, config.Fallback{}
	}
	if useFakeAgent && hasDashboard {
		settings.Config.Agent.Command = append(settings.Config.Agent.Command, "--pace")
	}
	return settings, settings.DeleteState()
}

// runDemo runs one cycle, and then merges the plan's stacked parts as a user would.
func (s *session) runDemo(ctx context.Context, pipeline *core.Pipeline) error {
	if err := s.runCycle(ctx, pipeline); err != nil && !errors.Is(err, exitWaiting) { // the demo intentionally leaves a question open
		return err
	}
	jobs, err := s.repository.Reader.ListStatuses(ctx)
	if err != nil {
		return err
	}
	for _, part := range jobs {
		if part.Record.PartOf != "" && part.State() == job.InReview {
			s.terminal.Infof("\n$ drover merge %s", part.Record.Issue)
			if _, err := pipeline.Operator.MergeJob(ctx, part.Record.Issue); err != nil {
				return err
			}
		}
	}
	return nil
}
