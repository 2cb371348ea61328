package step

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/partition"
)

func (e *Executor) closePullRequest(ctx context.Context, req Request) (job.Result, error) {
	return job.ClosePullRequestResult{}, e.Host.ClosePullRequest(ctx, req.Record.PullRequest.Number)
}

func (e *Executor) closeIssues(ctx context.Context, req Request) (job.Result, error) {
	// Some forges refuse to close an issue before its blockers, so repeat while each iteration closes an issue.
	for open := req.Record.IssuesToClose(); len(open) > 0; {
		var err error
		before := len(open)
		open = slices.DeleteFunc(open, func(key issue.Key) bool {
			failure := e.Tracker.CloseIssue(ctx, key)
			err = cmp.Or(err, failure)
			return failure == nil
		})
		if len(open) == before {
			return nil, err
		}
	}
	return job.CloseIssuesResult{}, nil
}

// listPullRequestsTargeting returns the open pull requests whose base is branch. A forge closes them if branch is
// deleted.
func (e *Executor) listPullRequestsTargeting(ctx context.Context, branch string) ([]forge.PullRequestSummary, error) {
	pullRequests, err := e.Host.ListOpenPullRequests(ctx)
	return slices.DeleteFunc(pullRequests, func(p forge.PullRequestSummary) bool { return p.Base != branch }), err
}

// deleteBranch deletes the branch of a dropped part, or a merged branch that has no unmerged commits.
func (e *Executor) deleteBranch(ctx context.Context, req Request) (job.Result, error) {
	record := req.Record
	children, err := e.listPullRequestsTargeting(ctx, record.Branch)
	if err != nil {
		return nil, err
	}
	for _, child := range children {
		if record.Outcome.State != job.Merged { // retargeted to the base, the child would include the dropped code
			e.Events.Warn(event.BranchKept, record.Issue, "the branch {branch} is kept while the pull request {pull_request} is stacked on it", record.Branch, e.Host.Info().PullRequestPrefix.FormatRef(child.Number))
			return job.DeleteBranchResult{}, nil
		}
		if err := e.Host.RetargetPullRequest(ctx, child.Number, record.Base); err != nil {
			return nil, err
		}
	}
	tip, err := e.findMergedTip(ctx, req)
	if err != nil {
		return nil, err
	}
	return job.DeleteBranchResult{}, e.removeBranch(ctx, record.Issue, record.Branch, tip)
}

// deleteDroppedBranch deletes the branch of a dropped parent part, which was retained while this job was stacked on
// it.
func (e *Executor) deleteDroppedBranch(ctx context.Context, req Request) error {
	issue, err := e.Tracker.GetIssue(ctx, req.Record.PartOf)
	if err != nil {
		return err
	}
	plan, _ := partition.Parse(issue.Body) // an unparsable plan has no dropped rows
	if !slices.ContainsFunc(plan.Rows, func(row partition.Row) bool { return row.Dropped && row.Issue == req.Record.FormerParent.Issue }) {
		return nil
	}
	branch := req.Record.FormerParent.Branch
	if others, err := e.listPullRequestsTargeting(ctx, branch); err != nil || len(others) > 0 {
		return err
	}
	branches, err := e.Jobs.FetchBranches(ctx)
	if err != nil || branches[branch] == "" {
		return err
	}
	return e.removeBranch(ctx, req.Record.Issue, branch, branches[branch])
}

func (e *Executor) removeBranch(ctx context.Context, key issue.Key, branch, expectedTip string) error {
	err := e.Git.Push(ctx, []git.RefUpdate{{Ref: "refs/heads/" + branch, CompareAndSwap: true, Old: expectedTip}})
	if !errors.Is(err, git.ErrRejected) {
		return err
	}
	branches, readErr := e.Jobs.FetchBranches(ctx)
	switch tip := branches[branch]; {
	case readErr != nil || tip == "": // the forge has already deleted the branch
	case tip != expectedTip:
		e.Events.Warn(event.BranchKept, key, "the branch {branch} is kept: it has commits that came after the merge", branch)
	default:
		e.Events.Warn(event.BranchKept, key, "the branch {branch} is kept: {error}", branch, err)
	}
	return readErr
}
