package githubtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// WorkflowRun is the state of a workflow run, independent of its jobs.
type WorkflowRun struct {
	Commit, Workflow, Event string
	// Conclusion is a GraphQL enum value such as STARTUP_FAILURE, or empty while the run is in progress.
	Conclusion string
	// IsNewRun creates a new run. Otherwise the state applies to the run of the workflow's existing jobs, if any.
	IsNewRun bool
}

// ReportWorkflow sets the state of a run, overriding the results of its jobs from then on.
func (s *Server) ReportWorkflow(r WorkflowRun) {
	defer s.lock()()
	s.lastID++
	run := &check{commit: r.Commit, app: actionsApp, workflow: r.Workflow, event: cmp.Or(r.Event, "pull_request"), result: r.Conclusion, suite: s.lastID}
	if job := s.findLastCheck(r.Commit, func(c *check) bool { return c.workflow == run.workflow && c.event == run.event }); job != nil && !r.IsNewRun {
		run.suite = job.suite
	}
	s.workflows = append(s.workflows, run)
}

// listSuites returns one representative check for each suite of commit. The first suite belongs to an app that never
// reports, because GitHub creates a suite for every app that could report.
func (s *Server) listSuites(commit string) []*check {
	suites := []*check{{app: "silent"}}
	for _, c := range slices.Backward(slices.Concat(s.checks, s.workflows)) {
		if c.commit == commit && c.app != "" && findFirst(suites, func(o *check) bool { return o.suite == c.suite }) == nil {
			suites = append(suites, c)
		}
	}
	return suites
}

// computeSuiteResult returns the result set by ReportWorkflow, or else the combined result of the suite's checks. The
// result is "" while the suite is running.
func (s *Server) computeSuiteResult(c *check) string {
	for _, run := range slices.Backward(s.workflows) {
		if run.suite == c.suite {
			return run.result
		}
	}
	checks := filter(s.checks, func(other *check) bool { return other.app == c.app && other.suite == c.suite })
	if len(checks) == 0 || slices.ContainsFunc(checks, func(c *check) bool { return c.result == "" }) {
		return ""
	}
	return combineResults(checks)
}

func (s *Server) formatSuiteURL(c *check) string {
	return fmt.Sprintf("%s/%s/suites/%d", s.url, Repo, c.suite)
}

// buildSuite returns the CheckSuite object of the suite that contains c.
func (s *Server) buildSuite(c *check) object {
	result := s.computeSuiteResult(c)
	suite := fields{
		"id": fmt.Sprint("CS_", c.suite), "databaseId": c.suite, "url": s.formatSuiteURL(c),
		"status": "COMPLETED", "conclusion": nullIfEmpty(result), "app": object{typeName: "App", fields: fields{"slug": c.app}}, "workflowRun": nil,
	}
	if strings.HasPrefix(c.app, PrivateAppPrefix) {
		suite["app"] = s.newForbiddenError()
	}
	if result == "" {
		suite["status"] = "QUEUED"
	}
	if c.app == actionsApp {
		suite["workflowRun"] = object{typeName: "WorkflowRun", fields: fields{
			"databaseId": c.suite, "event": c.event, "workflow": object{typeName: "Workflow", fields: fields{"id": "W_" + c.workflow, "name": c.workflow}},
		}}
	}
	return object{typeName: "CheckSuite", fields: suite}
}
