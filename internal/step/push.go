package step

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/observe"
)

// pushBranch pushes the branch together with the claim, unless the base was rewritten or a user has taken over.
func (e *Executor) pushBranch(ctx context.Context, req Request) (job.Result, error) {
	if rewritten, err := e.detectBaseRewrite(ctx, req); rewritten != nil || err != nil {
		return rewritten, err
	}
	if takenOver, err := e.findTakeover(ctx, req); takenOver != nil || err != nil {
		return takenOver, err
	}
	err := req.Lease.Push(ctx, req.Step.Commit)
	if !errors.Is(err, git.ErrRejected) {
		return job.PushResult{}, err
	}
	if moved, ok := e.detectBranchMove(ctx, req); ok {
		return moved, nil
	}
	return nil, fmt.Errorf("%w\nThe unpushed commits remain in the mirror on this machine", err)
}

// detectBaseRewrite checks, before a job's first push, whether the base still contains the job's base commit, and
// returns nil if so. A force-push may have removed a secret, which the job's push would publish again.
func (e *Executor) detectBaseRewrite(ctx context.Context, req Request) (job.Result, error) {
	record := req.Record
	if record.RemoteHead != "" || record.Parent != nil {
		return nil, nil
	}
	branches, err := e.Jobs.FetchBranches(ctx)
	tip := branches[record.Base]
	if err != nil || tip == "" || tip == record.BaseCommit || branches[record.Branch] != "" {
		return nil, err
	}
	if containsBase, err := git.IsAncestor(ctx, e.Git, record.BaseCommit, tip); containsBase || err != nil {
		return nil, err
	}
	return job.BaseRewrittenResult{BaseTip: tip}, nil
}

// findTakeover returns a job.TakeoverResult if a user has taken over the pull request, which forbids the push.
// Otherwise it returns nil.
func (e *Executor) findTakeover(ctx context.Context, req Request) (job.Result, error) {
	if req.Record.PullRequest == nil {
		return nil, nil
	}
	pr, err := e.Host.GetPullRequest(ctx, req.Record.PullRequest.Number)
	if err != nil {
		return nil, err
	}
	if activity := e.Observer.BuildPullRequestActivity(req.Record, pr); pr.State == board.PullRequestOpen && req.Record.PullRequest.IsTakenOver(activity) {
		return job.TakeoverResult{PullRequest: *observe.NewPullRequestObservation(pr), Activity: activity}, nil
	}
	return nil, nil
}

// detectBranchMove reports whether a push was rejected because someone else updated the remote branch.
func (e *Executor) detectBranchMove(ctx context.Context, req Request) (job.Result, bool) {
	branches, err := e.Jobs.FetchBranches(ctx)
	observation := job.Observation{Tip: branches[req.Record.Branch]}
	if err != nil || observation.Tip == "" || observation.Tip == req.Record.RemoteHead {
		return nil, false
	}
	err = observe.ReadBranch(ctx, e.Git, req.Record, branches, &observation)
	return job.BranchMovedResult{Observation: observation}, err == nil && !observation.Behind
}

// replaceBranch force-pushes newTip to branch if the remote branch is still at oldTip. The push is not canceled with ctx.
func (e *Executor) replaceBranch(ctx context.Context, branch, oldTip, newTip string) error {
	return e.Git.Push(context.WithoutCancel(ctx), []git.RefUpdate{{Ref: "refs/heads/" + branch, New: newTip, CompareAndSwap: true, Old: oldTip}})
}
