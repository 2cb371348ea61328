package githubtest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/internal/forge/forgetest/gitserver"
)

func (s *Server) newRouter() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/graphql", s.serveGraphQL)
	mux.HandleFunc("POST api.github.localhost/graphql", s.serveGraphQL)
	for _, e := range s.endpoints() {
		mux.HandleFunc(e.method+" /api/v3"+e.path, s.serveREST(e))
	}
	mux.HandleFunc("GET "+uploadsPath+"{uuid}", s.redirectToUpload)
	mux.HandleFunc("GET "+signedUploadsPath+"{uuid}", s.serveSignedUpload)
	mux.Handle("/"+Repo+".git/", s.gitHandler())
	mux.Handle("/"+Repo+"/", s.gitHandler()) // git may leave out the ".git"
	mux.HandleFunc("/api/", func(w http.ResponseWriter, r *http.Request) {
		s.t.Errorf("the fake server does not implement %s %s", r.Method, r.URL)
		writeMessage(w, http.StatusNotFound, "Not Found")
	})
	return mux
}

// authenticate returns the login of a request, or "".
func (s *Server) authenticate(r *http.Request) string {
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !isAppEndpoint(r) {
		return s.resolveLogin(token)
	}
	if s.app != nil && isValidJWT(token) {
		return AppLogin
	}
	return ""
}

func (s *Server) resolveLogin(token string) string {
	if s.app != nil && s.app.isValidToken(token) {
		return AppLogin
	}
	if app, ok := strings.CutPrefix(token, AppTokenPrefix); ok {
		return app + "[bot]"
	}
	return map[string]string{Token: Login, FineGrainedToken: Login, writerToken: defaultActor}[token]
}

// serveAPI wraps serve with authentication, fault injection and request logging.
func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request, logEntry Request, serve func(w http.ResponseWriter, login string, fault FaultKind)) {
	defer s.lock()()
	logEntry.Method, logEntry.Path, logEntry.Conditional = r.Method, r.URL.Path, r.Header.Get("If-None-Match") != ""
	recorder := httptest.NewRecorder()
	if s.tokenPermissions == nil {
		recorder.Header().Set("X-Oauth-Scopes", strings.Join(s.scopes, ", "))
	}
	recorder.Header().Set("X-Ratelimit-Remaining", "4999")
	recorder.Header().Set("X-Ratelimit-Reset", strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10))
	if login := s.authenticate(r); login == "" {
		writeMessage(recorder, http.StatusUnauthorized, "Bad credentials")
	} else if fault := s.selectFault(logEntry); !fault.writeFailure(recorder) {
		serve(recorder, login, fault.Kind)
		if fault.Kind == AppliedThen502 {
			recorder = httptest.NewRecorder()
			writeBadGateway(recorder)
		}
	}
	logEntry.Status = recorder.Code
	s.requests = append(s.requests, logEntry)
	gitserver.WriteRecordedResponse(w, recorder)
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value)
}

func writeMessage(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, map[string]string{"message": message})
}

func writeGraphQLErrors(w http.ResponseWriter, gqlErrs ...*graphQLError) {
	writeJSON(w, http.StatusOK, map[string][]*graphQLError{"errors": gqlErrs})
}
