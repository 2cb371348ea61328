package gitea

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	sdk "code.gitea.io/sdk/gitea"
)

// apiPath formats an API path below the repository's API path.
func (f *Forge) apiPath(format string, args ...any) string {
	return "/api/v1/repos" + f.webPath() + fmt.Sprintf(format, args...)
}

func (f *Forge) webPath() string { return "/" + url.PathEscape(f.owner) + "/" + url.PathEscape(f.name) }

// openRequest sends a request for which the SDK has no working method. For an error status, the error is Gitea's
// message. On success, the caller must close the body.
func (f *Forge) openRequest(ctx context.Context, method, path string, payload []byte) (*sdk.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, f.url+path, bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "token "+f.token)
	req.Header.Set("Content-Type", "application/json")
	resp, err := f.client.Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		defer resp.Body.Close()
		body, _ := io.ReadAll(resp.Body) // the status is enough
		var errorBody struct{ Message string }
		_ = json.Unmarshal(body, &errorBody) // a proxy's error page is not JSON
		err = errors.New(cmp.Or(errorBody.Message, string(body)))
	}
	return &sdk.Response{Response: resp}, err
}

// sendRequest is openRequest, and reads the entire response body.
func (f *Forge) sendRequest(ctx context.Context, method, path string, payload []byte) ([]byte, *sdk.Response, error) {
	resp, err := f.openRequest(ctx, method, path, payload)
	if err != nil {
		return nil, resp, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return body, resp, err
}

// getJSON sends a GET request to path and decodes the JSON response into result.
func (f *Forge) getJSON(ctx context.Context, path string, result any) (*sdk.Response, error) {
	body, resp, err := f.sendRequest(ctx, http.MethodGet, path, nil)
	if err != nil {
		return resp, err
	}
	return resp, json.Unmarshal(body, result)
}
