// Package observe reads the tracker, the code host and git, and describes what has happened to a job. It never writes.
package observe

import (
	"context"
	"fmt"
	"sync"

	"github.com/drover/drover/internal/basebranch"
	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/memo"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/store"
	"github.com/drover/drover/internal/tracker"
)

// Git is the part of git.Mirror that an Observer uses.
type Git interface {
	git.MergeBaseFinder
	git.DeltaLister
	ResolveTree(ctx context.Context, commit string) (string, error)
	MergeCommits(ctx context.Context, ours, theirs string) (tree string, conflicts []string, err error)
	ReplayChange(ctx context.Context, from, tree, onto string) (merged string, conflicts []string, err error)
	CountChangedLines(ctx context.Context, from, to string, files []string) (int, error)
	ListFirstParents(ctx context.Context, commit string, n int) ([]string, error)
	ListMissingObjects(ctx context.Context, objects []string) ([]string, error)
	ReadDiff(ctx context.Context, from, to string, limit int) (text string, complete bool, err error)
	ContainsCopies(ctx context.Context, tip, head string, excluded []string) (bool, error)
}

// BranchFetcher fetches the tips of the remote's branches.
type BranchFetcher interface {
	FetchBranches(ctx context.Context) (map[string]string, error)
}

// BaseCheckLoader returns the stored result of the checks on a commit of the base.
type BaseCheckLoader interface {
	LoadBaseCheck(ctx context.Context, tip string) (result store.BaseCheck, valid bool, err error)
}

// Observer observes the jobs of one repository. It is safe for concurrent use.
type Observer struct {
	Tracker tracker.Tracker
	Host    forge.CodeHost
	// TrackerProvider and HostProvider name the two services, and are equal if one service is both.
	TrackerProvider, HostProvider string
	Git                           Git
	Jobs                          BranchFetcher
	BaseResolver                  *basebranch.Resolver
	BaseChecks                    BaseCheckLoader
	Labels                        board.Labels
	// MentionsOnly is set if comments on a pull request count only when they are addressed to drover.
	MentionsOnly bool
	Redactor     sanitize.Redactor
	Events       event.Sink

	mergePreviews  memo.Cache[[2]string, mergePreview]
	loggedComments memo.Cache[string, bool]
	logins         memo.Cache[string, string] // drover's login, by provider
	// discussionCache maps the number of an open job's issue to the forge.Discussion that was last read.
	discussionCache sync.Map
}

// Observe reads the external changes made to a job while no process held its claim. It performs no writes.
func (o *Observer) Observe(ctx context.Context, r *job.Record, cache *ReadCache, policy job.Policy) (obs job.Observation, err error) {
	if r.Outcome != nil {
		for _, key := range r.Issues() {
			o.discussionCache.Delete(key)
		}
	}
	if r.Outcome != nil && r.PullRequest != nil {
		return obs, nil
	}
	obs.Tip, obs.BaseTip = cache.Branches[r.Branch], cache.Branches[r.Base]
	if err := o.PrefetchPullRequests(ctx, cache, []*job.Record{r}); err != nil {
		return obs, err
	}
	if obs.PullRequest, err = o.observePullRequest(ctx, r, cache, policy); err != nil || r.Outcome != nil {
		return obs, err
	}
	if obs.Reopened, err = o.listReopened(ctx, r, cache, obs.PullRequest); err != nil {
		return obs, err
	}
	state, err := o.aggregateIssueState(ctx, r, cache)
	obs.IssuesClosed, obs.NotPlanned = state != board.Open, state == board.NotPlanned
	if err != nil {
		return obs, err
	}
	if r.Question != nil && !cache.Unchanged && !obs.IssuesClosed {
		if err := o.findCommentAnswer(ctx, r, cache, &obs); err != nil {
			return obs, err
		}
	}
	if obs.Activity, err = o.ObserveActivity(ctx, attachPullRequest(r, obs.PullRequest), cache); err != nil {
		return obs, err
	}
	if r.Kind == job.PlanJob {
		plan, _ := cache.GetOpenIssue(r.Issue)
		obs.PlanHasHoldLabel = o.Labels.FindUserHoldLabel(plan) != ""
	}
	if obs.Issues, err = o.observeIssues(ctx, r, cache); err != nil {
		return obs, err
	}
	if failingBase := r.MergeGate.FailingBase; failingBase != "" && failingBase == obs.BaseTip {
		result, valid, err := o.BaseChecks.LoadBaseCheck(ctx, failingBase)
		if obs.BasePasses = valid && result.Failure == ""; err != nil {
			return obs, err
		}
	}
	if obs.CompetingPullRequests, err = o.listCompetingPullRequests(ctx, r, cache); err != nil {
		return obs, err
	}
	if obs.Parent, err = o.ObserveParent(ctx, r, cache); err != nil {
		return obs, err
	}
	return obs, ReadBranch(ctx, o.Git, r, cache.Branches, &obs)
}

// attachPullRequest returns r, or a shallow copy of r with the pull request found if r has none yet.
func attachPullRequest(r *job.Record, found *job.PullRequestObservation) *job.Record {
	if r.PullRequest != nil || found == nil {
		return r
	}
	copied := *r
	copied.PullRequest = &job.PullRequest{Number: found.Number}
	return &copied
}

// newNotFoundError returns the error for a job's issue or pull request that the forge does not have. The job is not
// ended, because the condition may be temporary, as after a git stash of a local board's files.
func newNotFoundError(description string, key issue.Key) error {
	return fmt.Errorf("%s is %w: restore the branch, or end the job with `drover release %s`", description, forge.ErrNotFound, key)
}
