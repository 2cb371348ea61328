package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
)

// A fine-grained personal token cannot have the Checks permission. On a private repository GraphQL gives it a null
// for each check run and no check suites. It can read Actions' runs and jobs and the commit statuses over REST.

// otherAppsCheck is the name of the check that represents the check runs which the token cannot read in any way.
const otherAppsCheck = "checks of other apps"

// jobCacheSize is the number of finished workflow runs whose jobs are cached.
const jobCacheSize = 512

type restRun struct {
	ID                              int64
	Name, Event, Status, Conclusion string
	URL                             string    `json:"html_url"`
	WorkflowID                      int64     `json:"workflow_id"`
	SuiteID                         int64     `json:"check_suite_id"`
	SuiteNodeID                     string    `json:"check_suite_node_id"`
	Attempt                         int       `json:"run_attempt"`
	UpdatedAt                       time.Time `json:"updated_at"`
}

type restJob struct {
	ID                       int64
	Name, Status, Conclusion string
	NodeID                   string    `json:"node_id"`
	URL                      string    `json:"html_url"`
	StartedAt                time.Time `json:"started_at"`
	CompletedAt              time.Time `json:"completed_at"`
}

type restStatus struct {
	Context, State, Description string
	NodeID                      string    `json:"node_id"`
	TargetURL                   string    `json:"target_url"`
	CreatedAt                   time.Time `json:"created_at"`
}

// readChecksOverREST replaces the null nodes in a commit's rollup. rollupState is the combined state of all its nodes.
func (f *Forge) readChecksOverREST(ctx context.Context, commit string, rollup []checkNode, rollupState string) ([]checkNode, error) {
	jobs, suites, err := f.readActionsChecks(ctx, commit)
	hasHiddenNodes := slices.ContainsFunc(rollup, checkNode.isHidden)
	if httpclient.HasStatus(err, http.StatusForbidden) && !hasHiddenNodes {
		return selectChecks(rollup, nil), nil // a repository that uses only statuses needs no access to Actions
	} else if err != nil {
		return nil, f.explainMissingPermission(err, "Actions: read")
	}
	nodes := append(slices.DeleteFunc(slices.Clone(rollup), func(n checkNode) bool { return n.isHidden() || n.isJob() }), jobs...)
	if len(nodes) < len(rollup) {
		statuses, err := f.readStatuses(ctx, commit)
		if err != nil {
			return nil, f.explainMissingPermission(err, "Commit statuses: read")
		}
		nodes = append(slices.DeleteFunc(nodes, func(n checkNode) bool { return n.Type == statusType }), statuses...)
	}
	checks := selectChecks(nodes, suites)
	combined := checkNode{
		ID: commit, Context: otherAppsCheck, State: rollupState, TargetURL: f.Info().URL + "/commit/" + commit + "/checks",
		Description: "The combined state of the check runs that the token may not read. A classic token or a GitHub App can read them.",
	}
	// Report a non-passing state unless a readable check has the same state. A passing state only shows that the commit
	// has CI.
	isUnexplained := !slices.ContainsFunc(checks, func(n checkNode) bool { return n.state() == combined.state() })
	if combined.isPassing() && len(nodes) < len(rollup) || !combined.isPassing() && hasHiddenNodes && isUnexplained {
		checks = append(checks, combined)
	}
	return checks, nil
}

func (f *Forge) explainMissingPermission(err error, permission string) error {
	if !httpclient.HasStatus(err, http.StatusForbidden) {
		return err
	}
	return fmt.Errorf("%w: the token may not read the checks of %s: give the token the permission %q", forge.ErrDenied, f.repo(), permission)
}

