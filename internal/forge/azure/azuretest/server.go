package azuretest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/internal/forge/forgetest/gitserver"
)

// object is an untyped JSON object, which keeps responses independent of the adapter's types.
type object = map[string]any

// apiError is an error response.
type apiError struct {
	status        int
	kind, message string
}

func newNotFoundError(resource string) *apiError {
	return &apiError{http.StatusNotFound, "NotFoundException", resource + " does not exist, or you do not have permissions to read it."}
}

func newBadRequestError(format string, args ...any) *apiError {
	return &apiError{http.StatusBadRequest, "InvalidArgumentValueException", fmt.Sprintf(format, args...)}
}

// apiRequest is a request to the API.
type apiRequest struct {
	*http.Request
	server *Server
	query  url.Values
	body   []byte
	login  string
}

func (c *apiRequest) decodeBody(target any) {
	if err := json.Unmarshal(c.body, target); err != nil {
		c.server.t.Errorf("%s %s: %v", c.Method, c.URL, err)
	}
}

func parseInt(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// selectPage returns the page of all that the query parameters top and skip select. pageSize is the default size.
func selectPage(c *apiRequest, all []object, top, skip string, pageSize int) []object {
	if c.query.Has(top) {
		pageSize = parseInt(c.query.Get(top))
	}
	all = all[min(parseInt(c.query.Get(skip)), len(all)):]
	return all[:min(pageSize, len(all))]
}

// route is one endpoint. serve returns an object, a []object, a string, an *apiError or nil.
type route struct {
	name    string // "GET wit/tags"
	version string
	serve   func(*apiRequest) any
}

func (s *Server) listRoutes() []route {
	const repo, pr = "git/repositories/{repo}", "git/repositories/{repo}/pullrequests/{pull}"
	return []route{
		{"GET /connectionData", "7.0-preview.1", getConnection},
		{"POST /tagging/scopes/" + projectID + "/tags", "1.0", s.createTag},
		{"POST /wit/workitemsbatch", "7.0", s.getBatch},
		{"GET /projects/{project}/teams", "7.0", listTeams},
		{"GET /projects/{project}/teams/{team}/members", "7.0", listTeamMembers},
		{"GET wit/attachments/{attachment}", "7.0", s.getAttachment},
		{"GET wit/tags", "7.0", s.listTags},
		{"GET wit/workitemtypes", "7.0", s.listTypes},
		{"GET wit/workitemtypecategories/{category}", "7.0", s.getCategory},
		{"POST wit/wiql", "7.0", s.runQuery},
		{"POST wit/workitems/{type}", "7.0", s.createItem},
		{"GET wit/workitems/{id}", "7.0", s.withWorkItem(s.getItem)},
		{"PATCH wit/workitems/{id}", "7.0", s.withWorkItem(s.patchItem)},
		{"GET wit/workitems/{id}/updates", "7.0", s.withWorkItem(listUpdates)},
		{"GET wit/workitems/{id}/comments", "7.0-preview.3", s.withWorkItem(listComments)},
		{"POST wit/workitems/{id}/comments", "7.0-preview.3", s.withWorkItem(s.createComment)},
		{"GET wit/reporting/workitemrevisions", "7.0", s.serveRevisionFeed},
		{"GET wit/reporting/workitemlinks", "7.0", s.serveLinkFeed},
		{"GET " + repo, "7.0", func(*apiRequest) any { return encodeRepository() }},
		{"GET " + repo + "/refs", "7.0", s.listRefs},
		{"GET " + repo + "/pushes", "7.0", s.listPushes},
		{"GET " + repo + "/commits/{commit}/statuses", "7.0", s.listCommitStatuses},
		{"GET " + repo + "/pullrequests", "7.0", s.listPullRequests},
		{"POST " + repo + "/pullrequests", "7.0", s.createPullRequest},
		{"GET " + pr, "7.0", s.withPullRequest(s.getPullRequest)},
		{"PATCH " + pr, "7.0", s.withPullRequest(s.patchPullRequest)},
		{"GET " + pr + "/labels", "7.0", s.withPullRequest(func(_ *apiRequest, p *pullRequest) any { return encodeTags(p.labels) })},
		{"POST " + pr + "/labels", "7.0", s.withPullRequest(s.addPullRequestLabel)},
		{"DELETE " + pr + "/labels/{label}", "7.0", s.withPullRequest(removePullRequestLabel)},
		{"POST " + pr + "/reviewers", "7.0", s.withPullRequest(s.addReviewers)},
		{"GET " + pr + "/statuses", "7.0", s.withPullRequest(func(_ *apiRequest, p *pullRequest) any { return p.statuses })},
		{"GET " + pr + "/iterations", "7.0", s.withPullRequest(func(_ *apiRequest, p *pullRequest) any { return p.iterations })},
		{"GET " + pr + "/threads", "7.0", s.withPullRequest(func(_ *apiRequest, p *pullRequest) any { return p.threads })},
		{"POST " + pr + "/threads", "7.0", s.withPullRequest(s.createThread)},
		{"POST " + pr + "/threads/{thread}/comments", "7.0", s.withPullRequest(s.createReply)},
		{"GET git/policy/configurations", "7.0-preview.1", s.listRepositoryPolicies},
		{"GET policy/evaluations", "7.0-preview.1", s.listEvaluations},
		{"PATCH policy/evaluations/{evaluation}", "7.0-preview.1", s.requeueEvaluation},
		{"GET build/definitions", "7.0", func(*apiRequest) any { return []object{} }},
		{"GET build/definitions/{id}", "7.0", s.getDefinition},
		{"GET build/builds/{id}", "7.0", s.withBuild(getBuild)},
		{"PATCH build/builds/{id}", "7.0", s.withBuild(s.retryBuild)},
		{"GET build/builds/{id}/timeline", "7.0", s.withBuild(getTimeline)},
		{"GET build/builds/{id}/logs/{log}", "7.0", s.withBuild(getLog)},
	}
}

func (s *Server) newHandler() http.Handler {
	api := http.NewServeMux()
	for _, r := range s.listRoutes() {
		method, path, _ := strings.Cut(r.name, " ")
		if strings.HasPrefix(path, "/") { // an organization-level route
			path = "/_apis" + path
		} else {
			path = "/{project}/_apis/" + path
		}
		api.HandleFunc(method+" /"+organization+path, func(w http.ResponseWriter, req *http.Request) { s.serveAPI(w, req, r) })
	}
	api.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.t.Errorf("the fake server does not implement %s %s", r.Method, r.URL)
		http.NotFound(w, r)
	})
	git := s.git.Handler(gitserver.Hooks{Authenticate: lookupLogin, CanPush: func(login string) bool { return login == writer || !s.readOnly }, OnPush: s.handlePush})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/"+organization+"/"+project+"/_git/"+repoName+"/") {
			git.ServeHTTP(w, r)
		} else {
			api.ServeHTTP(w, r)
		}
	})
}

