package gitea

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
)

// statusCode returns the HTTP status of resp, or 0 if resp is nil.
func statusCode(resp *sdk.Response) int {
	if resp == nil {
		return 0
	}
	return resp.StatusCode
}

// isInaccessible reports whether resp is a 404 or a 403.
func isInaccessible(resp *sdk.Response) bool {
	return statusCode(resp) == http.StatusNotFound || statusCode(resp) == http.StatusForbidden
}

// sanitizeError returns the message of err with the token redacted, truncated to one line.
func (f *Forge) sanitizeError(err error) string {
	return httpclient.SanitizeMessage(err.Error(), f.token)
}

// wrapError adds operation to a request's error and maps it to the forge package's errors. It returns nil if err is
// nil.
func (f *Forge) wrapError(operation string, resp *sdk.Response, err error) error {
	switch code := statusCode(resp); {
	case err == nil:
		return nil
	case errors.Is(err, forge.ErrUnavailable), errors.Is(err, forge.ErrDenied): // already classified
	case httpclient.IsDecodingError(err):
		err = fmt.Errorf("%w: the response of %s is not from Gitea's API: check forge.url (%s)", forge.ErrUnavailable, f.url, f.sanitizeError(err))
	case code < http.StatusMultipleChoices, errors.Is(err, context.Canceled):
		err = httpclient.WrapNetworkError(err)
	case code == http.StatusPreconditionFailed:
		err = fmt.Errorf("an open blocker prevents closing on Gitea: close the blocker, or remove the dependency (%s)", f.sanitizeError(err))
	default:
		err = httpclient.NewStatusError(code, f.sanitizeError(err), httpclient.AccessHints{
			Unauthorized: fmt.Sprintf("%s rejected GITEA_TOKEN: create a new token at %[1]s/user/settings/applications", f.url),
			Forbidden:    fmt.Sprintf("GITEA_TOKEN needs write access to %s and the scopes %s", f.fullName(), requiredScopes),
		})
	}
	return fmt.Errorf("%s: %w", operation, err)
}

// wrapRepositoryError is wrapError for a repository-scoped request. On a 404 it checks whether the repository itself
// is missing.
func (f *Forge) wrapRepositoryError(ctx context.Context, operation string, resp *sdk.Response, err error) error {
	if statusCode(resp) == http.StatusNotFound {
		if _, err := f.getRepository(ctx); err != nil {
			return err
		}
	}
	return f.wrapError(operation, resp, err)
}

// wrapReadError is wrapRepositoryError for reading one issue or pull request, where a 404 becomes forge.ErrNotFound.
func (f *Forge) wrapReadError(ctx context.Context, kind string, number int, resp *sdk.Response, err error) error {
	if statusCode(resp) != http.StatusNotFound {
		return f.wrapError(fmt.Sprintf("reading %s #%d", kind, number), resp, err)
	}
	if _, err := f.getRepository(ctx); err != nil {
		return err
	}
	return fmt.Errorf("%s #%d %w in %s", kind, number, forge.ErrNotFound, f.fullName())
}
