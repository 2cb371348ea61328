package azure

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
)

// apiVersion is the newest API version that Azure DevOps Server 2022 accepts.
const apiVersion = "7.0"

// request is one call of the API.
type request struct {
	operation string // for errors: "reading work item #7"
	method    string // default GET
	path      string // absolute URL without the query string
	query     url.Values
	version   string // overrides apiVersion, as for preview endpoints
	body      any
}

// listResponse is Azure's JSON envelope for an array.
type listResponse[T any] struct {
	Value []T `json:"value"`
}

func (f *Forge) projectAPIURL(path string) string { return f.projectURL() + "/_apis/" + path }

func (f *Forge) repoAPIURL(path string) string {
	return f.projectAPIURL("git/repositories/" + url.PathEscape(f.name) + path)
}

// doRequest is sendRequest for a project-scoped request. On a 404 it checks whether the project or repository itself
// is missing.
func (f *Forge) doRequest(ctx context.Context, r request, reply any) error {
	err := f.sendRequest(ctx, r, reply)
	if httpclient.HasStatus(err, http.StatusNotFound) {
		if _, err := f.getRepository(ctx); err != nil {
			return err
		}
	}
	return err
}

// sendRequest sends r. The response body is discarded if reply is nil, copied if reply is an io.Writer, and otherwise
// decoded into reply as JSON.
func (f *Forge) sendRequest(ctx context.Context, r request, reply any) error {
	req, err := f.newHTTPRequest(ctx, r)
	if err != nil {
		return fmt.Errorf("%s: %w", r.operation, err)
	}
	text, isTextResponse := reply.(io.Writer)
	if isTextResponse {
		req.Header.Set("Accept", "text/plain")
	}
	resp, err := f.client.Do(req)
	if err != nil {
		return wrapNetworkError(r.operation, err)
	}
	defer resp.Body.Close()
	if err := f.checkResponse(r.operation, resp); err != nil || reply == nil || resp.StatusCode == http.StatusNoContent {
		return err
	}
	if isTextResponse {
		_, err := io.Copy(text, resp.Body)
		return wrapNetworkError(r.operation, err)
	}
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return wrapNetworkError(r.operation, err)
	}
	if err := json.Unmarshal(bytes.TrimPrefix(body, []byte("\ufeff")), reply); err != nil {
		return fmt.Errorf("%w (%s)", f.newUnexpectedResponseError(r.operation), f.sanitizeMessage(err.Error()))
	}
	return nil
}

func (f *Forge) newHTTPRequest(ctx context.Context, r request) (*http.Request, error) {
	var body bytes.Buffer
	if r.body != nil {
		if err := json.NewEncoder(&body).Encode(r.body); err != nil {
			return nil, err
		}
	}
	query := url.Values{"api-version": {cmp.Or(r.version, apiVersion)}}
	maps.Copy(query, r.query)
	req, err := http.NewRequestWithContext(ctx, r.method, r.path+"?"+query.Encode(), &body)
	if err != nil {
		return nil, err
	}
	req.SetBasicAuth("", f.token)
	req.Header.Set("Accept", "application/json")
	req.Header.Set("X-TFS-FedAuthRedirect", "Suppress") // requests a 401 instead of the sign-in page
	if _, isPatch := r.body.(patch); isPatch {
		req.Header.Set("Content-Type", "application/json-patch+json")
	} else if r.body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	return req, nil
}

// readList reads a list with a single request.
func readList[T any](ctx context.Context, f *Forge, r request) ([]T, error) {
	var reply listResponse[T]
	err := f.doRequest(ctx, r, &reply)
	if err == nil && reply.Value == nil {
		err = f.newUnexpectedResponseError(r.operation)
	}
	return reply.Value, err
}

// paging holds an endpoint's pagination parameter names and a page size that the endpoint is known to honor.
type paging struct {
	top, skip string
	size      int
}

var defaultPaging = paging{"$top", "$skip", 100}

// readAllPages reads a list page by page.
func readAllPages[T any](ctx context.Context, f *Forge, r request, p paging) ([]T, error) {
	query := url.Values{p.top: {strconv.Itoa(p.size)}}
	maps.Copy(query, r.query)
	r.query = query
	var all []T
	for len(all) < maxListEntries {
		query.Set(p.skip, strconv.Itoa(len(all)))
		page, err := readList[T](ctx, f, r)
		if err != nil {
			return nil, err
		}
		if all = append(all, page...); len(page) < p.size {
			return all, nil
		}
	}
	return nil, fmt.Errorf("%s: %w: pagination did not end after %d entries", r.operation, forge.ErrUnavailable, maxListEntries)
}

// maxListEntries stops readAllPages if the server ignores the pagination parameters.
const maxListEntries = 100_000