func lookupLogin(token string) string {
	return map[string]string{Token: Login, writerToken: writer}[token]
}

func (s *Server) serveAPI(w http.ResponseWriter, req *http.Request, r route) {
	_, token, _ := req.BasicAuth()
	body, _ := io.ReadAll(req.Body) // the client may have disconnected
	c := &apiRequest{Request: req, server: s, query: req.URL.Query(), body: body, login: lookupLogin(token)}
	if c.login == "" {
		s.rejectUnauthenticated(w, req)
		return
	}
	s.recordRequest(r.name)()
	status, reply := s.buildResponse(c, r)
	if text, ok := reply.(string); ok {
		_, _ = io.WriteString(w, text)
		return
	}
	if status == http.StatusOK {
		s.validateAgainstSpec(c, r.name, reply.(json.RawMessage))
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(reply)
}

// recordRequest logs request, and removes and returns its BeforeRequest hook, or a no-op.
func (s *Server) recordRequest(request string) (hook func()) {
	defer s.lock()()
	s.requests = append(s.requests, request)
	if hook = s.beforeHooks[request]; hook == nil {
		return func() {}
	}
	delete(s.beforeHooks, request)
	return hook
}

// buildResponse runs the route's handler and encodes the reply while holding the lock.
func (s *Server) buildResponse(c *apiRequest, r route) (status int, reply any) {
	defer s.lock()()
	matchesPath := func(key, expected string) bool {
		return c.PathValue(key) == "" || strings.EqualFold(c.PathValue(key), expected)
	}
	switch isRead := c.Method == http.MethodGet || strings.HasSuffix(r.name, "wiql") || strings.HasSuffix(r.name, "batch"); {
	case c.query.Get("api-version") != r.version:
		reply = newBadRequestError("This resource is served at the api-version %s.", r.version)
	case !matchesPath("project", project) || !matchesPath("repo", repoName):
		reply = newNotFoundError("The project or repository")
	case s.readOnly && !isRead, s.withoutBuilds && strings.Contains(r.name, " build/"):
		reply = &apiError{status: http.StatusUnauthorized}
	default:
		reply = r.serve(c)
	}
	switch value := reply.(type) {
	case string:
		return http.StatusOK, value
	case *apiError:
		return value.status, object{"$id": "1", "message": value.message, "typeKey": value.kind}
	case []object:
		reply = object{"count": len(value), "value": append([]object{}, value...)}
	}
	encoded, err := json.Marshal(reply)
	if err != nil {
		s.t.Error(err)
	}
	return http.StatusOK, json.RawMessage(encoded)
}

func (s *Server) rejectUnauthenticated(w http.ResponseWriter, r *http.Request) {
	switch s.signIn {
	case SignInPage:
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(http.StatusNonAuthoritativeInfo)
		_, _ = io.WriteString(w, "<!DOCTYPE html><title>Azure DevOps Services | Sign In</title>")
	case SignInRedirect:
		http.Redirect(w, r, "/_signin?realm="+organization, http.StatusFound)
	default:
		w.WriteHeader(http.StatusUnauthorized)
	}
}

// deriveGUID returns a deterministic GUID for parts.
func deriveGUID(parts ...any) string {
	sum := sha256.Sum256(fmt.Append(nil, parts...))
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}

func encodeIdentity(login string) object {
	return object{"id": deriveGUID(login), "displayName": "The " + login, "uniqueName": login}
}

func encodeProperty(value string) object { return object{"$type": "System.String", "$value": value} }

func getConnection(c *apiRequest) any {
	return object{"authenticatedUser": object{"id": deriveGUID(c.login), "properties": object{"Account": encodeProperty(c.login)}}}
}

func encodeRepository() object {
	return object{"id": repoID, "name": repoName, "project": object{"id": projectID, "name": project}}
}

type push struct {
	pusher, ref string
	pushedAt    time.Time
}

func (s *Server) listPushes(c *apiRequest) any {
	from, _ := time.Parse(time.RFC3339, c.query.Get("searchCriteria.fromDate"))
	var all []object
	for _, p := range slices.Backward(s.pushes) {
		if id := c.query.Get("searchCriteria.pusherId"); p.pushedAt.Before(from) || id != "" && id != deriveGUID(p.pusher) {
			continue
		}
		listed := object{"pushedBy": encodeIdentity(p.pusher), "date": p.pushedAt}
		if c.query.Get("searchCriteria.includeRefUpdates") == "true" {
			listed["refUpdates"] = []object{{"name": p.ref}}
		}
		all = append(all, listed)
	}
	return selectPage(c, all, "$top", "$skip", 100)
}
