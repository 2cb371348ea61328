// Package gitlabtest is a fake GitLab server on loopback, backed by a real git repository.
//
// It follows GitLab's documentation and source, and reproduces the behaviors that can break a client: pagination,
// tiers, quick actions, separate numbering of issues and merge requests, the query complexity limit, and a delayed
// merge status.
package gitlabtest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/forgetest/gitserver"
	"github.com/drover/drover/internal/forge/gitlab"
	"github.com/drover/drover/internal/httpclient"
)

// The project path and drover's credentials on every Server.
const (
	Repo  = "acme/web/shop"
	Login = "drover"
	Token = "made-up-token-for-the-gitlab-fake"

	// Email is the verified address of Login, and UnverifiedEmail another of its addresses.
	Email           = "drover@example.invalid"
	UnverifiedEmail = "unverified@example.invalid"
	// Name is the full name of Login.
	Name = "Drover Bot"

	// Reporter is a member who may label issues but not push.
	Reporter forgetest.User = "reporter"
)

const (
	defaultBranch = "main"
	projectID     = 42
	writerToken   = "made-up-token-of-the-writer"
	// writer is the actor of every action that takes no user. Its role is inherited from a group.
	writer = string(forgetest.Writer)
)

// Tier is a GitLab subscription tier.
type Tier int

// Free is the Community Edition, whose GraphQL schema is smaller too.
const (
	Free Tier = iota
	Premium
)

// Settings are the project and login settings that a test can change.
type Settings struct {
	Scopes        []string
	Roles         map[string]sdk.AccessLevelValue // by login
	Visibility    sdk.VisibilityValue
	Archived      bool
	NoIssues      bool
	NoCI          bool
	Squash        sdk.SquashOptionValue
	MergedResults bool // a merge request's pipelines run on a merge commit
	MergeTrains   bool
	// BranchSquash is a branch rule's option for the default branch. If set, it overrides Squash.
	BranchSquash sdk.SquashOptionValue
	// FastForward is the merge method "Fast-forward merge".
	FastForward bool
	// MergeRequestJobs are the jobs of a merge request pipeline that is created through the API. If it is empty, creation
	// fails.
	MergeRequestJobs []string
	// Unlicensed keeps Premium's GraphQL schema but disables blocking reviews, like gitlab.com's Free plan.
	Unlicensed bool
	// PushRules is listed by the API, and not enforced by the git server.
	PushRules *sdk.ProjectPushRules
	// OnlyMaintainersMerge restricts merges into the default branch to Maintainers, which is GitLab's default for a new
	// project.
	OnlyMaintainersMerge bool
	// MergeStatusDelayReads is the number of reads for which the merge status is "checking" after a change.
	MergeStatusDelayReads int
	// DeferBranchSync keeps merge requests from being updated after a push.
	DeferBranchSync bool
	// TimeoutAbovePageSize is the largest work item page size that does not time out.
	TimeoutAbovePageSize int
}

// Server is a fake GitLab server with one private project.
type Server struct {
	*forgetest.Clone
	t    testing.TB
	tier Tier
	url  string
	git  *gitserver.Repository

	mu                   sync.Mutex
	settings             Settings
	protection           forgetest.BranchProtection
	issues               []*issuable // issue number n is at index n-1
	mergeRequests        []*issuable
	labels               []*label
	pipelines            []*pipeline
	reruns               []Rerun
	lastID               int64
	requests             []Request
	faults               []fault
	uploads              map[string]string // the content by "secret/filename"
	executedQuickActions []string
}

var (
	_ forgetest.TestForge   = (*Server)(nil)
	_ forgetest.HostedForge = (*Server)(nil)
)

// NewServer starts a server, which stops when the test ends.
func NewServer(t testing.TB, tier Tier) *Server { return NewServerWithSubPath(t, tier, "") }

// NewServerWithSubPath starts a server that has a sub-path, such as /gitlab.
func NewServerWithSubPath(t testing.TB, tier Tier, subPath string) *Server {
	t.Helper()
	s := &Server{
		t: t, tier: tier, lastID: 5000, uploads: map[string]string{},
		git: gitserver.New(t, gitserver.Options{ReservedRefs: []string{"refs/merge-requests", "refs/keep-around", "refs/pipelines"}}),
		settings: Settings{Scopes: []string{"api"}, Visibility: sdk.PrivateVisibility, Squash: sdk.SquashOptionDefaultOff, MergeStatusDelayReads: 1, TimeoutAbovePageSize: maxPageSize, Roles: map[string]sdk.AccessLevelValue{
			Login: sdk.DeveloperPermissions, writer: sdk.MaintainerPermissions, string(Reporter): sdk.ReporterPermissions,
		}},
	}
	server := httptest.NewUnstartedServer(http.StripPrefix(subPath, s.newHandler()))
	s.url = "http://" + server.Listener.Addr().String() + subPath
	server.Start()
	t.Cleanup(server.Close)
	s.Clone = forgetest.NewClone(t, s.projectURL()+".git", writer, writerToken)
	s.BypassServer(s.git.Directory(), s.handlePush)
	return s
}

// UpdateSettings changes the settings.
func (s *Server) UpdateSettings(change func(*Settings)) {
	defer s.lock()()
	change(&s.settings)
	s.syncMergeRequests()
}

func (s *Server) projectURL() string { return s.url + "/" + Repo }

// Options returns the adapter options for this server. The client retries without delay.
func (s *Server) Options() gitlab.Options {
	return gitlab.Options{URL: s.url, Repo: Repo, Token: Token, MergePollDelay: time.Millisecond, Client: httpclient.NewClient(httpclient.Options{Backoff: time.Millisecond})}
}

// NewClient implements forgetest.TestForge.
func (s *Server) NewClient() forge.Forge {
	s.t.Helper()
	f, err := gitlab.New(s.Options())
	if err != nil {
		s.t.Fatal(err)
	}
	return f
}

// Capabilities implements forgetest.TestForge.
func (s *Server) Capabilities() forgetest.Capabilities {
	return forgetest.Capabilities{SubIssues: true, Blockers: s.tier == Premium, NotPlanned: s.tier == Premium, Users: true, SquashUsesMergeCommit: true}
}

// Config implements forgetest.TestForge.
func (s *Server) Config() string {
	return fmt.Sprintf("[forge]\nkind = \"gitlab\"\nurl = %q\nrepo = %q\n", s.url, Repo)
}

// Env implements forgetest.TestForge.
func (s *Server) Env() []string { return []string{"GITLAB_TOKEN=" + Token} }

// lock acquires s.mu and returns the unlock function, for `defer s.lock()()`.
func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

func (s *Server) newID() int64 {
	s.lastID++
	return s.lastID
}
