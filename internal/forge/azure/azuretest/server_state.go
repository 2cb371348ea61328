// Package azuretest is a fake Azure DevOps server on loopback, backed by a real git repository.
//
// If DROVER_TEST_AZURE_SPECS is the directory of Microsoft's API specification, each request and response is validated
// against the specification, and a mismatch fails the test.
//
// Where Azure's behavior is unknown, the fake is strict: it sanitizes HTML aggressively, and rejects atomic pushes and
// refs other than branches and tags.
package azuretest

import (
	"fmt"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/azure"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/forgetest/gitserver"
	"github.com/drover/drover/internal/httpclient"
)

// The repository name and drover's credentials on every Server.
const (
	Repo  = project + "/" + repoName
	Login = "drover"
	Token = "made-up-token-for-the-azure-fake"
)

const (
	organization, project, repoName = "acme", "Web Shop", "shop"
	projectID, repoID               = "11111111-aaaa-4aaa-8aaa-111111111111", "22222222-bbbb-4bbb-8bbb-222222222222"
	writer, writerToken             = string(forgetest.Writer), "made-up-token-of-the-writer"
	// firstPullRequestID keeps pull request IDs distinct from work item IDs.
	firstPullRequestID = 501
)

// Server is a fake Azure DevOps server with one project and one repository.
type Server struct {
	*forgetest.Clone
	t   testing.TB
	url string // organization URL
	git *gitserver.Repository

	process                                  Process
	signIn                                   SignInMode
	customRefs, allowsRetries, withoutBuilds bool
	readOnly, withoutFeed                    bool
	withoutTagging                           bool
	buildPolicy                              string
	mergeTypes                               object
	isBuildOptional                          bool
	statusPolicies                           []StatusPolicy
	authorEmailPatterns                      []string

	mu            sync.Mutex
	lastEventTime time.Time
	items         []*workItem // ID n is at index n-1
	revisions     []*revision
	links         []link
	tags          []string
	attachments   map[string]string // the content by GUID
	pullRequests  []*pullRequest
	heads         map[string]string
	pushes        []push // in insertion order
	builds        []*build
	reruns        []string
	protection    forgetest.BranchProtection
	requests      []string
	beforeHooks   map[string]func()
}

var (
	_ forgetest.TestForge   = (*Server)(nil)
	_ forgetest.HostedForge = (*Server)(nil)
)

// Option configures a Server.
type Option func(*Server)

// WithProcess sets the project's process. The default is Agile.
func WithProcess(p Process) Option { return func(s *Server) { s.process = p } }

// SignInMode selects the server's response to an invalid token.
type SignInMode int

// The default is a 401.
const (
	SignInPage SignInMode = iota + 1
	SignInRedirect
)

// WithSignIn sets the response to an invalid token. The default is a 401.
func WithSignIn(mode SignInMode) Option { return func(s *Server) { s.signIn = mode } }

// WithoutBuildScope removes the Build scope from the token.
func WithoutBuildScope() Option { return func(s *Server) { s.withoutBuilds = true } }

// WithCustomRefs accepts pushes to refs other than branches and tags.
func WithCustomRefs() Option { return func(s *Server) { s.customRefs = true } }

// WithReadOnlyToken removes the write scopes from the token.
func WithReadOnlyToken() Option { return func(s *Server) { s.readOnly = true } }

// WithoutFeeds makes the reporting feeds return 403.
func WithoutFeeds() Option { return func(s *Server) { s.withoutFeed = true } }

// WithRetries allows builds to be retried. By default they cannot be, as in a classic pipeline.
func WithRetries() Option { return func(s *Server) { s.allowsRetries = true } }

// WithBuildPolicy adds a policy that runs pipeline for each pull request. A check of that name on a pull request's
// head commit is then visible only through the policy evaluation.
func WithBuildPolicy(pipeline string) Option { return func(s *Server) { s.buildPolicy = pipeline } }

// WithOptionalBuildPolicy is WithBuildPolicy for a policy that does not block.
func WithOptionalBuildPolicy(pipeline string) Option {
	return func(s *Server) { s.buildPolicy, s.isBuildOptional = pipeline, true }
}

