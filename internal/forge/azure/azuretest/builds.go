package azuretest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/forge"
)

// build is one run of a pipeline on a commit.
type build struct {
	id                    int
	commit, pipeline, log string
	state                 forge.CheckState
	isPolicyBuild         bool // the build ran on a pull request's merge commit
}

var statusStates = map[forge.CheckState]string{forge.CheckPending: "pending", forge.CheckSuccess: "succeeded", forge.CheckFailure: "failed"}

// SetCheck implements forgetest.HostedForge. The check is a pipeline's build.
func (s *Server) SetCheck(commit, name string, state forge.CheckState, log string) {
	defer s.lock()()
	isPolicyBuild := name == s.buildPolicy && slices.ContainsFunc(s.pullRequests, func(p *pullRequest) bool { return p.head == commit })
	s.builds = append(s.builds, &build{len(s.builds) + 1, commit, name, log, state, isPolicyBuild})
}

// SetPullRequestStatus posts an external service's status on a pull request's current iteration.
func (s *Server) SetPullRequestStatus(number int, genre, name string, state forge.CheckState) {
	defer s.lock()()
	p := s.mustGetPullRequest(number)
	p.statuses = append(p.statuses, object{
		"id": len(p.statuses) + 1, "iterationId": len(p.iterations), "state": statusStates[state], "creationDate": s.now(),
		"context": object{"genre": genre, "name": name},
	})
	if name == "codecoverage" {
		p.statuses[len(p.statuses)-1]["targetUrl"] = s.url + "/" + projectID + "/_build/results?buildId=1&view=codecoverage-tab"
	}
}

// Reruns lists the commits whose builds were queued again.
func (s *Server) Reruns() []string {
	defer s.lock()()
	return slices.Clone(s.reruns)
}

func (s *Server) findLatestBuild(commit, pipeline string) *build {
	for _, b := range slices.Backward(s.builds) {
		if b.commit == commit && b.pipeline == pipeline {
			return b
		}
	}
	return nil
}

func (s *Server) listCommitStatuses(c *apiRequest) any {
	var all []object
	for _, b := range slices.Backward(s.builds) {
		if b.commit == c.PathValue("commit") && !b.isPolicyBuild && (c.query.Get("latestOnly") != "true" || b == s.findLatestBuild(b.commit, b.pipeline)) {
			all = append(all, object{
				"id": b.id, "state": statusStates[b.state], "description": b.pipeline + " " + statusStates[b.state],
				"context": object{"genre": "continuous-integration", "name": "build/" + b.pipeline}, "targetUrl": fmt.Sprint("vstfs:///Build/Build/", b.id),
			})
		}
	}
	return selectPage(c, all, "top", "skip", 1000)
}

func (s *Server) withBuild(serve func(*apiRequest, *build) any) func(*apiRequest) any {
	return func(c *apiRequest) any {
		if id := parseInt(c.PathValue("id")); id >= 1 && id <= len(s.builds) {
			return serve(c, s.builds[id-1])
		}
		return newNotFoundError("The build")
	}
}

func getBuild(_ *apiRequest, b *build) any {
	if b.state == forge.CheckPending {
		return object{"id": b.id, "status": "inProgress"}
	}
	return object{"id": b.id, "status": "completed", "result": statusStates[b.state]}
}

func (s *Server) retryBuild(c *apiRequest, b *build) any {
	if !s.allowsRetries || c.query.Get("retry") != "true" {
		return newBadRequestError("This build cannot be retried.")
	}
	return getBuild(c, s.requeueBuild(*b))
}

func (s *Server) requeueBuild(b build) *build {
	b.id, b.state = len(s.builds)+1, forge.CheckPending
	s.builds, s.reruns = append(s.builds, &b), append(s.reruns, b.commit)
	return &b
}

func getTimeline(_ *apiRequest, b *build) any {
	return object{"records": []object{
		{"type": "Job", "name": "Job", "result": statusStates[b.state], "log": object{"id": 1}},
		{"type": "Task", "name": "Checkout", "result": "succeeded", "log": object{"id": 2}},
		{"type": "Task", "name": "Script", "result": statusStates[b.state], "log": object{"id": 3}, "issues": []object{{"type": "error", "message": "Bash exited with code '1'."}}},
	}}
}

func getLog(c *apiRequest, b *build) any {
	if c.Header.Get("Accept") != "text/plain" {
		return newBadRequestError("The fake server serves a log as text only.")
	}
	if c.PathValue("log") != "3" {
		return "Checking out the sources\n"
	}
	var log strings.Builder
	for line := range strings.Lines(b.log) {
		log.WriteString("2027-01-02T03:04:05.0000000Z " + line)
	}
	return log.String()
}
