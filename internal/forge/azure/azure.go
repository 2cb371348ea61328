// Package azure is the forge adapter for Azure DevOps Services and Server. Issues are the work items of the
// repository's project.
//
// The package uses the types of Microsoft's SDK but not its client, which starts with a discovery request and writes a
// package variable on every response without a lock. Work items have local types, because the SDK leaves their fields
// untyped.
package azure

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/git"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
	"github.com/drover/drover/internal/tracker"
)

// Options select the repository and the credentials.
type Options struct {
	URL    string // organization or collection URL: "https://dev.azure.com/acme"
	Repo   string // "Project Name/repository"
	Token  string
	Client *http.Client // nil selects the default httpclient client
	// MergePollDelay is the first delay while MergePullRequest polls. It doubles each time. Default: 50 ms.
	MergePollDelay time.Duration
}

// Forge is one repository on Azure DevOps.
type Forge struct {
	url, token     string
	project, name  string
	client         http.Client
	mergePollDelay time.Duration

	repo           lazyValue[git.GitRepository]
	currentUser    lazyValue[identity]
	processes      sync.Map // lowercase project name → process
	identityIDs    sync.Map // login → identity ID, collected from responses
	lastWriteTimes sync.Map // login → time of the latest evidence of write access

	pushesReadUntil atomic.Pointer[time.Time] // lastWriteTimes includes every push up to this time

	completedPullRequests sync.Map // number → git.GitPullRequest
}

var (
	_ forge.Forge           = (*Forge)(nil)
	_ tracker.Poller        = (*Forge)(nil)
	_ forge.Rerunner        = (*Forge)(nil)
	_ forge.PushRuleChecker = (*Forge)(nil)
)

const (
	requiredScopes       = "Code (read and write), Work Items (read and write) and Build (read and execute)"
	maxDescriptionLength = 4000
)

// New validates o and returns a Forge. It sends no request.
func New(o Options) (*Forge, error) {
	address, err := forge.NormalizeServerURL(o.URL, "the URL of the organization or collection", "https://dev.azure.com/acme")
	if err != nil {
		return nil, err
	}
	f := &Forge{url: address, token: strings.TrimSpace(o.Token), client: *httpclient.RejectProxyResponses(o.Client, httpclient.API{Name: "Azure DevOps", URL: address, IsOwnResponse: isAuthFailure})}
	f.mergePollDelay = cmp.Or(o.MergePollDelay, 50*time.Millisecond)
	// Do not follow redirects: the sign-in page must not be mistaken for an API response.
	f.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	f.project, f.name, _ = strings.Cut(o.Repo, "/")
	if strings.Trim(f.project, ".") == "" || strings.Trim(f.name, ".") == "" || strings.Contains(f.name, "/") {
		return nil, fmt.Errorf("forge.repo is %q: use the format project/repository, such as \"Web Shop/shop\"", o.Repo)
	}
	if err := forge.ValidateToken(f.token, "AZURE_DEVOPS_PAT", f.formatTokenHint()); err != nil {
		return nil, err
	}
	return f, nil
}

func (f *Forge) formatTokenHint() string {
	return fmt.Sprintf("create a token at %s/_usersSettings/tokens with the scopes %s", f.url, requiredScopes)
}

func (f *Forge) projectURL() string { return f.url + "/" + url.PathEscape(f.project) }

// Info implements forge.RepositoryClient.
func (f *Forge) Info() forge.Info {
	repoURL := f.projectURL() + "/_git/" + url.PathEscape(f.name)
	var templates []string
	for _, dir := range []string{".azuredevops/", ".vsts/", "docs/", ""} {
		templates = append(templates, dir+"pull_request_template.md", dir+"pull_request_template.txt")
	}
	return forge.Info{
		Repo: f.project + "/" + f.name, URL: repoURL, TemplatePaths: templates,
		GitUser: "drover", GitPassword: f.token, // token authentication accepts any user name
		CodeOwnersFiles:   []forge.CodeOwnersFile{{Path: ".azuredevops/CODEOWNERS"}, {Path: ".github/CODEOWNERS"}, {Path: "CODEOWNERS"}, {Path: "docs/CODEOWNERS"}},
		BranchRefsOnly:    true,
		PullRequestPrefix: "!", MaxPullRequestBodyLength: maxDescriptionLength, NewPullRequestURL: repoURL + "/pullrequestcreate?sourceRef={head}&targetRef={base}",
	}
}

// CheckAccess implements forge.RepositoryClient.
func (f *Forge) CheckAccess(ctx context.Context) (string, error) {
	repo, err := f.getRepository(ctx)
	if err != nil {
		return "", err
	}
	if deref(repo.IsDisabled) {
		return "", fmt.Errorf("%w: %s is disabled: enable the repository in the project's settings", forge.ErrDenied, f.Info().Repo)
	}
	currentUser, err := f.getCurrentUser(ctx)
	if err != nil {
		return "", err
	}
	// Azure reveals a missing token scope only by rejecting a write. ID 0 never exists, so these requests change nothing.
	for _, probe := range []request{
		{operation: "probing write access to work items", method: http.MethodPatch, path: f.projectAPIURL("wit/workitems/0"), body: patch{newTestRevisionOperation(1)}},
		{operation: "probing write access to pull requests", method: http.MethodPatch, path: f.pullRequestPath(0), body: git.GitPullRequest{}},
	} {
		if err := f.doRequest(ctx, probe, nil); err != nil && !httpclient.HasStatus(err, http.StatusNotFound, http.StatusBadRequest) {
			return "", err
		}
	}
	return currentUser.UniqueName, nil
}

func (f *Forge) getRepository(ctx context.Context) (git.GitRepository, error) {
	return f.repo.get(func() (repo git.GitRepository, err error) {
		err = f.sendRequest(ctx, request{operation: "reading the repository", path: f.repoAPIURL("")}, &repo)
		if httpclient.HasStatus(err, http.StatusNotFound) {
			err = fmt.Errorf("%w: %s has no repository %s that AZURE_DEVOPS_PAT can access: check forge.url, forge.repo and the token", forge.ErrNoAccess, f.url, f.Info().Repo)
		} else if err == nil && (repo.Id == nil || deref(repo.Project).Id == nil) {
			err = f.newUnexpectedResponseError("reading the repository")
		}
		return repo, err
	})
}

// lazyValue caches the first value that loads successfully. Errors are not cached.
type lazyValue[T any] struct {
	mu    sync.Mutex
	value *T
}

func (r *lazyValue[T]) get(load func() (T, error)) (T, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.value == nil {
		value, err := load()
		if err != nil {
			return value, err
		}
		r.value = &value
	}
	return *r.value, nil
}

// deref returns *field, or the zero value if field is nil. All fields of the SDK's types are pointers.
func deref[T any](field *T) (value T) {
	if field != nil {
		value = *field
	}
	return value
}
