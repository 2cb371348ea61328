package tracker

import "context"

// AccessChecker reads the permissions of the logins of a tracker or a code host.
type AccessChecker interface {
	// CheckAccess verifies the credentials and returns their login. It returns forge.ErrDenied, naming the missing permission,
	// unless the login can push and write issues and pull requests.
	CheckAccess(ctx context.Context) (login string, err error)
	// CheckWriteAccess reports whether each of logins has write access. The result has an entry for every login; an
	// unknown login maps to false.
	CheckWriteAccess(ctx context.Context, logins []string) (map[string]bool, error)
}
