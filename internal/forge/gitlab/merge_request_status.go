package gitlab

import (
	"context"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/drover/drover/internal/forge"
)

// GetPullRequestStatuses implements forge.PullRequestLifecycle.
func (f *Forge) GetPullRequestStatuses(ctx context.Context, numbers []int) (map[int]forge.PullRequestStatus, error) {
	return forge.ReadPullRequestStatuses(ctx, numbers, f.readMergeRequest, f.readPullRequestStatus)
}

func (f *Forge) readPullRequestStatus(ctx context.Context, mr *sdk.MergeRequest) (s forge.PullRequestStatus, err error) {
	s = forge.PullRequestStatus{PullRequest: convertMergeRequest(&mr.BasicMergeRequest), HeadCommit: mr.SHA}
	if s.Checks, err = f.collectChecks(ctx, mr.SHA, mr); err != nil {
		return s, err
	}
	s.ReviewComments, err = f.readReviewComments(ctx, s.Number)
	return s, err
}
