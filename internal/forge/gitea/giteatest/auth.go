package giteatest

import (
	"net/http"
	"regexp"
	"strings"
)

// identifierPattern matches the path segments that identify a repository, an issue or a commit.
var identifierPattern = regexp.MustCompile(`[^/]*\d[^/]*`)

// RoundTrip sends req to the server. It replaces the default token of Bot with the password, because Gitea hashes a
// token with 10,000 iterations on every request. It does so only for an API endpoint that has already accepted the
// token, so the token's scopes are still tested.
func (s *Server) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Header.Get("Authorization") != "token "+s.Token(Bot) || !strings.HasPrefix(req.URL.String(), s.URL()+"/api/") {
		return http.DefaultTransport.RoundTrip(req)
	}
	endpoint := req.Method + " " + identifierPattern.ReplaceAllString(req.URL.Path, "*")
	if _, isAuthorized := s.authorizedEndpoints.Load(endpoint); isAuthorized {
		req = req.Clone(req.Context())
		req.SetBasicAuth(Bot, s.password)
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err == nil && resp.StatusCode != http.StatusUnauthorized && resp.StatusCode != http.StatusForbidden && resp.StatusCode != http.StatusNotFound {
		s.authorizedEndpoints.Store(endpoint, true)
	}
	return resp, err
}
