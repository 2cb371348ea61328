// Package githubtest provides a fake GitHub server on loopback, backed by a real git repository.
//
// It validates each request and response against GitHub's published GraphQL schema and OpenAPI description, and fails
// the test on a mismatch. Both are read from the directory DROVER_TEST_OCTOKIT, which contains the two npm packages
// graphql-schema and openapi of the scope @octokit.
//
// As on GitHub, timestamps have a resolution of one second: use BackdateIssues to separate changes in time.
package githubtest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/forgetest/gitserver"
	"github.com/drover/drover/internal/forge/github"
	"github.com/drover/drover/internal/httpclient"
	"github.com/drover/drover/internal/testenv"
)

// The repository, project and credentials of every Server.
const (
	Repo          = owner + "/" + name
	Login         = "drover"
	Token         = "made-up-token-for-the-github-fake"
	ProjectNumber = 3
	// AppTokenPrefix followed by an app's name is a valid token for that app.
	AppTokenPrefix = "ghs_made-up-for-"

	// Triager is a collaborator who may label issues but not push.
	Triager forgetest.User = "triager"
)

const (
	owner, name   = "acme", "shop"
	defaultBranch = "main"
	writerToken   = "made-up-token-of-the-writer"
)

// Server is a fake GitHub server with one private repository.
type Server struct {
	*forgetest.Clone
	t          testing.TB
	octokitDir string
	url        string
	storageURL string // of the server that holds logs
	git        *gitserver.Repository
	app        *app // nil without WithApp

	isLegacySchema, onlyHeadsAndTags, noDrafts bool
	mergeQueue, rulesets, hidesChecks          bool
	isPublic                                   bool
	projectIsFull                              bool
	token                                      string            // drover's
	tokenPermissions                           map[string]string // nil for a classic token
	mergeMethods                               []string          // nil allows all
	scopes                                     []string
	permissions                                map[string]string // by login

	mu            sync.Mutex
	items         []*item // number n is at n-1
	foreignIssues []*item // issues of other repositories
	labels        []*label
	columns       []string // nil without a project
	lastID        int
	requests      []Request
	faults        []*Fault
	uploads       map[string]string // the content by UUID

	checks                   []*check
	workflows                []*check // the runs whose state a test has set
	reruns                   []Rerun
	protection               forgetest.BranchProtection
	unknownMergeabilityReads int
	queue                    []*item
	beforeMerge              func()
}

var (
	_ forgetest.TestForge   = (*Server)(nil)
	_ forgetest.HostedForge = (*Server)(nil)
)

// Option configures a Server.
type Option func(*Server)

// WithLegacySchema removes sub-issues, blocker links, merge queues and rulesets from the schema.
func WithLegacySchema() Option { return func(s *Server) { s.isLegacySchema = true } }

// WithOnlyHeadsAndTags refuses pushes to any other ref.
func WithOnlyHeadsAndTags() Option { return func(s *Server) { s.onlyHeadsAndTags = true } }

// WithPublicRepository makes the repository public.
func WithPublicRepository() Option { return func(s *Server) { s.isPublic = true } }

// WithoutDrafts refuses draft pull requests.
func WithoutDrafts() Option { return func(s *Server) { s.noDrafts = true } }

// WithMergeQueue enables a merge queue on main. Only DrainQueue processes the queue.
func WithMergeQueue() Option { return func(s *Server) { s.mergeQueue = true } }

// WithMergeMethods allows only methods, which are GraphQL enum values: MERGE, SQUASH or REBASE.
func WithMergeMethods(methods ...string) Option { return func(s *Server) { s.mergeMethods = methods } }

// WithRulesets reports the rules of ProtectBranch as a ruleset instead of as branch protection.
func WithRulesets() Option { return func(s *Server) { s.rulesets = true } }

// WithoutAccessToChecks denies the token access to checks.
func WithoutAccessToChecks() Option { return func(s *Server) { s.hidesChecks = true } }

// WithScopes replaces the token's scopes, which are repo, workflow and project.
func WithScopes(scopes ...string) Option { return func(s *Server) { s.scopes = scopes } }

