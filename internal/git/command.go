// Package git runs the git executable on drover's mirror of a repository.
//
// Every command gets a fixed configuration, plus the user's settings for identity, signing and remote access. No hook,
// filter or diff driver runs except Git LFS, regardless of what an agent has written in a workspace.
package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// commandTimeout is the deadline of each git subprocess. It is sized for the initial fetch of a large repository.
const commandTimeout = 30 * time.Minute

// executablePath caches the PATH lookup of git. If git is not found, each command repeats the lookup and fails.
var executablePath = sync.OnceValue(func() string {
	path, _ := exec.LookPath("git")
	return cmp.Or(path, "git")
})

// runner runs git in one directory with one environment.
type runner struct {
	dir       string
	env       []string
	mirrorDir string // directory of the mirror that the commands use, if any
	// failOnWarning treats any output on stderr as an error.
	failOnWarning bool
	// credentials is set for commands that may contact the forge.
	credentials        *Credentials
	usesPreemptiveAuth bool
}

func (g runner) withEnv(env ...string) runner {
	g.env = slices.Concat(g.env, env)
	return g
}

// run returns git's stdout without the trailing newline, even if the command fails.
func (g runner) run(ctx context.Context, args ...string) (string, error) {
	return g.runWithInput(ctx, "", args...)
}

func (g runner) runWithInput(ctx context.Context, stdin string, args ...string) (string, error) {
	if g.credentials != nil {
		return g.runWithCredentials(ctx, stdin, args...)
	}
	var stdout bytes.Buffer
	err := g.runStreaming(ctx, newStdinReader(stdin), &stdout, args...)
	return strings.TrimSuffix(stdout.String(), "\n"), err
}

// newStdinReader returns nil for empty text, which avoids creating a pipe.
func newStdinReader(text string) io.Reader {
	if text == "" {
		return nil
	}
	return strings.NewReader(text)
}

func (g runner) runStreaming(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, executablePath(), args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = g.dir, g.env, stdout, &stderr
	cmd.Stdin = stdin
	// In a new session git cannot prompt for a password, and Ctrl-C does not interrupt a push.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) } // git removes its lock files on SIGTERM
	cmd.WaitDelay = 2 * time.Second

	err := cmd.Run()
	if err != nil && ctx.Err() == nil && !errors.Is(err, exec.ErrWaitDelay) && cmd.ProcessState.ExitCode() != 1 { // exit code 1 is a negative result, not a failure
		if localErr := g.checkLocalFailure(); localErr != nil {
			return localErr
		}
	}
	var exit *exec.ExitError
	switch {
	case err == nil && g.failOnWarning && stderr.Len() > 0:
		return newError(args[0], 0, stderr.String())
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // an SSH master or a credential cache may keep the pipes open
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("git %s: %w", args[0], ctx.Err())
	case errors.As(err, &exit):
		return newError(args[0], exit.ExitCode(), stderr.String())
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("git is not on PATH: install git 2.38 or later")
	}
	return fmt.Errorf("git %s: %w", args[0], err)
}

// splitNUL splits git's NUL-separated output.
func splitNUL(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// CheckVersion returns the version of the git program, and fails if it is too old.
func CheckVersion(ctx context.Context) (string, error) {
	out, err := runner{}.run(ctx, "version")
	if err != nil {
		return "", err
	}
	var major, minor int
	if _, err := fmt.Sscanf(out, "git version %d.%d", &major, &minor); err != nil || major*100+minor < 238 {
		return "", fmt.Errorf("%s is unsupported: install git 2.38 or later", out)
	}
	return strings.Fields(out)[2], nil
}
