package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/forge"
)

// rollupField combines a commit's check runs and statuses. It is null for a commit that has neither.
const rollupField = "statusCheckRollup"

// rollupStateAlias selects the rollup's state separately: selected with the contexts, it would include superseded
// runs.
const rollupStateAlias = "combined"

// The types of a checkNode.
const (
	checkRunType = "CheckRun"
	statusType   = "StatusContext"
)

// selectCommitChecks is the selection that fills a commitNode, with that page of checkList.
func selectCommitChecks(contexts string) string {
	return fmt.Sprintf("%s {%s} %s: %[1]s {state} %[4]s", rollupField, contexts, rollupStateAlias, suiteList.selectFirstPage())
}

var checkList = connection{name: "contexts", firstPageSize: 100, fields: `__typename
	... on CheckRun {id databaseId name status conclusion startedAt completedAt detailsUrl title
		checkSuite {` + suiteFields + `}}
	... on StatusContext {id context state createdAt targetUrl description}`}

type commitNode struct {
	Oid               string
	StatusCheckRollup *struct{ Contexts page[checkNode] }
	Combined          struct{ State string }
	CheckSuites       page[suiteNode]
}

// checkNode is a check run or a commit status.
type checkNode struct {
	Type string `json:"__typename"`
	ID   string

	DatabaseID                                  int64
	Name, Status, Conclusion, DetailsURL, Title string
	StartedAt, CompletedAt                      time.Time
	CheckSuite                                  suite

	Context, State, TargetURL, Description string
	CreatedAt                              time.Time
}

// ListChecks implements forge.PullRequestLifecycle.
func (f *Forge) ListChecks(ctx context.Context, commit string) ([]forge.Check, error) {
	nodes, err := f.readChecks(ctx, commit)
	return toChecks(nodes), err
}

// readChecks returns the latest run of each check on commit.
func (f *Forge) readChecks(ctx context.Context, commit string) ([]checkNode, error) {
	var last commitNode
	nodes, err := fetchAllPages("", func(after variable) (_ page[checkNode], err error) {
		if last, err = f.readCommit(ctx, commit, selectCommitChecks(checkList.selectNextPage()), after); err != nil {
			return page[checkNode]{}, err
		}
		return last.getChecksPage()
	})
	if err != nil {
		return nil, err
	}
	return f.completeChecks(ctx, last, nodes)
}

func (f *Forge) readCommit(ctx context.Context, commit, selection string, after variable) (commitNode, error) {
	notFoundErr := fmt.Errorf("%w in %s: the commit %s", forge.ErrNotFound, f.repo(), f.sanitizeMessage(commit))
	if len(commit) < 40 || strings.Trim(commit, "0123456789abcdef") != "" {
		return commitNode{}, notFoundErr
	}
	repository, err := queryRepository[struct{ Object commitNode }](ctx, f,
		"object(oid: $commit) {... on Commit {oid "+selection+"}}", after, variable{"commit", "GitObjectID!", commit})
	if err == nil && repository.Object.Oid == "" {
		err = notFoundErr
	}
	return repository.Object, err
}

func (c commitNode) getChecksPage() (page[checkNode], error) {
	if c.StatusCheckRollup == nil {
		return page[checkNode]{PageInfo: &pageInfoNode{}}, nil
	}
	found := c.StatusCheckRollup.Contexts
	if found.PageInfo == nil {
		return found, errIncomplete
	}
	return found, nil
}

func (f *Forge) newChecksDeniedError(message string) error {
	return fmt.Errorf("%w (%s): the token may not read the checks of %s: use gh's login or a classic token with the repo scope, "+
		"or give it read access to Actions and Commit statuses, and for an App to Checks too", forge.ErrDenied, message, f.repo())
}

func toChecks(nodes []checkNode) []forge.Check {
	var checks []forge.Check
	for _, n := range nodes {
		checks = append(checks, n.toCheck())
	}
	slices.SortStableFunc(checks, func(a, b forge.Check) int { return cmp.Compare(a.Name, b.Name) })
	return checks
}

// dropSupersededRuns removes the check runs that were re-run. GitHub already omits superseded statuses.
func dropSupersededRuns(nodes []checkNode) []checkNode {
	return slices.DeleteFunc(slices.Clone(nodes), func(n checkNode) bool { return slices.ContainsFunc(nodes, n.isSupersededBy) })
}

func (n checkNode) isSupersededBy(other checkNode) bool {
	ownSuite, otherSuite := n.CheckSuite, other.CheckSuite
	if other.DatabaseID <= n.DatabaseID || other.Name != n.Name || !ownSuite.hasSameSource(otherSuite) {
		return false
	}
	// Jobs of one workflow run can share a name, as in a matrix. Concurrent jobs do not supersede each other.
	isConcurrent := n.isJob() && ownSuite.ID == otherSuite.ID &&
		(n.CompletedAt.IsZero() || !other.StartedAt.IsZero() && other.StartedAt.Before(n.CompletedAt))
	return !isConcurrent
}

// isHidden reports whether n is null because the token cannot read it.
func (n checkNode) isHidden() bool { return n.ID == "" }

func (n checkNode) isJob() bool { return n.CheckSuite.WorkflowRun.Workflow.ID != "" }

func (n checkNode) isPassing() bool { return n.state() == forge.CheckSuccess }

func (n checkNode) state() forge.CheckState {
	if n.Type == checkRunType && n.Status != "COMPLETED" {
		return forge.CheckPending
	}
	switch cmp.Or(n.Conclusion, n.State) {
	case "SUCCESS", "NEUTRAL", "SKIPPED":
		return forge.CheckSuccess
	case "PENDING", "EXPECTED":
		return forge.CheckPending
	}
	return forge.CheckFailure
}

func (n checkNode) toCheck() forge.Check {
	check := forge.Check{
		Name: cmp.Or(n.Name, n.Context), State: n.state(),
		URL: cmp.Or(n.DetailsURL, n.TargetURL), Description: cmp.Or(n.Title, n.Description),
	}
	switch {
	case n.isJob():
		// The event is left out, since it differs between a pull request and its base.
		if workflow := n.CheckSuite.WorkflowRun.Workflow.Name; workflow != n.Name {
			check.Name = workflow + " / " + n.Name
		}
		check.RunID = runHandle{kind: runKindJob, number: n.DatabaseID, id: n.ID}.String()
		check.RerunGroup = fmt.Sprint(n.CheckSuite.WorkflowRun.DatabaseID)
	case n.Type == checkRunType:
		check.RunID = runHandle{runKindCheckRun, n.DatabaseID, n.ID, max(n.CompletedAt.Unix(), 0)}.String()
	default:
		check.RunID = runHandle{kind: runKindStatus, id: n.ID, timestamp: max(n.CreatedAt.Unix(), 0)}.String()
	}
	return check
}
