package gitlabtest

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/drover/drover/internal/forge/forgetest/gitserver"
)

// Request is a recorded API request.
type Request struct {
	Method, Path string
	Status       int
	IsWrite      bool
}

// Requests returns the API requests received so far.
func (s *Server) Requests() []Request {
	defer s.lock()()
	return slices.Clone(s.requests)
}

type fault struct {
	suffix string
	status int
}

// FailOnce responds with status to the next request whose path ends with suffix.
func (s *Server) FailOnce(suffix string, status int) {
	defer s.lock()()
	s.faults = append(s.faults, fault{suffix, status})
}

// apiRequest is a request with its authenticated login and its response headers.
type apiRequest struct {
	*http.Request
	login   string
	header  http.Header
	isWrite bool
}

// response is a status and a body, which is sent as JSON unless it is a string.
type response struct {
	status int
	body   any
}

type handler func(*apiRequest) response

func respondOK(body any) response      { return response{http.StatusOK, body} }
func respondCreated(body any) response { return response{http.StatusCreated, body} }

func respondError(status int, message string) response {
	return response{status, object{"message": message}}
}

func respondNotFound(resource string) response {
	return respondError(http.StatusNotFound, "404 "+resource+" Not Found")
}

func (s *Server) newHandler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /api/graphql", s.wrapHandler(s.serveGraphQL))
	mux.Handle("GET /api/v4/user", s.wrapHandler(func(c *apiRequest) response { return respondOK(object{"id": 1, "username": c.login, "name": Name}) }))
	mux.Handle("GET /api/v4/user/emails", s.wrapHandler(listEmails))
	mux.Handle("GET /api/v4/personal_access_tokens/self", s.wrapHandler(func(*apiRequest) response { return respondOK(object{"scopes": s.settings.Scopes, "active": true}) }))
	for _, endpoints := range []map[string]handler{s.projectEndpoints(), s.issueEndpoints(), s.mergeRequestEndpoints(), s.ciEndpoints()} {
		for pattern, serve := range endpoints {
			method, path, _ := strings.Cut(pattern, " ")
			mux.Handle(method+" /api/v4/projects/{project}"+path, s.wrapHandler(func(c *apiRequest) response {
				if project := c.PathValue("project"); !strings.EqualFold(project, Repo) && project != strconv.Itoa(projectID) || s.settings.Roles[c.login] == 0 {
					return respondNotFound("Project")
				}
				return serve(c)
			}))
		}
	}
	mux.Handle("/api/", s.wrapHandler(func(c *apiRequest) response {
		s.t.Errorf("the fake server does not implement %s %s", c.Method, c.URL)
		return response{http.StatusNotFound, object{"error": "404 Not Found"}}
	}))
	git := s.git.Handler(gitserver.Hooks{
		Authenticate: lookupLogin,
		CanPush: func(login string) bool {
			defer s.lock()()
			return s.settings.Roles[login] >= sdk.DeveloperPermissions
		},
		OnPush: func(string) { s.handlePush() },
	})
	mux.Handle("/"+Repo+".git/", git)
	mux.Handle("/"+Repo+"/", git)
	return mux
}

func (s *Server) handlePush() {
	defer s.lock()()
	s.syncMergeRequests()
}

func lookupLogin(token string) string {
	return map[string]string{Token: Login, writerToken: writer}[token]
}

// wrapHandler adds authentication, fault injection, request logging and conditional requests to serve.
func (s *Server) wrapHandler(serve handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer s.lock()()
		token := cmp.Or(r.Header.Get("Private-Token"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		c := &apiRequest{Request: r, login: lookupLogin(token), header: w.Header(), isWrite: r.Method != http.MethodGet && r.URL.Path != "/api/graphql"}
		result := s.authorizeAndServe(c, serve)
		text, isText := result.body.(string)
		body := []byte(text)
		if !isText {
			body, _ = json.Marshal(result.body)
			w.Header().Set("Content-Type", "application/json")
		}
		if r.Method == http.MethodGet && result.status == http.StatusOK {
			etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(body))
			if w.Header().Set("Etag", etag); r.Header.Get("If-None-Match") == etag {
				result.status, body = http.StatusNotModified, nil
			}
		}
		s.requests = append(s.requests, Request{r.Method, r.URL.Path, result.status, c.isWrite})
		w.WriteHeader(result.status)
		_, _ = w.Write(body) // the client may have disconnected
	})
}

func (s *Server) authorizeAndServe(c *apiRequest, serve handler) response {
	if i := slices.IndexFunc(s.faults, func(f fault) bool { return strings.HasSuffix(c.URL.Path, f.suffix) }); i >= 0 {
		status := s.faults[i].status
		s.faults = slices.Delete(s.faults, i, i+1)
		return respondError(status, fmt.Sprint(status, " ", http.StatusText(status)))
	}
	switch {
	case c.login == "":
		return respondError(http.StatusUnauthorized, "401 Unauthorized")
	case !slices.Contains(s.settings.Scopes, "api") && (c.isWrite || !slices.Contains(s.settings.Scopes, "read_api")):
		return response{http.StatusForbidden, object{"error": "insufficient_scope", "scope": "api"}}
	case c.isWrite && (s.settings.Archived || s.settings.Roles[c.login] < sdk.ReporterPermissions):
		return respondError(http.StatusForbidden, "403 Forbidden")
	}
	return serve(c)
}

// decodeBody decodes the request body. A field that the SDK does not define fails the test.
func decodeBody[T any](s *Server, c *apiRequest) (options T) {
	decoder := json.NewDecoder(c.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&options); err != nil {
		s.t.Errorf("%s %s: %v", c.Method, c.URL, err)
	}
	return options
}

// deref returns *p, or the zero value if p is nil.
func deref[T any](p *T) T { return *cmp.Or(p, new(T)) }

const defaultPageSize, maxPageSize = 20, 100

// servePage serves one page of all, and silently caps the page size at maxPageSize.
func servePage[T any](c *apiRequest, all []T, encode func(T) object) response {
	size, _ := strconv.Atoi(c.FormValue("per_page"))
	number, _ := strconv.Atoi(c.FormValue("page"))
	size, number = min(cmp.Or(size, defaultPageSize), maxPageSize), max(number, 1)
	c.header.Set("X-Total", strconv.Itoa(len(all)))
	c.header.Set("X-Total-Pages", strconv.Itoa(max((len(all)+size-1)/size, 1)))
	c.header.Set("X-Page", strconv.Itoa(number))
	if number*size < len(all) {
		c.header.Set("X-Next-Page", strconv.Itoa(number+1))
	}
	return respondOK(mapSlice(all[min((number-1)*size, len(all)):min(number*size, len(all))], encode))
}

// applySortOrder returns the list newest first, GitLab's default, unless the request has sort=asc.
func applySortOrder[T any](c *apiRequest, oldestFirst []T) []T {
	ordered := slices.Clone(oldestFirst)
	if c.FormValue("sort") != "asc" {
		slices.Reverse(ordered)
	}
	return ordered
}

// matchesFilter reports whether the query parameter is absent or matches value.
func (c *apiRequest) matchesFilter(parameter, value string) bool {
	requested := c.FormValue(parameter)
	return requested == "" || requested == value || parameter == "state" && requested == "all"
}
