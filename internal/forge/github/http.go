package github

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
)

// errQueryTooExpensive indicates that GitHub aborted a request that might succeed with a smaller page size.
var errQueryTooExpensive = errors.New("GitHub could not finish the request")

// sendRequest returns the headers and body of a successful response, and a descriptive error otherwise.
func (f *Forge) sendRequest(ctx context.Context, method, address string, body []byte) (http.Header, []byte, error) {
	resp, err := f.openResponse(ctx, method, address, body)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	responseBody, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, nil, httpclient.WrapNetworkError(err)
	}
	return resp.Header, responseBody, nil
}

// openResponse is sendRequest for a caller that reads and closes the body. If an App's token is rejected, the request
// has had no effect, and is retried once with a new token.
func (f *Forge) openResponse(ctx context.Context, method, address string, body []byte) (*http.Response, error) {
	for rejected := ""; ; {
		token, err := f.GetToken(ctx, rejected)
		if err != nil {
			return nil, err
		}
		req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		req.Header.Set("Authorization", "Bearer "+token)
		if body != nil {
			req.Header.Set("Content-Type", "application/json")
		}
		resp, err := f.sendAuthorized(req)
		if f.app.ID == 0 || rejected != "" || !httpclient.HasStatus(err, http.StatusUnauthorized) {
			return resp, err
		}
		rejected = token
	}
}

// sendAuthorized sends a request that has its Authorization header. An unsuccessful response is a
// *httpclient.StatusError.
func (f *Forge) sendAuthorized(req *http.Request) (*http.Response, error) {
	req.Header.Set("User-Agent", "drover")
	req.Header.Set("Accept", "application/vnd.github+json")
	resp, err := f.client.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		// Remove the query: in a log URL it is a signature that grants read access.
		failure.URL, _, _ = strings.Cut(failure.URL, "?")
	}
	if err != nil {
		return nil, err
	}
	if resp.StatusCode == http.StatusOK || resp.StatusCode == http.StatusCreated {
		return resp, nil
	}
	defer resp.Body.Close()
	var responseBody struct{ Message string }
	_ = json.NewDecoder(resp.Body).Decode(&responseBody) // a proxy's error page has no message, and the status is sufficient
	return nil, f.newStatusError(resp.StatusCode, responseBody.Message)
}

// restURL returns the REST API URL of path, which is relative to the repository and formatted with args.
func (f *Forge) restURL(path string, args ...any) string {
	return f.restBaseURL + "/repos/" + f.repo() + fmt.Sprintf(path, args...)
}

func (f *Forge) newStatusError(statusCode int, message string) error {
	e := httpclient.NewStatusError(statusCode, f.sanitizeMessage(message), httpclient.AccessHints{
		Unauthorized: fmt.Sprintf("%s rejected the token: %s", f.webURL.Host, f.formatLoginHint()),
		Forbidden:    f.formatPermissionHint(),
	})
	switch {
	case statusCode == http.StatusNotFound:
		e.Err = f.newInaccessibleRepoError()
	case httpclient.IsGatewayTimeout(statusCode):
		e.Err = fmt.Errorf("%w: %w (%s)", forge.ErrUnavailable, errQueryTooExpensive, e.FormatResponse())
	case !errors.Is(e, forge.ErrDenied):
		e.Err = fmt.Errorf("request to %s: %w", f.webURL.Host, e.Err)
	}
	return e
}

func (f *Forge) formatLoginHint() string {
	if f.app.ID != 0 {
		return fmt.Sprintf("check that the App %d is still installed on %s", f.app.ID, f.repo())
	}
	return "set GH_TOKEN to a valid token, or run `gh auth login --hostname " + f.webURL.Host + "`"
}

func (f *Forge) newInaccessibleRepoError() error {
	return fmt.Errorf("%w: %s has no repository %s that the token can access: check forge.url and forge.repo, and give the token access to the repository",
		forge.ErrNoAccess, f.webURL.Host, f.repo())
}

func (f *Forge) newForbiddenError(message string) error {
	return fmt.Errorf("%w: %s (%s)", forge.ErrDenied, f.formatPermissionHint(), message)
}

func (f *Forge) formatPermissionHint() string {
	if f.app.ID != 0 {
		return cmp.Or(f.getInstallation().describeMissingPermissions(requiredPermissions), "check the App's permissions, and the rules of "+f.repo())
	}
	return "the token needs the repo scope, or write access to the contents, issues and pull requests of " + f.repo()
}

// sanitizeMessage redacts tokens from the server's message and truncates it to one line for use in an error.
func (f *Forge) sanitizeMessage(message string) string {
	return httpclient.SanitizeMessage(message, f.ListTokens()...)
}

// GetRevision implements tracker.Poller by hashing the most recently updated issues and pull requests. It requests five,
// because GitHub sorts by timestamps with a resolution of one second.
func (f *Forge) GetRevision(ctx context.Context) (string, error) {
	header, body, err := f.sendRequest(ctx, http.MethodGet, f.restURL("/issues?state=all&sort=updated&direction=desc&per_page=5"), nil)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%x", sha256.Sum256(append(body, header.Get("Etag")...))), nil
}

// beginWrite waits for the write lock and the rate limiter. The caller must call release after the write.
func (f *Forge) beginWrite(ctx context.Context) (release func(), err error) {
	if err := f.writeLock.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	if err := f.writeLimiter.Wait(ctx); err != nil {
		f.writeLock.Release(1)
		return nil, err
	}
	return func() { f.writeLock.Release(1) }, nil
}
