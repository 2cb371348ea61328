package githubtest

import (
	"maps"
	"slices"
	"strings"
)

// FineGrainedToken is drover's token under WithFineGrainedToken.
const FineGrainedToken = "github_pat_made-up"

// WithFineGrainedToken gives drover a fine-grained personal token with all that it needs, except the missing permissions,
// such as "actions". No such token has the permission "checks".
func WithFineGrainedToken(missing ...string) Option {
	return func(s *Server) {
		s.token, s.tokenPermissions = FineGrainedToken, listPermissions(append(missing, "checks"))
	}
}

func listPermissions(missing []string) map[string]string {
	permissions := map[string]string{
		"metadata": "read", "contents": "write", "issues": "write", "pull_requests": "write",
		"checks": "read", "statuses": "read", "actions": "write", "workflows": "write",
	}
	maps.DeleteFunc(permissions, func(name, _ string) bool { return slices.Contains(missing, name) })
	return permissions
}

// hasPermission reports whether the token has the permission name. A classic token has all permissions.
func (s *Server) hasPermission(name string) bool {
	return name == "" || s.tokenPermissions == nil || s.tokenPermissions[name] != ""
}

func (s *Server) describeInaccessible() string {
	if strings.HasPrefix(s.token, "github_pat_") {
		return "Resource not accessible by personal access token"
	}
	return "Resource not accessible by integration"
}

func (s *Server) newForbiddenError() *graphQLError {
	return newGraphQLError("FORBIDDEN", "%s", s.describeInaccessible())
}
