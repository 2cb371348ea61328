package forge

import (
	"errors"
	"fmt"

	"github.com/drover/drover/internal/tracker"
)

// Adapters wrap these sentinel errors in a message that names the cause and the fix and contains no token.
var (
	// ErrNotFound indicates that an issue or a pull request does not exist.
	ErrNotFound = tracker.ErrNotFound
	// ErrDenied indicates that the credentials are missing, are rejected, lack a permission, or cannot access the
	// repository.
	ErrDenied = errors.New("access denied")
	// ErrNoAccess is the ErrDenied for rejected credentials or an inaccessible repository. It affects every request and a
	// proxy can cause it temporarily, so it is not attributable to a single job.
	ErrNoAccess = fmt.Errorf("%w", ErrDenied)
	// ErrUnavailable indicates a transient failure: a network error, a server error or a rate limit. A write that fails
	// with ErrUnavailable may still have been applied.
	ErrUnavailable = errors.New("the forge is unavailable")
	// ErrRateLimited accompanies ErrUnavailable if the rate limit lasts longer than one more minute.
	ErrRateLimited = errors.New("rate limited")
)