// StatusPolicy is a branch policy that names a status of the pull request.
type StatusPolicy struct {
	Genre, Name string
	IsBlocking  bool
}

// WithStatusPolicies sets the status policies of main.
func WithStatusPolicies(policies ...StatusPolicy) Option {
	return func(s *Server) { s.statusPolicies = policies }
}

// WithAuthorEmailPolicy lists the repository policy "Commit author email validation". The git server does not enforce it.
func WithAuthorEmailPolicy(patterns ...string) Option {
	return func(s *Server) { s.authorEmailPatterns = patterns }
}

// WithMergeTypes adds a policy that limits merges into main to settings: allowSquash, allowNoFastForward, allowRebase,
// allowRebaseMerge or useSquashMerge.
func WithMergeTypes(settings ...string) Option {
	return func(s *Server) {
		s.mergeTypes = object{}
		for _, name := range settings {
			s.mergeTypes[name] = true
		}
	}
}

// WithoutTagging disables the legacy API that creates a standalone tag.
func WithoutTagging() Option { return func(s *Server) { s.withoutTagging = true } }

// NewServer starts a server, which stops when the test ends.
func NewServer(t testing.TB, options ...Option) *Server {
	t.Helper()
	// Record an earlier push by the writer, to a deleted branch.
	s := &Server{t: t, process: Agile, pushes: []push{{writer, branchRefPrefix + "gone", time.Now()}}, beforeHooks: map[string]func(){}, attachments: map[string]string{}}
	for _, option := range options {
		option(s)
	}
	s.git = gitserver.New(t, gitserver.Options{NoAtomic: true, OnlyHeadsAndTags: !s.customRefs, ReservedRefs: []string{"refs/pull"}})
	server := httptest.NewUnstartedServer(s.newHandler())
	s.url = "http://" + server.Listener.Addr().String() + "/" + organization
	server.Start()
	t.Cleanup(server.Close)
	s.Clone = forgetest.NewClone(t, s.repoURL(), writer, writerToken)
	s.BypassServer(s.git.Directory(), func() { s.handlePush(writer) })
	return s
}

func (s *Server) repoURL() string { return s.url + "/" + url.PathEscape(project) + "/_git/" + repoName }

// Options returns the adapter options for this server. The client retries without delay.
func (s *Server) Options() azure.Options {
	return azure.Options{URL: s.url, Repo: Repo, Token: Token, MergePollDelay: time.Millisecond, Client: httpclient.NewClient(httpclient.Options{Backoff: time.Millisecond})}
}

// NewClient implements forgetest.TestForge.
func (s *Server) NewClient() forge.Forge {
	s.t.Helper()
	f, err := azure.New(s.Options())
	if err != nil {
		s.t.Fatal(err)
	}
	return f
}

// Capabilities implements forgetest.TestForge.
func (s *Server) Capabilities() forgetest.Capabilities {
	return forgetest.Capabilities{SubIssues: true, Blockers: true, Users: true, ListsUploads: true, NoAssignees: true, NotPlanned: s.process.findStateName(s.process.Backlog, "Removed") != ""}
}

// Config implements forgetest.TestForge.
func (s *Server) Config() string {
	return fmt.Sprintf("[forge]\nkind = \"azure\"\nurl = %q\nrepo = %q\n", s.url, Repo)
}

// Env implements forgetest.TestForge.
func (s *Server) Env() []string { return []string{"AZURE_DEVOPS_PAT=" + Token} }

// Requests lists the calls of the API so far, each as its method and route: "POST wit/wiql".
func (s *Server) Requests() []string {
	defer s.lock()()
	return slices.Clone(s.requests)
}

// BeforeRequest registers hook to run once, just before the next request that matches request is served.
func (s *Server) BeforeRequest(request string, hook func()) {
	defer s.lock()()
	s.beforeHooks[request] = hook
}

// now returns a strictly increasing timestamp.
func (s *Server) now() time.Time {
	if now := time.Now().UTC().Truncate(time.Microsecond); now.After(s.lastEventTime) {
		s.lastEventTime = now
	} else {
		s.lastEventTime = s.lastEventTime.Add(time.Microsecond)
	}
	return s.lastEventTime
}

// lock acquires s.mu and returns the unlock function, for `defer s.lock()()`.
func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}
