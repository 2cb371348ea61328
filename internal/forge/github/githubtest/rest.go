package githubtest

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/drover/drover/internal/forge/forgetest/gitserver"
)

const issuesPath = "/repos/{owner}/{repo}/issues"

// endpoint is one operation of the REST API.
type endpoint struct {
	method, path string
	permission   string // required of non-classic tokens
	serve        func(w http.ResponseWriter, r *http.Request, login string)
}

func (s *Server) endpoints() []endpoint {
	return []endpoint{
		{http.MethodGet, issuesPath, "issues", s.listIssues},
		{http.MethodGet, issuesPath + "/{issue_number}/events", "issues", s.listParticipantEvents},
		{http.MethodPost, issuesPath + "/{issue_number}/assignees", "issues", s.addAssignees},
		{http.MethodPost, "/repos/{owner}/{repo}/pulls/{pull_number}/requested_reviewers", "pull_requests", s.requestReviewers},
		{http.MethodGet, logsPath, "actions", s.redirectToLog},
		{http.MethodGet, runsPath, "actions", s.listRuns},
		{http.MethodGet, jobsPath, "actions", s.listJobs},
		{http.MethodGet, workflowPath, "actions", s.getWorkflow},
		{http.MethodGet, statusesPath, "statuses", s.listStatuses},
		{http.MethodGet, installationPath, "", s.getInstallation},
		{http.MethodPost, accessTokensPath, "", s.issueToken},
		{http.MethodPost, rerunPath, "actions", s.rerunFailedJobs},
		{http.MethodPost, rerequestPath, "checks", s.rerequestCheck},
	}
}

func (s *Server) serveREST(e endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.serveAPI(w, r, Request{Write: e.method != http.MethodGet}, func(w http.ResponseWriter, login string, _ FaultKind) {
			recorder := httptest.NewRecorder()
			body, _ := io.ReadAll(r.Body) // the client may have disconnected
			r.Body = io.NopCloser(bytes.NewReader(body))
			switch {
			case r.PathValue("repo") != "" && !strings.EqualFold(r.PathValue("owner")+"/"+r.PathValue("repo"), Repo):
				writeMessage(recorder, http.StatusNotFound, "Not Found")
			case !s.hasPermission(e.permission):
				writeMessage(recorder, http.StatusForbidden, s.describeInaccessible())
			default:
				e.serve(recorder, r, login)
			}
			r.Body = io.NopCloser(bytes.NewReader(body))
			if err := s.validateREST(e, r, recorder); err != nil {
				s.t.Errorf("%s %s violates GitHub's OpenAPI description: %v", r.Method, r.URL, err)
			}
			if etag := recorder.Header().Get("Etag"); etag != "" && etag == r.Header.Get("If-None-Match") {
				recorder.Code = http.StatusNotModified
				recorder.Body.Reset()
			}
			gitserver.WriteRecordedResponse(w, recorder)
		})
	}
}

func (s *Server) validateREST(e endpoint, r *http.Request, recorder *httptest.ResponseRecorder) error {
	description, err := s.loadOpenAPI()
	if err != nil {
		return err
	}
	path := description.Paths.Value(e.path)
	operation, values := path.GetOperation(e.method), map[string]string{}
	for _, parameter := range operation.Parameters {
		if p := parameter.Value; p.In == "path" {
			values[p.Name] = r.PathValue(p.Name)
		}
	}
	for parameter := range r.URL.Query() {
		if operation.Parameters.GetByInAndName("query", parameter) == nil {
			return fmt.Errorf("unknown parameter %s", parameter)
		}
	}
	request := &openapi3filter.RequestValidationInput{
		Request:    r,
		PathParams: values,
		Route:      &routers.Route{Spec: description, Path: e.path, PathItem: path, Method: r.Method, Operation: operation},
		Options:    &openapi3filter.Options{SkipSettingDefaults: true, ExcludeRequestBody: e.path == accessTokensPath}, // ghinstallation sends null
	}
	if err := openapi3filter.ValidateRequest(r.Context(), request); err != nil {
		return err
	}
	if err := addRequiredFields(operation, recorder); err != nil {
		return err
	}
	response := &openapi3filter.ResponseValidationInput{
		RequestValidationInput: request, Status: recorder.Code, Header: recorder.Header(),
		// Any operation can be forbidden, though few list that status.
		Options: &openapi3filter.Options{IncludeResponseStatus: recorder.Code != http.StatusForbidden},
	}
	return openapi3filter.ValidateResponse(r.Context(), response.SetBodyBytes(recorder.Body.Bytes()))
}

// listIssues serves the first page, which holds pull requests too.
func (s *Server) listIssues(w http.ResponseWriter, r *http.Request, _ string) {
	query := r.URL.Query()
	state := cmp.Or(query.Get("state"), "open")
	items := filter(s.items, func(it *item) bool { return state == "all" || state == it.restState() })
	if query.Get("sort") == "updated" {
		slices.SortStableFunc(items, func(a, b *item) int { return a.updatedAt.Compare(b.updatedAt) })
	}
	if query.Get("direction") != "asc" {
		slices.Reverse(items)
	}
	size, _ := strconv.Atoi(query.Get("per_page"))
	issues, version := []map[string]any{}, sha256.New()
	for _, it := range items[:min(cmp.Or(size, 30), 100, len(items))] {
		issues = append(issues, s.buildRESTIssue(it))
		fmt.Fprintln(version, it.number, it.updatedAt.UnixNano())
	}
	w.Header().Set("Etag", fmt.Sprintf(`W/"%x"`, version.Sum(nil)))
	writeJSON(w, http.StatusOK, issues)
}

func (it *item) restState() string {
	if it.state == "OPEN" {
		return "open"
	}
	return "closed"
}

// buildRESTIssue returns an untyped map, which is validated against the published OpenAPI schema.
func (s *Server) buildRESTIssue(it *item) map[string]any {
	repository := s.url + "/api/v3/repos/" + Repo
	self, web := fmt.Sprintf("%s/issues/%d", repository, it.number), s.webURL(it)
	labels := []map[string]string{}
	for _, l := range it.labels {
		labels = append(labels, map[string]string{"node_id": l.id, "name": l.name, "color": l.color})
	}
	issue := map[string]any{
		"id": it.number, "node_id": it.id, "number": it.number, "title": it.title, "body": it.body,
		"state": it.restState(), "locked": false, "labels": labels, "comments": len(it.comments),
		"created_at": formatTimestamp(it.createdAt), "updated_at": formatTimestamp(it.updatedAt), "closed_at": nil,
		"user": nil, "assignee": nil, "milestone": nil,
		"url": self, "html_url": web, "repository_url": repository,
		"comments_url": self + "/comments", "events_url": self + "/events", "labels_url": self + "/labels",
	}
	if it.pullRequest != nil {
		issue["pull_request"] = map[string]string{"url": self, "html_url": web, "diff_url": web + ".diff", "patch_url": web + ".patch"}
	}
	return issue
}
