// Package github is the forge adapter for github.com, ghe.com and GitHub Enterprise Server.
//
// It uses GraphQL, except for features that only REST has: conditional polling, job logs, re-runs, reviewers, and CI results for
// a token that cannot read checks. Queries are plain strings, because they are built at run time from batches and the
// server's features, and their errors are classified by type and path. The struct-based clients support neither.
package github

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cli/go-gh/v2/pkg/auth"
	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
	"github.com/drover/drover/internal/tracker"
)

// Options specifies a repository and the credentials for it.
type Options struct {
	URL     string // the server's URL; default https://github.com
	Repo    string // "acme/shop"
	Token   string
	App     App          // used instead of Token if App.ID is set
	Project int          // the number of a project of the repository's owner, or 0
	Client  *http.Client // default: httpclient's default client
	// MergePollDelay is the first delay while Merge polls for mergeability. It doubles each time. Default: 250 ms.
	MergePollDelay time.Duration
}

// Forge is one GitHub repository.
type Forge struct {
	webURL                  *url.URL
	graphQLURL, restBaseURL string
	owner, name             string
	token                   string // empty for an App
	app                     App
	projectNumber           int
	client                  *http.Client
	mergePollDelay          time.Duration

	workflowNames sync.Map // by workflow ID
	finishedJobs  *lru.Cache[restRun, []restJob]

	ids                 idCache
	pageSizes           pageSizes
	appLogin            atomic.Pointer[string] // cached result of getAppLogin
	installation        atomic.Pointer[installation]
	tokenLock           *semaphore.Weighted // held while the App's token is checked and replaced
	unsupportedFeatures sync.Map            // set of features missing from the server's schema
	writeLock           *semaphore.Weighted // held during a write: GitHub can lose one of two concurrent writes
	writeLimiter        *rate.Limiter       // limits the rate of writes
	labelLock           *semaphore.Weighted // held while labels are looked up or created, so that concurrent jobs do so only once
}

var (
	_ forge.Forge          = (*Forge)(nil)
	_ tracker.ProjectBoard = (*Forge)(nil)
	_ forge.ProjectBoard   = (*Forge)(nil)
	_ forge.Rerunner       = (*Forge)(nil)
	_ forge.ActivityReader = (*Forge)(nil)
	_ tracker.Poller       = (*Forge)(nil)
)

// New checks the options and makes no request. A missing token is reported by
// the first method that needs one.
func New(o Options) (*Forge, error) {
	webURL, err := parseServerURL(o.URL)
	if err != nil {
		return nil, err
	}
	owner, name, ok := splitRepo(o.Repo)
	if !ok {
		return nil, fmt.Errorf(`forge.repo is %q: use the format "owner/name"`, o.Repo)
	}
	if o.Project < 0 {
		return nil, fmt.Errorf("forge.project is %d: give the number at the end of the project's URL", o.Project)
	}
	if o.App.ID != 0 {
		o.Token = ""
	}
	f := &Forge{
		webURL: webURL, owner: owner, name: name, token: strings.TrimSpace(o.Token), app: o.App, projectNumber: o.Project,
		graphQLURL: webURL.String() + "/api/graphql", restBaseURL: webURL.String() + "/api/v3",
		writeLock: semaphore.NewWeighted(1), labelLock: semaphore.NewWeighted(1), tokenLock: semaphore.NewWeighted(1),
		writeLimiter: rate.NewLimiter(rate.Inf, 1), mergePollDelay: cmp.Or(o.MergePollDelay, 250*time.Millisecond),
	}
	f.finishedJobs, _ = lru.New[restRun, []restJob](jobCacheSize) // fails only for a size below 1
	if webURL.Host == "github.com" || auth.IsTenancy(webURL.Host) {
		f.restBaseURL = "https://api." + webURL.Host
		f.graphQLURL = f.restBaseURL + "/graphql"
		// GitHub recommends one second between writes. An Enterprise Server has no rate limits by default.
		f.writeLimiter.SetLimit(rate.Every(time.Second))
	}
	f.client = httpclient.RejectProxyResponses(o.Client, httpclient.API{Name: "GitHub", URL: strings.TrimSuffix(f.graphQLURL, "graphql")})
	return f, nil
}

func parseServerURL(address string) (*url.URL, error) {
	const example = "https://github.example.com"
	address, err := forge.NormalizeServerURL(cmp.Or(address, "https://github.com"), "the server's URL", example)
	if err != nil {
		return nil, err
	}
	u, err := url.Parse(address)
	if err != nil || u.Path != "" {
		return nil, fmt.Errorf("forge.url is %q: give only the server's URL, such as %s", address, example)
	}
	return &url.URL{Scheme: u.Scheme, Host: auth.NormalizeHostname(u.Host)}, nil
}

func splitRepo(repo string) (owner, name string, ok bool) {
	owner, name, _ = strings.Cut(repo, "/")
	return owner, name, isValidName(owner) && isValidName(name)
}

// isValidName reports whether s could name an account or a repository.
func isValidName(s string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	return strings.Trim(s, ".") != "" && strings.Trim(s, allowed) == ""
}

// FindToken returns the token for the server at address, or "". It uses the same sources as gh. For an Enterprise
// Server, GH_TOKEN and GITHUB_TOKEN are the last fallback, because they may be intended for github.com.
func FindToken(address string) string {
	webURL, err := parseServerURL(address)
	if err != nil {
		return ""
	}
	token, _ := auth.TokenForHost(webURL.Host)
	return strings.TrimSpace(cmp.Or(token, os.Getenv("GH_TOKEN"), os.Getenv("GITHUB_TOKEN")))
}

func (f *Forge) repo() string { return f.owner + "/" + f.name }

// Info implements forge.RepositoryClient. For an App, git's password comes from GetToken.
func (f *Forge) Info() forge.Info {
	var templates []string
	for _, extension := range []string{".md", ".txt", ""} {
		for _, dir := range []string{".github/", "", "docs/"} {
			templates = append(templates, dir+"pull_request_template"+extension)
		}
	}
	return forge.Info{
		Repo: f.repo(), URL: f.webURL.String() + "/" + f.repo(),
		GitUser: "x-access-token", GitPassword: f.token, TemplatePaths: templates,
	}
}
