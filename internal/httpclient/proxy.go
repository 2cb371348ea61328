package httpclient

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/drover/drover/internal/forge"
)

// API describes a forge's JSON API, so that replies from a proxy in front of it can be recognized.
type API struct {
	Name string // "Gitea"
	// URL is the prefix of the API's addresses.
	URL string
	// IsOwnResponse, if set, identifies non-JSON responses that come from the forge itself.
	IsOwnResponse func(*http.Response) bool
}

// RejectProxyResponses returns a copy of client, or of the default client for nil, on which an API request fails with
// forge.ErrUnavailable if it is answered by a login page or an error page. Otherwise a proxy's 404 would mean that an
// issue does not exist, and a login page's 200 that a write has succeeded. AsStream requests are not checked.
func RejectProxyResponses(client *http.Client, api API) *http.Client {
	checked := *OrDefault(client)
	next := checked.Transport
	if next == nil {
		next = http.DefaultTransport
	}
	checked.Transport = proxyFilter{api, next}
	return &checked
}

type proxyFilter struct {
	api  API
	next http.RoundTripper
}

// ambiguousStatuses are the error statuses that adapters interpret and that proxies also send.
var ambiguousStatuses = []int{
	http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusProxyAuthRequired, http.StatusGone,
}

func (p proxyFilter) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := p.next.RoundTrip(req)
	if err != nil || isStream(req.Context()) || !p.isAPIRequest(req) || p.api.IsOwnResponse != nil && p.api.IsOwnResponse(resp) {
		return resp, err
	}
	body, err := io.ReadAll(resp.Body)
	_ = resp.Body.Close()
	if err != nil {
		return nil, WrapNetworkError(err)
	}
	if p.isProxyResponse(req, resp, bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))) {
		return nil, fmt.Errorf("%w: the response (HTTP %d) is not from %s's API: if this persists, check forge.url and any proxy in front of the forge",
			forge.ErrUnavailable, resp.StatusCode, p.api.Name)
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

// isAPIRequest reports whether req, or the original request of its redirect chain, targets the API.
func (p proxyFilter) isAPIRequest(req *http.Request) bool {
	for req.Response != nil && req.Response.Request != nil {
		req = req.Response.Request
	}
	return strings.HasPrefix(req.URL.String(), p.api.URL)
}

func (p proxyFilter) isProxyResponse(req *http.Request, resp *http.Response, body []byte) bool {
	switch location, err := resp.Location(); {
	case resp.StatusCode/100 == 2:
		return len(body) > 0 && body[0] != '{' && body[0] != '[' && !json.Valid(body)
	case resp.StatusCode/100 == 3 && err == nil:
		// A GET follows the redirect, and the final response is checked. A write cannot follow it.
		return req.Method != http.MethodGet && !p.isAPILocation(req, location)
	}
	return slices.Contains(ambiguousStatuses, resp.StatusCode) && (!json.Valid(body) || string(body) == "{}")
}

// isAPILocation reports whether a redirect stays in the API, as after a rename or a move to another host.
func (p proxyFilter) isAPILocation(req *http.Request, location *url.URL) bool {
	return strings.HasPrefix(location.String(), p.api.URL) || strings.HasSuffix(location.Path, req.URL.Path)
}
