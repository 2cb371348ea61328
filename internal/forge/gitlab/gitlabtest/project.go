package gitlabtest

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"
)

func (s *Server) projectEndpoints() map[string]handler {
	return map[string]handler{
		"GET ":                             s.getProject,
		"GET /members/all":                 s.listMembers,
		"GET /labels":                      func(c *apiRequest) response { return servePage(c, s.labels, encodeLabel) },
		"GET /push_rule":                   s.getPushRules,
		"GET /uploads/{secret}/{filename}": s.getUpload,
		"POST /labels":                     s.createLabel,
		"GET /repository/branches/{branch}": func(c *apiRequest) response {
			if commit := s.git.ListBranchHeads()[c.PathValue("branch")]; commit != "" {
				return respondOK(object{"name": c.PathValue("branch"), "commit": object{"id": commit}})
			}
			return respondNotFound("Branch")
		},
		"GET /repository/commits/{sha}": func(c *apiRequest) response {
			if parents, err := s.git.RunGit("log", "-1", "--format=%P", c.PathValue("sha"), "--"); err == nil {
				return respondOK(object{"id": c.PathValue("sha"), "parent_ids": strings.Fields(parents)})
			}
			return respondNotFound("Commit")
		},
	}
}

func (s *Server) getProject(*apiRequest) response {
	level := map[bool]string{false: "enabled", true: "disabled"}
	project := object{
		"id": projectID, "path_with_namespace": Repo, "web_url": s.projectURL(), "default_branch": defaultBranch, "archived": s.settings.Archived,
		"issues_access_level": level[s.settings.NoIssues], "merge_requests_access_level": "enabled", "builds_access_level": level[s.settings.NoCI],
		"issues_enabled": !s.settings.NoIssues, "squash_option": s.settings.Squash, "remove_source_branch_after_merge": true,
		"merge_method": map[bool]string{false: "merge", true: "ff"}[s.settings.FastForward],
	}
	if s.tier == Premium {
		project["merge_pipelines_enabled"], project["merge_trains_enabled"] = s.settings.MergedResults, s.settings.MergeTrains
	}
	return respondOK(project)
}

func (s *Server) getPushRules(c *apiRequest) response {
	switch {
	case s.tier == Free:
		return response{http.StatusNotFound, object{"error": "404 Not Found"}}
	case s.settings.Roles[c.login] < sdk.MaintainerPermissions:
		return respondError(http.StatusForbidden, "403 Forbidden")
	}
	return respondOK(s.settings.PushRules)
}

func listEmails(c *apiRequest) response {
	emails := []object{{"id": 1, "email": Email, "confirmed_at": time.Now()}, {"id": 2, "email": UnverifiedEmail, "confirmed_at": nil}}
	return servePage(c, emails, func(email object) object { return email })
}

func (s *Server) listMembers(c *apiRequest) response {
	logins := filter(slices.Sorted(maps.Keys(s.settings.Roles)), func(login string) bool { return strings.Contains(login, c.FormValue("query")) })
	return servePage(c, logins, func(login string) object {
		return object{"id": getUserID(login), "username": login, "state": "active", "access_level": s.settings.Roles[login]}
	})
}

func encodeLabel(l *label) object { return object{"id": l.id, "name": l.name} }

func (s *Server) createLabel(c *apiRequest) response {
	options := decodeBody[sdk.CreateLabelOptions](s, c)
	switch name := deref(options.Name); {
	case s.findLabel(name) != nil:
		return respondError(http.StatusConflict, "Label already exists")
	case name == "" || strings.Contains(name, ",") || !strings.HasPrefix(deref(options.Color), "#"):
		return respondError(http.StatusBadRequest, "title or color is invalid")
	default:
		return respondCreated(encodeLabel(s.ensureLabel(name)))
	}
}
