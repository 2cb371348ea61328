package giteatest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover/drover/internal/forge/forgetest"
)

// Release describes how a release of Gitea or Forgejo differs from the installed Gitea 1.25.
type Release struct {
	Version                  string
	HasContentVersion        bool // an issue has content_version
	AssignsIssueReaders      bool // members of a team that reads issues are assignable
	AssignsReadCollaborators bool
	HidesPrivateTeams        bool // from all but their members and the repository's admins
	HasMergeQueue            bool
}

// The releases that a Proxy can imitate.
var (
	Forgejo16 = Release{Version: "16.0.3+gitea-1.22.0"}
	Gitea127  = Release{Version: "1.27.3", HasContentVersion: true, AssignsIssueReaders: true}
	Gitea29   = Release{
		Version: "29.0.0", HasContentVersion: true, AssignsIssueReaders: true, AssignsReadCollaborators: true, HidesPrivateTeams: true, HasMergeQueue: true,
	}
)

// Proxy forwards the requests of Bot for one repository to the real server, and rewrites the responses as a Release would give them.
type Proxy struct {
	URL string
	// QueuedPullRequest is the number of the pull request in the merge queue, or 0. The queue never merges it.
	QueuedPullRequest atomic.Int64

	t         testing.TB
	server    *Server
	repo      string
	release   Release
	editCount atomic.Int64
}

// NewProxy starts a Proxy for the repository of site. If release has a merge queue, every branch requires it.
func (s *Server) NewProxy(t testing.TB, site forgetest.TestForge, release Release) *Proxy {
	p := &Proxy{t: t, server: s, repo: path.Base(site.NewClient().Info().Repo), release: release}
	target, err := url.Parse(s.URL())
	p.reportError(err)
	mux, repoPath := http.NewServeMux(), "/api/v1/repos/"+Organization+"/"+p.repo
	forwarder := httputil.NewSingleHostReverseProxy(target)
	forwarder.Transport = s
	mux.Handle("/", forwarder)
	mux.HandleFunc("GET /api/v1/version", func(w http.ResponseWriter, _ *http.Request) {
		p.writeJSON(w, http.StatusOK, map[string]string{"version": release.Version})
	})
	mux.Handle("GET "+repoPath+"/assignees", newRewriter(*forwarder, p.addReaders))
	mux.Handle("GET "+repoPath+"/teams", newRewriter(*forwarder, p.hideTeams))
	mux.Handle("GET "+repoPath+"/issues/{number}", newRewriter(*forwarder, p.extendIssue))
	if release.HasMergeQueue {
		mux.HandleFunc("POST "+repoPath+"/pulls/{number}/merge", p.enqueue)
		mux.HandleFunc("DELETE "+repoPath+"/pulls/{number}/merge-queue", p.dequeue)
	}
	listener := httptest.NewServer(mux)
	t.Cleanup(listener.Close)
	p.URL = listener.URL
	return p
}

// reportError fails the test if err is not nil. It does not stop the test, because handlers call it from other
// goroutines.
func (p *Proxy) reportError(err error) {
	if err != nil {
		p.t.Errorf("the Gitea proxy: %v", err)
	}
}

func (p *Proxy) writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	p.reportError(json.NewEncoder(w).Encode(value))
}

// newRewriter returns a copy of proxy that applies rewrite to the JSON of each successful response.
func newRewriter[T any](proxy httputil.ReverseProxy, rewrite func(T) T) http.Handler {
	proxy.ModifyResponse = func(resp *http.Response) error {
		if resp.StatusCode != http.StatusOK {
			return nil
		}
		defer resp.Body.Close()
		var value T
		if err := json.NewDecoder(resp.Body).Decode(&value); err != nil {
			return err
		}
		body, err := json.Marshal(rewrite(value))
		resp.Body = io.NopCloser(bytes.NewReader(body))
		resp.Header.Del("Content-Length")
		return err
	}
	return &proxy
}

func (p *Proxy) listMembers(team *sdk.Team) []*sdk.User {
	members, _, err := p.server.AdminClient().ListTeamMembers(team.ID, sdk.ListTeamMembersOptions{})
	p.reportError(err)
	return members
}

func (p *Proxy) addReaders(users []*sdk.User) []*sdk.User {
	if p.release.AssignsReadCollaborators {
		collaborators, _, err := p.server.AdminClient().ListCollaborators(Organization, p.repo, sdk.ListCollaboratorsOptions{})
		p.reportError(err)
		users = append(users, collaborators...)
	}
	teams, _, err := p.server.AdminClient().GetRepoTeams(Organization, p.repo)
	p.reportError(err)
	for _, team := range teams {
		if p.release.AssignsIssueReaders && team.UnitsMap["repo.issues"] == string(sdk.AccessModeRead) {
			users = append(users, p.listMembers(team)...)
		}
	}
	slices.SortFunc(users, func(a, b *sdk.User) int { return int(a.ID - b.ID) })
	return slices.CompactFunc(users, func(a, b *sdk.User) bool { return a.ID == b.ID })
}

// hideTeams treats every team as private, which is the default.
func (p *Proxy) hideTeams(teams []*sdk.Team) []*sdk.Team {
	repo, _, err := p.server.ClientFor(Bot).GetRepo(Organization, p.repo)
	if p.reportError(err); err != nil || !p.release.HidesPrivateTeams || repo.Permissions.Admin {
		return teams
	}
	return slices.DeleteFunc(teams, func(team *sdk.Team) bool {
		return !slices.ContainsFunc(p.listMembers(team), func(user *sdk.User) bool { return user.UserName == Bot })
	})
}

// IncrementContentVersion increments the content_version of every issue, which the real server does not expose.
func (p *Proxy) IncrementContentVersion() { p.editCount.Add(1) }

// extendIssue works on untyped JSON in order to preserve every field of the response.
func (p *Proxy) extendIssue(issue map[string]any) map[string]any {
	if p.release.HasContentVersion {
		issue["content_version"] = p.editCount.Load()
	}
	if pr, isPullRequest := issue["pull_request"].(map[string]any); isPullRequest && p.release.HasMergeQueue {
		pr["in_merge_queue"] = issue["number"] == float64(p.QueuedPullRequest.Load())
	}
	return issue
}

func (p *Proxy) parseNumber(req *http.Request) int64 {
	number, err := strconv.ParseInt(req.PathValue("number"), 10, 64)
	p.reportError(err)
	return number
}

func (p *Proxy) enqueue(w http.ResponseWriter, req *http.Request) {
	p.QueuedPullRequest.Store(p.parseNumber(req))
	w.WriteHeader(http.StatusCreated)
}

func (p *Proxy) dequeue(w http.ResponseWriter, req *http.Request) {
	if p.QueuedPullRequest.CompareAndSwap(p.parseNumber(req), 0) {
		w.WriteHeader(http.StatusNoContent)
	} else {
		p.writeJSON(w, http.StatusNotFound, map[string]string{"message": "not queued"})
	}
}