// readActionsChecks returns the jobs and the runs of a commit's workflows, in the types of GraphQL.
func (f *Forge) readActionsChecks(ctx context.Context, commit string) (nodes []checkNode, suites []suiteNode, err error) {
	runs, err := f.readRuns(ctx, commit)
	if err != nil {
		return nil, nil, err
	}
	for _, run := range runs {
		s := suiteNode{DatabaseID: run.SuiteID, Status: strings.ToUpper(run.Status), Conclusion: strings.ToUpper(run.Conclusion), URL: run.URL}
		s.ID, s.App.Slug = run.SuiteNodeID, "github-actions"
		s.WorkflowRun.DatabaseID, s.WorkflowRun.Event, s.WorkflowRun.Workflow.ID = run.ID, run.Event, fmt.Sprint(run.WorkflowID)
		if s.WorkflowRun.Workflow.Name, err = f.readWorkflowName(ctx, run); err != nil {
			return nil, nil, err
		}
		jobs, err := f.readJobs(ctx, run)
		if err != nil {
			return nil, nil, err
		}
		for _, job := range jobs {
			nodes = append(nodes, checkNode{
				Type: checkRunType, ID: job.NodeID, DatabaseID: job.ID, Name: job.Name, DetailsURL: job.URL, CheckSuite: s.suite,
				Status: strings.ToUpper(job.Status), Conclusion: strings.ToUpper(job.Conclusion), StartedAt: job.StartedAt, CompletedAt: job.CompletedAt,
			})
		}
		suites = append(suites, s)
	}
	return nodes, suites, nil
}

// readRuns returns the runs of commitEvents on the commit.
func (f *Forge) readRuns(ctx context.Context, commit string) ([]restRun, error) {
	const field = "workflow_runs"
	address := f.restURL("/actions/runs?per_page=100&exclude_pull_requests=true&head_sha=%s", commit)
	runs, totalCount, err := readRESTPage[restRun](ctx, f, address, field)
	if err != nil || len(runs) >= totalCount {
		return slices.DeleteFunc(runs, func(run restRun) bool { return !slices.Contains(commitEvents, run.Event) }), err
	}
	// Scheduled runs accumulate on the default branch's tip, and GitHub lists no more than 1,000 for one filter.
	runs = nil
	for _, event := range commitEvents {
		ofEvent, err := readRESTList[restRun](ctx, f, address+"&event="+event, field)
		if err != nil {
			return nil, err
		}
		runs = append(runs, ofEvent...)
	}
	return runs, nil
}

// readWorkflowName does not rely on run.Name, which the workflow's run-name can make differ between commits.
func (f *Forge) readWorkflowName(ctx context.Context, run restRun) (string, error) {
	if name, isCached := f.workflowNames.Load(run.WorkflowID); isCached {
		return name.(string), nil
	}
	workflow, err := readREST[struct{ Name string }](ctx, f, f.restURL("/actions/workflows/%d", run.WorkflowID))
	if err != nil && !httpclient.HasStatus(err, http.StatusNotFound) { // a ruleset can require another repository's workflow
		return "", err
	}
	name := cmp.Or(workflow.Name, run.Name)
	f.workflowNames.Store(run.WorkflowID, name)
	return name, nil
}

// readJobs returns the jobs of the run's latest attempt. A re-run changes run, and so the cache key.
func (f *Forge) readJobs(ctx context.Context, run restRun) ([]restJob, error) {
	if jobs, isCached := f.finishedJobs.Get(run); isCached {
		return jobs, nil
	}
	jobs, err := readRESTList[restJob](ctx, f, f.restURL("/actions/runs/%d/jobs?per_page=100", run.ID), "jobs")
	if err == nil && run.Status == "completed" && !slices.ContainsFunc(jobs, func(job restJob) bool { return job.Status != "completed" }) {
		f.finishedJobs.Add(run, jobs)
	}
	return jobs, err
}

func (f *Forge) readStatuses(ctx context.Context, commit string) (nodes []checkNode, err error) {
	statuses, err := readRESTList[restStatus](ctx, f, f.restURL("/commits/%s/status?per_page=100", commit), "statuses")
	for _, s := range statuses {
		nodes = append(nodes, checkNode{
			Type: statusType, ID: s.NodeID, Context: s.Context, State: strings.ToUpper(s.State),
			TargetURL: s.TargetURL, Description: s.Description, CreatedAt: s.CreatedAt,
		})
	}
	return nodes, err
}
