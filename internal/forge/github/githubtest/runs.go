package githubtest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A workflow run has the ID of its check suite, and a job has the ID of its check run.
const (
	runsPath     = "/repos/{owner}/{repo}/actions/runs"
	jobsPath     = "/repos/{owner}/{repo}/actions/runs/{run_id}/jobs"
	workflowPath = "/repos/{owner}/{repo}/actions/workflows/{workflow_id}"
	statusesPath = "/repos/{owner}/{repo}/commits/{ref}/status"
)

// restObject is a JSON object in a REST response. It is validated against the published OpenAPI schema.
type restObject = map[string]any

// writePage writes the requested page of the list under field. As on GitHub, only the first 1,000 items can be reached.
func writePage(w http.ResponseWriter, r *http.Request, field string, items []restObject) {
	size, _ := strconv.Atoi(r.URL.Query().Get("per_page"))
	page, _ := strconv.Atoi(r.URL.Query().Get("page"))
	size = min(cmp.Or(size, 30), 100)
	end := min(len(items), 1000)
	start := min((max(page, 1)-1)*size, end)
	body := restObject{"total_count": len(items), field: append([]restObject{}, items[start:min(start+size, end)]...)}
	w.Header().Set("Etag", fmt.Sprintf(`W/"%x"`, sha256.Sum256(fmt.Append(nil, body))))
	writeJSON(w, http.StatusOK, body)
}

func withResult(o restObject, conclusion string) restObject {
	o["status"], o["conclusion"] = "in_progress", nullIfEmpty(strings.ToLower(conclusion))
	if conclusion != "" {
		o["status"] = "completed"
	}
	return o
}

func computeWorkflowID(name string) string { return fmt.Sprint(crc32.ChecksumIEEE([]byte(name)) >> 1) }

func (s *Server) listRuns(w http.ResponseWriter, r *http.Request, _ string) {
	var runs []restObject
	for _, run := range s.listSuites(r.URL.Query().Get("head_sha")) {
		if event := r.URL.Query().Get("event"); run.app != actionsApp || event != "" && event != run.event {
			continue
		}
		workflowID, _ := strconv.Atoi(computeWorkflowID(run.workflow))
		jobs := filter(s.checks, func(c *check) bool { return c.suite == run.suite })
		runs = append(runs, withResult(restObject{
			"id": run.suite, "check_suite_id": run.suite, "check_suite_node_id": fmt.Sprint("CS_", run.suite), "event": run.event,
			"name": "Value of run-name", "workflow_id": workflowID, "html_url": s.formatSuiteURL(run),
			"run_attempt": 1 + len(filter(jobs, func(c *check) bool { return c.hasBeenRetried })),
			// Tests change jobs within one second, so the job count is used as the timestamp.
			"updated_at": formatTimestamp(time.Unix(int64(len(jobs)), 0)),
		}, s.computeSuiteResult(run)))
	}
	writePage(w, r, "workflow_runs", runs)
}

// listLatestJobs returns the jobs of a run's latest attempt.
func (s *Server) listLatestJobs(runID string) []*check {
	return filter(s.checks, func(c *check) bool { return c.app == actionsApp && strconv.Itoa(c.suite) == runID && !c.hasBeenRetried })
}

func (s *Server) listJobs(w http.ResponseWriter, r *http.Request, _ string) {
	var jobs []restObject
	for _, c := range s.listLatestJobs(r.PathValue("run_id")) {
		job := restObject{"id": c.number, "node_id": c.id(), "name": c.name, "html_url": s.formatCheckURL(c), "started_at": c.startedAt}
		if c.result != "" {
			job["completed_at"] = c.completedAt
		}
		jobs = append(jobs, withResult(job, c.result))
	}
	writePage(w, r, "jobs", jobs)
}

func (s *Server) getWorkflow(w http.ResponseWriter, r *http.Request, _ string) {
	run := findFirst(slices.Concat(s.checks, s.workflows), func(c *check) bool { return computeWorkflowID(c.workflow) == r.PathValue("workflow_id") })
	writeJSON(w, http.StatusOK, restObject{"name": run.workflow})
}

func (s *Server) listStatuses(w http.ResponseWriter, r *http.Request, _ string) {
	var statuses []restObject
	for _, c := range filter(s.checks, func(c *check) bool { return c.app == "" && c.commit == r.PathValue("ref") }) {
		statuses = append(statuses, restObject{
			"node_id": c.id(), "context": c.name, "state": strings.ToLower(c.result), "description": nullIfEmpty(c.output),
			"target_url": s.formatCheckURL(c), "created_at": formatTimestamp(c.startedAt),
		})
	}
	writePage(w, r, "statuses", statuses)
}
