// Package gitlab is the forge adapter for gitlab.com and self-managed GitLab, on any tier.
//
// Issues are read as work items over GraphQL, which returns 100 per request, including links and history. Nearly
// everything else uses the REST API.
package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
	"github.com/drover/drover/internal/tracker"
)

// Options select the project and the credentials.
type Options struct {
	URL    string // server URL, including any sub-path
	Repo   string // the project's full path: "acme/web/shop"
	Token  string
	Client *http.Client // nil selects the default httpclient client
	// MergePollDelay is the first delay while MergePullRequest polls. It doubles each time. Default: 100 ms.
	MergePollDelay time.Duration
}

// Forge is one project on a GitLab server.
type Forge struct {
	url, repo, token string
	api              *sdk.Client
	client           *http.Client
	mergePollDelay   time.Duration
	createLabelsMu   sync.Mutex  // serializes label creation
	isFreeSchema     atomic.Bool // the server's GraphQL schema has no work item statuses
}

var (
	_ forge.Forge           = (*Forge)(nil)
	_ tracker.Poller        = (*Forge)(nil)
	_ forge.Rerunner        = (*Forge)(nil)
	_ forge.PushRuleChecker = (*Forge)(nil)
)

// New validates o and returns a Forge. It sends no request.
func New(o Options) (*Forge, error) {
	address, err := forge.NormalizeServerURL(o.URL, "the server's URL", "https://gitlab.com")
	if err != nil {
		return nil, err
	}
	f := &Forge{url: address, repo: o.Repo, token: strings.TrimSpace(o.Token), mergePollDelay: cmp.Or(o.MergePollDelay, 100*time.Millisecond)}
	if parts := strings.Split(o.Repo, "/"); len(parts) < 2 || slices.ContainsFunc(parts, func(p string) bool { return strings.Trim(p, ".-") == "" }) {
		return nil, fmt.Errorf("forge.repo is %q: write the project's full path, such as acme/shop or acme/web/shop", o.Repo)
	}
	if err := forge.ValidateToken(f.token, "GITLAB_TOKEN", f.formatTokenHint()); err != nil {
		return nil, err
	}
	f.client = httpclient.RejectProxyResponses(o.Client, httpclient.API{Name: "GitLab", URL: f.url + "/api/"})
	f.api, err = sdk.NewAuthSourceClient(bearerAuth(f.token),
		sdk.WithBaseURL(f.url), sdk.WithHTTPClient(f.client),
		sdk.WithoutRetries(), sdk.WithCustomLimiter(noopLimiter{}), sdk.WithDetailedNotFoundErrors())
	return f, err
}

// bearerAuth sends the token in the Authorization header. The usual PRIVATE-TOKEN header would be forwarded on a
// redirect to any host.
type bearerAuth string

func (bearerAuth) Init(context.Context, *sdk.Client) error { return nil }

func (b bearerAuth) Header(context.Context) (key, value string, err error) {
	return "Authorization", "Bearer " + string(b), nil
}

// noopLimiter disables the SDK's rate limiter, because the HTTP client handles rate limits.
type noopLimiter struct{}

func (noopLimiter) Wait(context.Context) error { return nil }

// Info implements forge.RepositoryClient.
func (f *Forge) Info() forge.Info {
	projectPath := f.url + "/" + f.repo
	return forge.Info{
		Repo: f.repo, URL: projectPath,
		GitUser: "oauth2", GitPassword: f.token, // the only user name that works with every token type
		TemplatePaths:     []string{".gitlab/merge_request_templates/Default.md"},
		CodeOwnersFiles:   []forge.CodeOwnersFile{{Path: "CODEOWNERS"}, {Path: "docs/CODEOWNERS"}, {Path: ".gitlab/CODEOWNERS"}, {Path: ".github/CODEOWNERS"}},
		PullRequestPrefix: "!", ScopedLabels: true,
		NewPullRequestURL: projectPath + "/-/merge_requests/new?merge_request%5Bsource_branch%5D={head}&merge_request%5Btarget_branch%5D={base}",
	}
}

// pageSize is GitLab's maximum page size.
const pageSize = 100

func newListOptions() sdk.ListOptions { return sdk.ListOptions{PerPage: pageSize} }

// readAllPages reads every page of a REST listing.
func readAllPages[T any](ctx context.Context, page func(...sdk.RequestOptionFunc) ([]T, *sdk.Response, error)) ([]T, error) {
	return sdk.ScanAndCollect(func(next sdk.PaginationOptionFunc) ([]T, *sdk.Response, error) {
		return page(sdk.WithContext(ctx), next)
	})
}
