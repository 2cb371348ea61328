package runner

import (
	"context"
	"fmt"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
	"github.com/drover/drover/internal/sandbox"
)

const maxListedFiles = 5

// recordFilePattern matches logs and git's records of remotes. Installed packages work without a credential in those.
var recordFilePattern = lazyregexp.Regexp(`\.log$|(^|/)FETCH_HEAD$|(\.git|/cache/vcs/[0-9a-f]+)/(modules/.+/)?(config$|logs/)|/cache/vcs/[0-9a-f]+\.info$`)

// RunShell implements workspace.Runner: it runs setup. It returns a *CommandError if command fails, times out, or
// leaves a secret of workspace.setup_env in a file that may not work without it.
func (s *session) RunShell(ctx context.Context, command string) error {
	defer s.prefetchRegistries(ctx)()
	setupErr := s.runSequence(ctx, sandbox.Command{Env: s.localRunner.SetupEnv}, command)
	leaks, err := s.maskSetupSecrets()
	if err != nil {
		return fmt.Errorf("remove the values of workspace.setup_env from the workspace: %w", err)
	}
	if len(leaks) == 0 {
		return setupErr
	}
	if extra := len(leaks) - maxListedFiles; extra > 0 {
		leaks = append(leaks[:maxListedFiles], fmt.Sprint(extra, " more files"))
	}
	message := fmt.Sprintf("[workspace.setup left a value of workspace.setup_env in %s, where agents and checks could read it: "+
		"write credentials under $HOME, which is discarded after setup; set a value that is not secret in the command itself]", strings.Join(leaks, ", "))
	if s.LogLine(message); setupErr != nil {
		return setupErr
	}
	return &CommandError{Command: command, Log: message}
}

// maskSetupSecrets overwrites the secrets in all that setup can leave for later runs. It returns the files that
// held one, apart from those that recordFilePattern matches.
func (s *session) maskSetupSecrets() (leaks []string, err error) {
	var command sandbox.Command
	s.workspace.ConfigureCommand(&command)
	for _, root := range []struct{ directory, prefix string }{{command.Dir, ""}, {command.Cache, "<cache>/"}} {
		changed, err := s.localRunner.SetupSecrets.MaskDirectory(root.directory)
		if err != nil {
			return nil, err
		}
		for _, name := range changed {
			if recordFilePattern().MatchString(name) {
				s.LogLine("[removed a value of workspace.setup_env from " + root.prefix + name + "]")
			} else {
				leaks = append(leaks, root.prefix+name)
			}
		}
	}
	return leaks, nil
}
