package github

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// suiteList selects the workflow runs. The rollup contains only jobs that have been created, so it omits runs that are
// queued or failed to start, and jobs that wait for other jobs.
var suiteList = connection{name: "checkSuites", firstPageSize: 100, fields: "databaseId status conclusion url " + suiteFields}

const suiteFields = "id app {slug} workflowRun {databaseId event workflow {id name}}"

// suite is a check suite: the checks of one app or one workflow run on a commit.
type suite struct {
	ID          string
	App         struct{ Slug string }
	WorkflowRun struct {
		DatabaseID int64
		Event      string
		Workflow   struct{ ID, Name string }
	}
}

// hasSameSource reports whether both suites are from one app, workflow and event. A private app's slug is empty.
func (s suite) hasSameSource(other suite) bool {
	isSameApp := s.App == other.App && (s.App.Slug != "" || s.ID == other.ID)
	return isSameApp && s.WorkflowRun.Event == other.WorkflowRun.Event && s.WorkflowRun.Workflow == other.WorkflowRun.Workflow
}

var (
	// commitEvents trigger runs that test their commit. GitHub attaches any other run, such as a scheduled run, to the
	// branch's tip. "dynamic" is the event of GitHub's built-in workflows, including code scanning.
	commitEvents = []string{"push", "pull_request", "pull_request_target", "pull_request_review", "merge_group", "deployment", "deployment_status", "dynamic"}
	// maintenanceWorkflows are the dynamic workflows that test nothing.
	maintenanceWorkflows = []string{"Dependabot Updates", "Dependency Graph", "pages-build-deployment"}
)

// isUnrelatedJob reports whether n is an Actions job that does not test the commit.
func (n checkNode) isUnrelatedJob() bool {
	run := n.CheckSuite.WorkflowRun
	return n.isJob() && (!slices.Contains(commitEvents, run.Event) || run.Event == "dynamic" && slices.Contains(maintenanceWorkflows, run.Workflow.Name))
}

type suiteNode struct {
	suite
	DatabaseID              int64
	Status, Conclusion, URL string
}

// isCommitCI reports whether s was triggered by a push or a pull request. This excludes app suites, which stay queued
// indefinitely if the app reports nothing, and runs that are only attached to the commit, such as scheduled runs.
func (s suiteNode) isCommitCI() bool {
	return slices.Contains([]string{"push", "pull_request", "pull_request_target"}, s.WorkflowRun.Event)
}

func (s suiteNode) isSupersededBy(other suiteNode) bool {
	return other.DatabaseID > s.DatabaseID && s.hasSameSource(other.suite)
}

// toCheckNode represents the workflow run as a commit status, which has no log and cannot be re-run.
func (s suiteNode) toCheckNode() checkNode {
	n := checkNode{ID: s.ID, Context: s.WorkflowRun.Workflow.Name, TargetURL: s.URL, State: "PENDING"}
	switch {
	case s.Status != "COMPLETED":
		n.Description = "The workflow has jobs that have not started."
	case s.Conclusion == "ACTION_REQUIRED":
		n.Description = "The workflow waits for a person's approval."
	default:
		n.State = s.Conclusion
		n.Description = fmt.Sprintf("The workflow ended as %s outside any job, which happens when the workflow file is not valid.", strings.ToLower(s.Conclusion))
	}
	return n
}

// completeChecks returns the checks of a commit, given all nodes of its rollup.
func (f *Forge) completeChecks(ctx context.Context, commit commitNode, rollup []checkNode) ([]checkNode, error) {
	suites := commit.CheckSuites
	if suites.hasMore() {
		rest, err := fetchAllPages(suites.PageInfo.EndCursor, func(after variable) (page[suiteNode], error) {
			c, err := f.readCommit(ctx, commit.Oid, suiteList.selectNextPage(), after)
			return c.CheckSuites, err
		})
		if err != nil {
			return nil, err
		}
		suites.Nodes = slices.Concat(suites.Nodes, rest)
	}
	hasHiddenSuites := suites.PageInfo == nil || slices.ContainsFunc(suites.Nodes, func(s suiteNode) bool { return s.ID == "" })
	if hasHiddenSuites || slices.ContainsFunc(rollup, checkNode.isHidden) {
		return f.readChecksOverREST(ctx, commit.Oid, rollup, commit.Combined.State)
	}
	return selectChecks(rollup, suites.Nodes), nil
}

// selectChecks returns the latest checks, plus one check for each non-passing workflow run that has no non-passing
// job.
func selectChecks(nodes []checkNode, suites []suiteNode) []checkNode {
	checks := slices.DeleteFunc(dropSupersededRuns(nodes), checkNode.isUnrelatedJob)
	for _, s := range suites {
		isReportedByJob := slices.ContainsFunc(checks, func(c checkNode) bool { return c.CheckSuite.ID == s.ID && !c.isPassing() })
		if n := s.toCheckNode(); s.isCommitCI() && !n.isPassing() && !isReportedByJob && !slices.ContainsFunc(suites, s.isSupersededBy) {
			checks = append(checks, n)
		}
	}
	return checks
}
