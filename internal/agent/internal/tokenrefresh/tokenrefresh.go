// Package tokenrefresh refreshes a subscription login by running the user's agent program.
//
// A refresh token is single-use and valid for months, so it is never passed to a call. Tokens are never read back
// from a call, which could substitute another account's tokens. A call uses only the access token, and the refresh
// runs separately in the user's config directory. No copy needs to be synced back or can be lost in a crash.
package tokenrefresh

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/environ"
)

const refreshTimeout = time.Minute

// ErrLoginRevoked indicates a login that a refresh cannot restore.
var ErrLoginRevoked = errors.New("the subscription's login is no longer valid")

// Expiry is a token's expiration time in Unix milliseconds, or 0 if unknown.
type Expiry int64

// IsWithin reports whether the token expires within d. It returns false for an unknown expiry; such a token is
// refreshed after it is rejected.
func (e Expiry) IsWithin(d time.Duration) bool {
	return e > 0 && time.Until(time.UnixMilli(int64(e))) < d
}

// Login is a subscription login in the user's config directory.
type Login struct {
	Dir          string
	LoginCommand string // the command that logs in
	// ReadAccessToken reads the access token, which is empty after a logout.
	ReadAccessToken func() (string, error)
	// RunRefresh makes the program refresh the login. The resulting credentials file determines success.
	RunRefresh func(context.Context) error
}

// ReplaceToken obtains an access token different from oldToken. A file lock serializes the calls of all drover
// processes, and only the first one refreshes.
func (l Login) ReplaceToken(ctx context.Context, oldToken string) error {
	lock := flock.New(filepath.Join(l.Dir, "drover.lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	var refreshErr error
	token, err := l.ReadAccessToken()
	if err == nil && token == oldToken {
		// Killing the program between the server's response and the write of the new tokens would lose the login.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), refreshTimeout)
		defer cancel()
		refreshErr = l.RunRefresh(ctx)
		token, err = l.ReadAccessToken()
	}
	switch {
	case err != nil:
		return err
	case token == "", errors.Is(refreshErr, ErrLoginRevoked):
		return fmt.Errorf("%w: run `%s`", ErrLoginRevoked, l.LoginCommand)
	case token != oldToken:
		return nil
	case refreshErr != nil:
		return refreshErr
	}
	return errors.New("the refresh produced no new access token")
}

// RefreshBeforeCall replaces a token that is about to expire. If the refresh fails and expired is false, the call
// can still start with oldToken.
func (l Login) RefreshBeforeCall(ctx context.Context, oldToken string, expired bool, host agent.Host) (*agent.Outage, error) {
	switch err := l.ReplaceToken(ctx, oldToken); {
	case err == nil, ctx.Err() != nil:
		return nil, ctx.Err()
	case !expired:
		host.LogLine("The subscription's login expires soon, and could not be refreshed yet: " + err.Error())
		return nil, nil
	case errors.Is(err, ErrLoginRevoked):
		return &agent.Outage{Kind: agent.Auth, Detail: err.Error()}, nil
	default:
		return &agent.Outage{Kind: agent.Unavailable, Detail: "the subscription's login could not be refreshed: " + err.Error()}, nil
	}
}

// RefreshAfterCall refreshes oldToken after an auth outage. On success it returns an outage with a short retry
// delay, and otherwise outage unchanged.
func (l Login) RefreshAfterCall(ctx context.Context, oldToken string, outage *agent.Outage) *agent.Outage {
	if outage == nil || outage.Kind != agent.Auth || l.ReplaceToken(ctx, oldToken) != nil {
		return outage
	}
	return &agent.Outage{Kind: agent.Unavailable, RetryAfter: time.Second, Detail: "the subscription's login was refused, and has been refreshed"}
}

// NewCommand returns a command that runs outside the sandbox, because the sandbox hides the user's config directory.
// argv, env and stdin must not contain data from an agent or a repository.
func NewCommand(ctx context.Context, dir string, argv, env []string, getenv func(string) string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	// A separate process group does not receive the SIGINT that stops drover.
	cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Setpgid: true}
	// A wrapper's child would outlive the wrapper, and hold its pipes.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	baseEnv := environ.Select(getenv, `PATH HOME USER SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS
		HTTPS_PROXY HTTP_PROXY ALL_PROXY NO_PROXY https_proxy http_proxy all_proxy no_proxy`)
	cmd.Env = append(append([]string{}, baseEnv.Entries()...), env...) // a nil Env would inherit drover's entire environment
	return cmd
}
