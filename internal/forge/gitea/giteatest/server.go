// Package giteatest runs a real Gitea on loopback for tests.
package giteatest

import (
	"crypto/rand"
	"sync"
	"sync/atomic"
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/testenv"
)

// The accounts on a Server, in addition to the users that forgetest defines.
const (
	Bot          = "drover-bot" // drover's login: a collaborator with write access, and no admin
	Organization = "acme"       // owns the repositories
	Owner        = "boss"       // owner of the organization, and the server's admin
)

// Server is a running Gitea.
type Server struct {
	process   process
	password  string // shared by all accounts
	tokens    map[string]string
	repoCount atomic.Int64
	// authorizedEndpoints is the set of endpoints that have accepted the default token of Bot.
	authorizedEndpoints sync.Map
}

// StartServer runs a Gitea for this test alone.
func StartServer(t testing.TB) *Server {
	t.Helper()
	testenv.SkipIfShort(t)
	s, err := startServer(testenv.RequireProgram(t, "gitea"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.process.stop)
	return s
}

var shared struct {
	sync.Mutex
	server *Server
	err    error
}

// SharedServer returns the server that all tests in the process share. It starts on first use and exits with the
// process.
func SharedServer(t testing.TB) *Server {
	t.Helper()
	testenv.SkipIfShort(t)
	program := testenv.RequireProgram(t, "gitea")
	shared.Lock()
	defer shared.Unlock()
	if shared.server == nil && shared.err == nil {
		shared.server, shared.err = startServer(program)
	}
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	return shared.server
}

// NewRepository creates a repository on the shared server.
func NewRepository(t testing.TB) forgetest.TestForge {
	t.Helper()
	return SharedServer(t).NewRepository(t)
}

// StopSharedServer stops the shared server, if it is running, and waits for it to exit. Call it from TestMain.
func StopSharedServer() {
	shared.Lock()
	defer shared.Unlock()
	if shared.server != nil {
		shared.server.process.stop()
		shared.server = nil
	}
}

func startServer(program string) (*Server, error) {
	s := &Server{process: process{program: program}, password: rand.Text(), tokens: map[string]string{}}
	for _, step := range []func() error{
		s.process.configure,
		func() error { return s.process.runGitea("migrate") },
		func() error {
			return s.process.runGitea("admin", "user", "create", "--admin", "--username", Owner, "--password", s.password,
				"--email", Owner+"@example.invalid", "--must-change-password=false")
		},
		s.process.startServer,
		s.createAccounts,
	} {
		if err := step(); err != nil {
			s.process.stop()
			return nil, err
		}
	}
	return s, nil
}

func (s *Server) createAccounts() (err error) {
	if s.tokens[Owner], err = s.NewToken(Owner, sdk.AccessTokenScopeAll); err != nil {
		return err
	}
	for _, login := range []string{Bot, string(forgetest.Writer), string(forgetest.UntrustedUser)} {
		user := sdk.CreateUserOption{Username: login, Email: login + "@example.invalid", Password: s.password, MustChangePassword: new(false)}
		if _, _, err := s.AdminClient().AdminCreateUser(user); err != nil {
			return err
		}
		// These are the scopes that the docs ask for.
		if s.tokens[login], err = s.NewToken(login, "write:repository", "write:issue", "read:user", "read:organization"); err != nil {
			return err
		}
	}
	_, _, err = s.AdminClient().CreateOrg(sdk.CreateOrgOption{Name: Organization, Visibility: sdk.VisibleTypePublic})
	return err
}

// URL is the server's address.
func (s *Server) URL() string { return s.process.url }

// Token returns the default token of login.
func (s *Server) Token(login string) string { return s.tokens[login] }

// NewToken creates an additional token for login with scopes.
func (s *Server) NewToken(login string, scopes ...sdk.AccessTokenScope) (string, error) {
	token, _, err := s.newClient(sdk.SetBasicAuth(login, s.password)).CreateAccessToken(sdk.CreateAccessTokenOption{Name: rand.Text(), Scopes: scopes})
	if err != nil {
		return "", err
	}
	return token.Token, nil
}

// AdminClient returns a client with administrator permissions.
func (s *Server) AdminClient() *sdk.Client { return s.ClientFor(Owner) }

// ClientFor returns a client that is authenticated as user. It uses the password, because Gitea hashes a token with
// 10,000 iterations on every request, regardless of its settings.
func (s *Server) ClientFor(user forgetest.User) *sdk.Client {
	return s.newClient(sdk.SetBasicAuth(string(user), s.password))
}

func (s *Server) newClient(auth sdk.ClientOption) *sdk.Client {
	client, _ := sdk.NewClient(s.URL(), sdk.SetGiteaVersion(""), auth) // only the version check can fail
	return client
}
