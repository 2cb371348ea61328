// Package gitea is the forge adapter for Gitea and Forgejo.
package gitea

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
)

// Options select the repository and the credentials.
type Options struct {
	URL      string // server URL, including any sub-path
	Repo     string // "acme/shop"
	Token    string
	Client   *http.Client // nil selects the default httpclient client
	CacheDir string       // directory of the issue cache; empty disables the cache
	// ReadyLabels lists the names that the ready label can have.
	ReadyLabels []string
	// ConflictCheckTimeout limits a merge's wait for Gitea's conflict check. The API returns the same response for a
	// conflict and for a check in progress. Default: 8 s.
	ConflictCheckTimeout time.Duration
}

// Forge is one repository on a Gitea or Forgejo server.
type Forge struct {
	url, token           string
	owner, name          string
	client               *http.Client
	readyLabels          []string
	cache                issueCache
	conflictCheckTimeout time.Duration
	createLabelsMu       sync.Mutex // serializes label creation, because Gitea allows duplicate names
	mergedHeads          sync.Map   // pull request number → the head commit that this Forge merged
}

var (
	_ forge.Forge        = (*Forge)(nil)
	_ forge.MergeQueue   = (*Forge)(nil)
	_ forge.SetupChecker = (*Forge)(nil)
)

const requiredScopes = "write:repository, write:issue, read:user and read:organization"

// New validates o and returns a Forge. It sends no request.
func New(o Options) (*Forge, error) {
	address, err := forge.NormalizeServerURL(o.URL, "the server's URL", "https://git.example.com")
	if err != nil {
		return nil, err
	}
	f := &Forge{url: address, token: strings.TrimSpace(o.Token), client: httpclient.RejectProxyResponses(o.Client, httpclient.API{Name: "Gitea", URL: address + "/api/", IsOwnResponse: isMissingActionsRoute})}
	f.cache.dir, f.readyLabels = o.CacheDir, o.ReadyLabels
	f.conflictCheckTimeout = cmp.Or(o.ConflictCheckTimeout, 8*time.Second)
	var ok bool
	if f.owner, f.name, ok = splitRepo(o.Repo); !ok {
		return nil, fmt.Errorf("forge.repo is %q: use the format owner/name, such as acme/shop", o.Repo)
	}
	if err := forge.ValidateToken(f.token, "GITEA_TOKEN", fmt.Sprintf("create a token at %s/user/settings/applications with %s", f.url, requiredScopes)); err != nil {
		return nil, err
	}
	return f, nil
}

func splitRepo(repo string) (owner, name string, ok bool) {
	owner, name, _ = strings.Cut(repo, "/")
	return owner, name, strings.Trim(owner, ".") != "" && strings.Trim(name, ".") != "" && !strings.Contains(name, "/")
}

func (f *Forge) fullName() string { return f.owner + "/" + f.name }

// newSDKClient returns a client for one call, because the SDK stores the context in the client.
func (f *Forge) newSDKClient(ctx context.Context) *sdk.Client {
	// NewClient cannot fail with the version check disabled. Forgejo's version numbers would break that check.
	client, _ := sdk.NewClient(f.url, sdk.SetGiteaVersion(""), sdk.SetContext(ctx), sdk.SetHTTPClient(f.client), sdk.SetToken(f.token))
	return client
}

// Info implements forge.RepositoryClient.
func (f *Forge) Info() forge.Info {
	return forge.Info{
		Repo: f.fullName(), URL: f.url + "/" + f.fullName(),
		GitUser: "drover", GitPassword: f.token, // token authentication accepts any user name
		TemplatePaths: []string{
			"pull_request_template.md", ".forgejo/pull_request_template.md", ".gitea/pull_request_template.md", ".github/pull_request_template.md",
		},
		CodeOwnersFiles: []forge.CodeOwnersFile{
			{Path: "CODEOWNERS", IsNative: true}, {Path: "docs/CODEOWNERS", IsNative: true}, {Path: ".gitea/CODEOWNERS", IsNative: true},
			{Path: ".forgejo/CODEOWNERS", IsNative: true}, {Path: ".github/CODEOWNERS"},
		},
	}
}

// CheckAccess implements forge.RepositoryClient.
func (f *Forge) CheckAccess(ctx context.Context) (string, error) {
	repo, err := f.getRepository(ctx)
	if err != nil {
		return "", err
	}
	api := f.newSDKClient(ctx)
	user, resp, err := api.GetMyUserInfo()
	if err != nil {
		return "", f.wrapError("reading the authenticated user", resp, err)
	}
	switch {
	case repo.Archived || repo.Mirror:
		return "", fmt.Errorf("%w: %s is archived or a mirror, so nothing can be pushed: convert to a regular repository in the repository's settings", forge.ErrDenied, f.fullName())
	case repo.Permissions == nil || !repo.Permissions.Push:
		return "", fmt.Errorf("%w: %s, whose token is in GITEA_TOKEN, may not push to %s: give that login write access", forge.ErrDenied, user.UserName, f.fullName())
	case !repo.HasPullRequests:
		return "", f.newFeatureDisabledError("pull requests")
	}
	// Gitea reveals a missing token scope only by rejecting a write. Number 0 never exists, so these requests change
	// nothing.
	if _, resp, err = api.EditIssue(f.owner, f.name, 0, sdk.EditIssueOption{}); err != nil && statusCode(resp) != http.StatusNotFound {
		return "", f.wrapError("probing write access to issues", resp, err)
	}
	if _, resp, err = api.EditPullRequest(f.owner, f.name, 0, sdk.EditPullRequestOption{}); err != nil && statusCode(resp) != http.StatusNotFound {
		return "", f.wrapError("probing write access to pull requests", resp, err)
	}
	if _, err := f.listOrganizationLabels(ctx); err != nil {
		return "", err
	}
	return user.UserName, nil
}

// getRepository reads the repository, and returns an error if its built-in issue tracker is disabled.
func (f *Forge) getRepository(ctx context.Context) (*sdk.Repository, error) {
	repo, resp, err := f.newSDKClient(ctx).GetRepo(f.owner, f.name)
	switch {
	case statusCode(resp) == http.StatusNotFound:
		return nil, fmt.Errorf("%w: %s has no repository %s that GITEA_TOKEN can access: check forge.url, forge.repo and the token", forge.ErrNoAccess, f.url, f.fullName())
	case err != nil:
		return nil, f.wrapError("reading "+f.fullName(), resp, err)
	case repo.InternalTracker == nil:
		return nil, f.newFeatureDisabledError("built-in issues")
	}
	return repo, nil
}

func (f *Forge) newFeatureDisabledError(feature string) error {
	return fmt.Errorf("%w: %s has %s disabled: enable the feature at %s/settings", forge.ErrDenied, f.fullName(), feature, f.Info().URL)
}
