package githubtest

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const (
	logsPath      = "/repos/{owner}/{repo}/actions/jobs/{job_id}/logs"
	rerunPath     = "/repos/{owner}/{repo}/actions/runs/{run_id}/rerun-failed-jobs"
	rerequestPath = "/repos/{owner}/{repo}/check-runs/{check_run_id}/rerequest"
)

// Rerun records a check that drover restarted. The check is pending until the test reports a result.
type Rerun struct{ Commit, Name string }

// Reruns lists the re-runs so far.
func (s *Server) Reruns() []Rerun {
	defer s.lock()()
	return slices.Clone(s.reruns)
}

func (s *Server) findCheck(number string) *check {
	return findFirst(s.checks, func(c *check) bool { return strconv.Itoa(c.number) == number })
}

func (s *Server) redirectToLog(w http.ResponseWriter, r *http.Request, _ string) {
	w.Header().Set("Location", s.storageURL+"/logs/"+r.PathValue("job_id")+"?sig=made-up-signature")
	w.WriteHeader(http.StatusFound)
}

// serveLog is the handler of the separate server that stores job logs.
func (s *Server) serveLog(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" {
		s.t.Error("the token was sent to the server that stores logs")
	}
	var job check
	unlock := s.lock()
	if c := s.findCheck(strings.TrimPrefix(r.URL.Path, "/logs/")); c != nil {
		job = *c
	}
	unlock()
	if job.app != actionsApp || job.result == "" || job.logExpired {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Etag", strconv.Quote(job.id()))
	bom, timePrefix := "\uFEFF", job.startedAt.UTC().Format("2006-01-02T15:04:05.0000000Z ")
	for line := range strings.Lines(job.output) {
		_, _ = fmt.Fprint(w, bom, timePrefix, line) // the client may have disconnected
		bom = ""
	}
}

func (s *Server) rerunFailedJobs(w http.ResponseWriter, r *http.Request, login string) {
	jobs := s.listLatestJobs(r.PathValue("run_id"))
	failedJobs := filter(jobs, func(c *check) bool { return !isPassing(c.result) })
	switch {
	case !s.canPush(login):
		writeMessage(w, http.StatusForbidden, s.describeInaccessible())
	case slices.ContainsFunc(jobs, func(c *check) bool { return c.result == "" }):
		writeMessage(w, http.StatusForbidden, "This workflow is already running")
	case len(failedJobs) == 0:
		writeMessage(w, http.StatusForbidden, "This workflow run cannot be retried")
	default:
		s.rerunChecks(w, failedJobs...)
	}
}

func (s *Server) rerequestCheck(w http.ResponseWriter, r *http.Request, login string) {
	if c := s.findCheck(r.PathValue("check_run_id")); c != nil && c.app == login && !c.hasBeenRetried {
		s.rerunChecks(w, c)
	} else {
		writeMessage(w, http.StatusForbidden, "The check run belongs to another app")
	}
}

func (s *Server) rerunChecks(w http.ResponseWriter, checks ...*check) {
	for _, c := range checks {
		c.hasBeenRetried = true
		s.addCheck(check{commit: c.commit, name: c.name, app: c.app, workflow: c.workflow, event: c.event, suite: c.suite})
		s.reruns = append(s.reruns, Rerun{c.commit, c.fullName()})
	}
	writeJSON(w, http.StatusCreated, struct{}{})
}
