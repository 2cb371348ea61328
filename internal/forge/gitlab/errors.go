package gitlab

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
)

func (f *Forge) formatTokenHint() string {
	return "create a token with the scope api at " + f.url + "/-/user_settings/personal_access_tokens"
}

// sanitizeMessage redacts the token in a server message and truncates the message to one line.
func (f *Forge) sanitizeMessage(message string) string {
	return httpclient.SanitizeMessage(message, f.token)
}

// getErrorMessage returns the sanitized message of a failed request.
func (f *Forge) getErrorMessage(err error) string {
	if reply, ok := errors.AsType[*sdk.ErrorResponse](err); ok {
		return f.sanitizeMessage(reply.Message)
	}
	return f.sanitizeMessage(err.Error())
}

func (f *Forge) newProjectNotFoundError() error {
	return fmt.Errorf("%w: %s has no project %s that GITLAB_TOKEN can access: check forge.url, forge.repo and the token", forge.ErrNoAccess, f.url, f.repo)
}

func (f *Forge) newFeatureDisabledError(feature string) error {
	return fmt.Errorf("%w: %s has %s disabled: enable the feature at %s/edit", forge.ErrDenied, f.repo, feature, f.Info().URL)
}

// wrapError adds operation to a request's error and maps it to the forge package's errors. It returns nil if err is
// nil.
func (f *Forge) wrapError(operation string, err error) error {
	if err == nil {
		return nil
	}
	switch code, message := sdk.StatusCode(err), f.getErrorMessage(err); {
	case errors.Is(err, context.Canceled), errors.Is(err, forge.ErrUnavailable): // already classified
	case code == http.StatusNotFound && strings.Contains(message, "Project Not Found"):
		return f.newProjectNotFoundError()
	case code == http.StatusNotFound && strings.HasPrefix(message, "{message:"):
		err = fmt.Errorf("%w in %s", forge.ErrNotFound, f.repo)
	case code == http.StatusNotFound, httpclient.IsDecodingError(err):
		err = fmt.Errorf("%w: the response of %s is not from GitLab's API: check forge.url", forge.ErrUnavailable, f.url)
	case code == 0:
		err = httpclient.WrapNetworkError(err)
	case code >= http.StatusInternalServerError: // the message is often an HTML page
		err = httpclient.NewStatusError(code, "", httpclient.AccessHints{})
	default:
		err = httpclient.NewStatusError(code, message, httpclient.AccessHints{
			Unauthorized: fmt.Sprintf("%s rejected GITLAB_TOKEN, which may have expired: %s", f.url, f.formatTokenHint()),
			Forbidden:    "GITLAB_TOKEN needs the scope api, and the token's user needs the role Developer in " + f.repo,
		})
	}
	return fmt.Errorf("%s: %w", operation, err)
}
