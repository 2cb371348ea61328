package azure

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
)

// responseError is an HTTP error response from Azure.
type responseError struct {
	status    *httpclient.StatusError
	operation string
	typeKey   string // the name of the server's exception
}

func (e *responseError) Error() string { return e.operation + ": " + e.status.Error() }
func (e *responseError) Unwrap() error { return e.status }

// isPermanentClientError reports whether err is a 4xx response that a retry would not fix.
func isPermanentClientError(err error) bool {
	response, ok := errors.AsType[*responseError](err)
	return ok && response.status.StatusCode/100 == 4 && !errors.Is(err, forge.ErrUnavailable)
}

// sanitizeMessage redacts the token in a server message and truncates the message to one line.
func (f *Forge) sanitizeMessage(message string) string {
	return httpclient.SanitizeMessage(message, f.token)
}

func (f *Forge) newUnexpectedResponseError(operation string) error {
	return fmt.Errorf("%s: the response of %s is not from the Azure DevOps API: check forge.url", operation, f.url)
}

// wrapNetworkError is httpclient.WrapNetworkError, and adds operation to the message.
func wrapNetworkError(operation string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", operation, httpclient.WrapNetworkError(err))
}

// checkResponse returns a responseError for resp, or nil if the request succeeded.
func (f *Forge) checkResponse(operation string, resp *http.Response) error {
	code := resp.StatusCode
	if code < http.StatusMultipleChoices && code != http.StatusNonAuthoritativeInfo {
		return nil
	}
	var body azuredevops.WrappedError
	_ = json.NewDecoder(resp.Body).Decode(&body) // a proxy's error page is not JSON and leaves body empty
	e := httpclient.NewStatusError(code, f.sanitizeMessage(deref(body.Message)), httpclient.AccessHints{
		Unauthorized: fmt.Sprintf("%s rejected AZURE_DEVOPS_PAT: the token is invalid, has expired or lacks a scope; %s", f.url, f.formatTokenHint()),
		Forbidden:    "the user of AZURE_DEVOPS_PAT lacks a permission: add that user to the Contributors of " + f.project,
	})
	location, _, _ := strings.Cut(resp.Header.Get("Location"), "?")
	switch {
	case code != http.StatusUnauthorized && isAuthFailure(resp):
		e.Err = fmt.Errorf("%w: %s rejected AZURE_DEVOPS_PAT and sent a sign-in page: the token is invalid, has expired or is for another organization; %s",
			forge.ErrNoAccess, f.url, f.formatTokenHint())
	case code < http.StatusBadRequest:
		e.Err = fmt.Errorf("%w: the forge has moved to %s: correct forge.url", forge.ErrUnavailable, f.sanitizeMessage(location))
	case code == http.StatusNotFound:
		e.Err = fmt.Errorf("%w in %s", forge.ErrNotFound, f.Info().Repo)
	case deref(body.TypeKey) == "VssVersionOutOfRangeException":
		e.Err = fmt.Errorf("the server version is unsupported: drover requires Azure DevOps Server 2022 or later (%s)", e.Message)
	}
	return &responseError{e, operation, deref(body.TypeKey)}
}

// isAuthFailure reports whether resp rejects the token: a 401, a 203 or a sign-in redirect. The body need not be JSON.
func isAuthFailure(resp *http.Response) bool {
	location, _, _ := strings.Cut(resp.Header.Get("Location"), "?")
	code := resp.StatusCode
	return code == http.StatusUnauthorized || code == http.StatusNonAuthoritativeInfo || code/100 == 3 && isSignInURL(location)
}

func isSignInURL(location string) bool {
	location = strings.ToLower(location)
	return strings.Contains(location, "signin") || strings.Contains(location, "login")
}
