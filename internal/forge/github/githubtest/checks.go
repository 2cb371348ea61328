package githubtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/forge"
)

const actionsApp = "github-actions"

// PrivateAppPrefix starts the name of an app that drover's token may not view, though it reads that app's check runs.
const PrivateAppPrefix = "private-"

func isPassing(result string) bool {
	return slices.Contains([]string{"SUCCESS", "NEUTRAL", "SKIPPED"}, result)
}

// check is a check run or, with no app, a commit status.
type check struct {
	number                     int
	commit, name               string
	app, workflow, event       string
	suite                      int
	result                     string // a conclusion or a status's state; empty while the run is in progress
	output                     string
	startedAt, completedAt     time.Time
	logExpired, hasBeenRetried bool
}

func (c *check) id() string { return fmt.Sprint("CR_", c.number) }

// fullName returns the check's name as reported in forge.Check.Name.
func (c *check) fullName() string {
	if c.workflow == "" || c.workflow == c.name {
		return c.name
	}
	return c.workflow + " / " + c.name
}

func (c *check) setResult(result, output string) {
	c.result, c.output = result, output
	if result != "" {
		c.completedAt = time.Now()
	}
}

func (s *Server) addCheck(c check) *check {
	s.lastID++
	// GitHub's database IDs exceed 32 bits.
	c.number, c.startedAt = 1<<33+s.lastID, time.Now()
	s.checks = append(s.checks, &c)
	return &c
}

// findLastCheck returns the newest check on commit for which matches returns true, or nil.
func (s *Server) findLastCheck(commit string, matches func(*check) bool) *check {
	for _, c := range slices.Backward(s.checks) {
		if c.commit == commit && matches(c) {
			return c
		}
	}
	return nil
}

// CheckRun is a result that CI reports.
type CheckRun struct {
	Commit, Name string
	// App is the app that owns the check. Only checks of Login can be re-requested. By default the check is a GitHub
	// Actions job in Workflow, triggered by Event.
	App, Workflow, Event string
	// Conclusion is a GraphQL enum value such as TIMED_OUT, or empty while the run is in progress.
	Conclusion string
	Output     string // a job's log, or the summary of an app's check
	LogExpired bool
	// IsConcurrent adds another job with the same name that overlaps the previous job in time.
	IsConcurrent bool
}

// ReportCheckRun updates the matching run if it is in progress, and otherwise adds a run.
func (s *Server) ReportCheckRun(r CheckRun) {
	defer s.lock()()
	r.App, r.Event = cmp.Or(r.App, actionsApp), cmp.Or(r.Event, "pull_request")
	inSuite := func(c *check) bool { return c.app == r.App && c.workflow == r.Workflow && c.event == r.Event }
	c := s.findLastCheck(r.Commit, func(c *check) bool { return inSuite(c) && c.name == r.Name })
	if c == nil || c.result != "" || r.IsConcurrent {
		suite := s.lastID + 1
		if sibling := s.findLastCheck(r.Commit, inSuite); sibling != nil {
			suite = sibling.suite
		}
		if c != nil && !r.IsConcurrent {
			c.hasBeenRetried = true
		}
		c = s.addCheck(check{commit: r.Commit, name: r.Name, app: r.App, workflow: r.Workflow, event: r.Event, suite: suite})
	}
	if r.IsConcurrent {
		c.startedAt = c.startedAt.Add(-time.Hour)
	}
	c.logExpired = r.LogExpired
	c.setResult(r.Conclusion, r.Output)
}

// SetCheck implements forgetest.HostedForge with a GitHub Actions job. The name "CI / test" is the job test of the
// workflow CI; a name without " / " is used for both the workflow and the job.
func (s *Server) SetCheck(commit, name string, state forge.CheckState, log string) {
	workflow, job := splitCheckName(name)
	conclusion := map[forge.CheckState]string{forge.CheckSuccess: "SUCCESS", forge.CheckFailure: "FAILURE"}[state]
	s.ReportCheckRun(CheckRun{Commit: commit, Workflow: workflow, Name: job, Conclusion: conclusion, Output: log})
}

func splitCheckName(name string) (workflow, job string) {
	workflow, job, _ = strings.Cut(name, " / ")
	return workflow, cmp.Or(job, name)
}

// SetStatus replaces a commit status. state is a GraphQL enum value such as EXPECTED.
func (s *Server) SetStatus(commit, context, state, description string) {
	defer s.lock()()
	s.checks = slices.DeleteFunc(s.checks, func(c *check) bool { return c.commit == commit && c.app == "" && c.name == context })
	s.addCheck(check{commit: commit, name: context}).setResult(state, description)
}

func (s *Server) findCommit(a arguments) any {
	if !s.git.HasCommit(a.getString("oid")) {
		return nil
	}
	return s.buildCommit(a.getString("oid"))
}

// buildCommit lists superseded runs too, so that drover does not rely on GitHub to drop them.
func (s *Server) buildCommit(commit string) object {
	suites := func(arguments) any {
		if s.hidesChecks || !s.hasPermission("checks") {
			return s.newForbiddenError()
		}
		return mapToObjects(s.listSuites(commit), s.buildSuite)
	}
	return object{typeName: "Commit", fields: fields{"oid": commit, "checkSuites": suites, "statusCheckRollup": func(arguments) any {
		if s.hidesChecks {
			return s.newForbiddenError()
		}
		checks := filter(s.checks, func(c *check) bool { return c.commit == commit })
		if len(checks) == 0 {
			return nil
		}
		return object{typeName: "StatusCheckRollup", fields: fields{"state": combineResults(checks), "contexts": mapToObjects(checks, s.buildCheck)}}
	}}}
}

// combineResults returns the worst state of the latest runs.
func combineResults(checks []*check) string {
	state := "SUCCESS"
	for _, c := range checks {
		switch {
		case c.hasBeenRetried || isPassing(c.result):
		case slices.Contains([]string{"", "PENDING", "EXPECTED"}, c.result):
			state = "PENDING"
		default:
			return "FAILURE"
		}
	}
	return state
}

func (s *Server) formatCheckURL(c *check) string {
	return fmt.Sprintf("%s/%s/runs/%d", s.url, Repo, c.number)
}

func (s *Server) buildCheck(c *check) object {
	if c.app == "" && !s.hasPermission("statuses") || c.app != "" && !s.hasPermission("checks") {
		return object{failure: s.newForbiddenError()}
	}
	url := s.formatCheckURL(c)
	if c.app == "" {
		return object{typeName: "StatusContext", fields: fields{
			"id": c.id(), "context": c.name, "state": c.result, "description": nullIfEmpty(c.output), "targetUrl": url, "createdAt": c.startedAt,
		}}
	}
	run := fields{
		"id": c.id(), "databaseId": c.number, "name": c.name, "detailsUrl": url, "checkSuite": s.buildSuite(c),
		"status": "IN_PROGRESS", "conclusion": nullIfEmpty(c.result), "startedAt": c.startedAt, "completedAt": nil,
		"title": nil, "summary": nil, "text": nil,
	}
	if c.result != "" {
		run["status"], run["completedAt"] = "COMPLETED", c.completedAt
	}
	if c.app != actionsApp {
		title, summary, _ := strings.Cut(c.output, "\n")
		run["title"], run["summary"] = nullIfEmpty(title), nullIfEmpty(summary)
	}
	return object{typeName: "CheckRun", fields: run}
}

func nullIfEmpty(s string) any {
	if s == "" {
		return nil
	}
	return s
}