// WithPermission replaces the WRITE permission of drover's login, with READ for example.
func WithPermission(permission string) Option {
	return func(s *Server) { s.permissions[Login] = permission }
}

// WithProject creates a project, which Config and NewClient then use. Its Status options are columns, by default Todo,
// In Progress, In Review and Done.
func WithProject(columns ...string) Option {
	if len(columns) == 0 {
		columns = []string{"Todo", "In Progress", "In Review", "Done"}
	}
	return func(s *Server) { s.columns = columns }
}

// WithFullProject makes the project refuse further issues.
func WithFullProject() Option { return func(s *Server) { s.projectIsFull = true } }

// NewServer starts a server, which stops when the test ends.
func NewServer(t testing.TB, options ...Option) *Server {
	t.Helper()
	s := &Server{
		t: t, octokitDir: testenv.RequireSetting(t, "octokit"), token: Token, uploads: map[string]string{},
		scopes:      []string{"repo", "workflow", "project"},
		permissions: map[string]string{Login: "WRITE", string(forgetest.Writer): "ADMIN", string(Triager): "TRIAGE"},
	}
	for _, option := range options {
		option(s)
	}
	s.git = gitserver.New(t, gitserver.Options{ReservedRefs: []string{"refs/pull"}, OnlyHeadsAndTags: s.onlyHeadsAndTags})
	storage := httptest.NewServer(http.HandlerFunc(s.serveLog))
	t.Cleanup(storage.Close)
	s.storageURL = storage.URL
	server := httptest.NewUnstartedServer(s.newRouter())
	s.url = "http://" + server.Listener.Addr().String()
	server.Start()
	t.Cleanup(server.Close)
	s.Clone = forgetest.NewClone(t, s.url+"/"+Repo+".git", string(forgetest.Writer), writerToken)
	s.BypassServer(s.git.Directory(), func() { s.handlePush(defaultActor) })
	return s
}

// URL is the server's address. It also serves as the HTTP proxy through which
// gh reaches it, under the host name github.localhost.
func (s *Server) URL() string { return s.url }

// Options returns the client options that NewClient uses. The HTTP client retries with a 1 ms backoff.
func (s *Server) Options() github.Options {
	o := github.Options{URL: s.url, Repo: Repo, Token: s.token, MergePollDelay: time.Millisecond, Client: httpclient.NewClient(httpclient.Options{Backoff: time.Millisecond})}
	if s.columns != nil {
		o.Project = ProjectNumber
	}
	if s.app != nil {
		o.App = github.App{ID: AppID, PrivateKeyFile: s.app.keyFile}
	}
	return o
}

// NewClient implements forgetest.TestForge.
func (s *Server) NewClient() forge.Forge {
	s.t.Helper()
	f, err := github.New(s.Options())
	s.requireNoError(err)
	return f
}

// Capabilities implements forgetest.TestForge.
func (s *Server) Capabilities() forgetest.Capabilities {
	return forgetest.Capabilities{SubIssues: !s.isLegacySchema, Blockers: !s.isLegacySchema, NotPlanned: true, Users: true}
}

// Config implements forgetest.TestForge.
func (s *Server) Config() string {
	config := fmt.Sprintf("[forge]\nkind = \"github\"\nurl = %q\nrepo = %q\n", s.url, Repo)
	if s.columns != nil {
		config += fmt.Sprintf("project = %d\n", ProjectNumber)
	}
	if s.app != nil {
		config += fmt.Sprintf("app_id = %d\nprivate_key_file = %q\n", AppID, s.app.keyFile)
	}
	return config
}

// Env implements forgetest.TestForge. GH_PATH keeps drover from asking the user's own gh for a token.
func (s *Server) Env() []string {
	return []string{"GH_TOKEN=" + s.token, "GH_PATH=" + filepath.Join(s.CheckoutDir(), ".git", "no-gh")}
}

func (s *Server) requireNoError(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// lock acquires s.mu and returns the unlock function, for use as `defer s.lock()()`.
func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}
