// Package cli implements drover's command line. Each command has one file that parses flags, makes one call and
// prints the result.
package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/term"
)

// exitStatus is an error that only sets the exit status; the command has already printed its output.
type exitStatus int

const (
	exitFailed  exitStatus = 1
	exitUsage   exitStatus = 2
	exitWaiting exitStatus = 3
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// usageError is a mistake in the command line.
type usageError struct{ error }

func newUsageError(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// commandContext is the state shared by all commands.
type commandContext struct {
	terminal *term.Terminal
	// argsAccepted is set once cobra has accepted the command line.
	argsAccepted bool
	logFormat    logFormat
	liveJobs     report.LiveJobs
	printedURLs  sync.Map
}

// Main runs the command in os.Args, and returns the exit status.
func Main() int {
	a := &commandContext{terminal: term.New()}
	cmd, err := a.newRootCommand().ExecuteContextC(context.Background())
	var code exitStatus
	switch {
	case err == nil:
	case errors.As(err, &code):
	case errors.Is(err, context.Canceled):
		a.terminal.Infof("Interrupted.")
		code = exitFailed
	case !a.argsAccepted || errors.As(err, &usageError{}):
		a.terminal.Errorf("drover: %v\nSee `%s --help`.", err, cmd.CommandPath())
		code = exitUsage
	default:
		a.terminal.Errorf("drover: %v", err)
		code = exitFailed
	}
	return int(code)
}

// NewCommandTree returns the root command, from which the manual is generated.
func NewCommandTree() *cobra.Command { return (&commandContext{terminal: term.New()}).newRootCommand() }

func (a *commandContext) newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "drover",
		Short: "Turn ready issues into reviewed pull requests",
		Long: "drover selects ready issues from a board, runs coding agents on them in parallel,\n" +
			"and opens reviewed pull requests. Start with `drover demo`.",
		Version:       getVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().Var(logFormatFlag{a}, "log-format", "write progress and errors as text, or as one json object per line")
	cobra.EnableCommandSorting = false
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Set up", []*cobra.Command{a.newDemoCommand(), a.newInitCommand(), a.newDoctorCommand(), a.newScheduleCommand()}},
		{"Work", []*cobra.Command{a.newRunCommand(), a.newPickupCommand(), a.newWatchCommand(), a.newWorkerCommand()}},
		{"Plan", []*cobra.Command{a.newDefineCommand(), a.newPartitionCommand(), a.newDropCommand(), a.newArchitectCommand()}},
		{"Inspect", []*cobra.Command{a.newBoardCommand(), a.newStatusCommand(), a.newLogsCommand(), a.newReportCommand(), a.newWebCommand()}},
		{"Control", []*cobra.Command{a.newAnswerCommand(), a.newMergeCommand(), a.newStopCommand(), a.newCheckoutCommand(), a.newReleaseCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, cmd := range group.commands {
			run := cmd.RunE
			cmd.GroupID, cmd.RunE = group.title, func(cmd *cobra.Command, args []string) error {
				a.argsAccepted = true
				return run(cmd, args)
			}
			if check := cmd.Args; check != nil {
				cmd.Args = func(cmd *cobra.Command, args []string) error {
					if check(cmd, args) != nil {
						return fmt.Errorf("%s, expected `drover %s`", describeArgs(args), cmd.Use)
					}
					return nil
				}
			}
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(newFakeAgentCommand())
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Args = func(_ *cobra.Command, topic []string) error {
			_, _, err := root.Find(topic)
			return err
		}
	}
	return root
}

func describeArgs(args []string) string {
	if len(args) == 0 {
		return "got no argument"
	}
	return fmt.Sprintf("got %q", strings.Join(args, " "))
}
