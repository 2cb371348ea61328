package githubtest

import (
	"encoding/json"
	"github.com/drover/drover/internal/forge/forgetest"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Team is the only team with access to the repository.
const Team = owner + "/reviewers"

// readParticipantRequest decodes the body of r into request, and returns the item that the path value key identifies.
func (s *Server) readParticipantRequest(r *http.Request, key string, request any) *item {
	if err := json.NewDecoder(r.Body).Decode(request); err != nil {
		s.t.Errorf("%s %s: %v", r.Method, r.URL, err)
	}
	number, _ := strconv.Atoi(r.PathValue(key))
	return s.findItem(number)
}

func (s *Server) requestReviewers(w http.ResponseWriter, r *http.Request, login string) {
	var request struct {
		Reviewers []string
		Teams     []string `json:"team_reviewers"`
	}
	it := s.readParticipantRequest(r, "pull_number", &request)
	for _, slug := range request.Teams {
		request.Reviewers = append(request.Reviewers, owner+"/"+slug)
	}
	if slices.ContainsFunc(request.Reviewers, func(name string) bool { return name == it.author || s.permissions[name] == "" && name != Team }) {
		writeMessage(w, http.StatusUnprocessableEntity, "Reviews may only be requested from collaborators.")
		return
	}
	for _, name := range request.Reviewers {
		if !slices.Contains(it.pullRequest.reviewers, name) {
			it.pullRequest.reviewers = append(it.pullRequest.reviewers, name)
			it.recordEvent(event{kind: "ReviewRequestedEvent", actor: login, assignee: name})
		}
	}
	writeJSON(w, http.StatusCreated, restObject{"requested_reviewers": buildRESTUsers(filter(it.pullRequest.reviewers, func(name string) bool { return name != Team }))})
}

// addAssignees ignores a login without access, as GitHub does.
func (s *Server) addAssignees(w http.ResponseWriter, r *http.Request, login string) {
	var request struct{ Assignees []string }
	it := s.readParticipantRequest(r, "issue_number", &request)
	for _, name := range request.Assignees {
		if s.permissions[name] != "" && !slices.Contains(it.assignees, name) {
			it.assignees = append(it.assignees, name)
			it.recordEvent(event{kind: "AssignedEvent", actor: login, assignee: name})
		}
	}
	response := s.buildRESTIssue(it)
	response["assignees"] = buildRESTUsers(it.assignees)
	writeJSON(w, http.StatusCreated, response)
}

// listParticipantEvents serves the assignments and the review requests, on one page.
func (s *Server) listParticipantEvents(w http.ResponseWriter, r *http.Request, _ string) {
	number, _ := strconv.Atoi(r.PathValue("issue_number"))
	events := []restObject{}
	for _, e := range s.findItem(number).timeline {
		actor := restObject{"login": e.actor}
		switch slug, isTeam := strings.CutPrefix(e.assignee, owner+"/"); {
		case e.kind == "AssignedEvent":
			events = append(events, restObject{"event": "assigned", "assigner": actor, "assignee": restObject{"login": e.assignee}})
		case e.kind == "ReviewRequestedEvent" && isTeam:
			events = append(events, restObject{"event": "review_requested", "review_requester": actor, "requested_team": restObject{"slug": slug}})
		case e.kind == "ReviewRequestedEvent":
			events = append(events, restObject{"event": "review_requested", "review_requester": actor, "requested_reviewer": restObject{"login": e.assignee}})
		}
	}
	writeJSON(w, http.StatusOK, events)
}

func buildRESTUsers(logins []string) []restObject {
	users := []restObject{}
	for _, login := range logins {
		users = append(users, restObject{"login": login})
	}
	return users
}

// ListReviewers implements forgetest.HostedForge.
func (s *Server) ListReviewers(number int) []string {
	defer s.lock()()
	return slices.Clone(s.requireOpenPullRequest(number).pullRequest.reviewers)
}

// RemoveReviewer implements forgetest.HostedForge.
func (s *Server) RemoveReviewer(number int, reviewer forgetest.User) {
	defer s.lock()()
	pr := s.requireOpenPullRequest(number).pullRequest
	pr.reviewers = filter(pr.reviewers, func(name string) bool { return name != string(reviewer) })
}
