package gitea

import (
	"context"
	"fmt"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover/drover/internal/forge"
)

// GetPullRequestStatuses implements forge.PullRequestLifecycle.
func (f *Forge) GetPullRequestStatuses(ctx context.Context, numbers []int) (map[int]forge.PullRequestStatus, error) {
	if len(numbers) == 0 {
		return map[int]forge.PullRequestStatus{}, nil
	}
	traits, err := f.readServerTraits(ctx)
	if err != nil {
		return nil, err
	}
	return forge.ReadPullRequestStatuses(ctx, numbers, func(ctx context.Context, number int) (pr pullRequestWithQueueState, err error) {
		// The queue is read first. In the other order, a merge between the two reads would look like an ejection.
		if traits.hasMergeQueue {
			if pr.isQueued, err = f.isQueued(ctx, number); err != nil {
				return pr, err
			}
		}
		pr.PullRequest, err = f.readRawPullRequest(ctx, number)
		return pr, err
	}, f.readPullRequestStatus)
}

type pullRequestWithQueueState struct {
	*sdk.PullRequest
	isQueued bool
}

func (f *Forge) readPullRequestStatus(ctx context.Context, pr pullRequestWithQueueState) (s forge.PullRequestStatus, err error) {
	s.PullRequest, s.Queued = convertPullRequest(pr.PullRequest), pr.isQueued && pr.State == sdk.StateOpen
	if s.HeadCommit, err = f.readHeadCommit(ctx, pr.PullRequest); err != nil {
		return s, err
	}
	if s.Checks, err = f.ListChecks(ctx, s.HeadCommit); err != nil {
		return s, err
	}
	s.ReviewComments, err = f.readReviewComments(ctx, s.Number)
	return s, err
}

// readHeadCommit returns the head commit of pr. For a merged pull request it reads refs/pull/N/head, which is frozen
// at the merge, whereas the head that Gitea reports keeps following the branch. A push during the merge still moves
// that ref, so mergedHeads takes precedence.
func (f *Forge) readHeadCommit(ctx context.Context, pr *sdk.PullRequest) (string, error) {
	if commit, ok := f.mergedHeads.Load(pr.Index); ok {
		return commit.(string), nil
	}
	if !pr.HasMerged && pr.Head != nil && pr.Head.Sha != "" {
		return pr.Head.Sha, nil
	}
	ref, resp, err := f.newSDKClient(ctx).GetRepoRef(f.owner, f.name, fmt.Sprintf("pull/%d/head", pr.Index))
	if err != nil {
		return "", f.wrapRepositoryError(ctx, fmt.Sprintf("reading the head of #%d", pr.Index), resp, err)
	}
	return ref.Object.SHA, nil
}
