package azure

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/git"
	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
)

// GetPullRequestStatuses implements forge.PullRequestLifecycle.
func (f *Forge) GetPullRequestStatuses(ctx context.Context, numbers []int) (map[int]forge.PullRequestStatus, error) {
	return forge.ReadPullRequestStatuses(ctx, numbers, f.readPullRequest, f.readPullRequestStatus)
}

func (f *Forge) readPullRequestStatus(ctx context.Context, pr git.GitPullRequest) (forge.PullRequestStatus, error) {
	s := forge.PullRequestStatus{HeadCommit: getHeadCommit(pr)}
	var reads errgroup.Group
	reads.Go(func() (err error) { s.PullRequest, err = f.convertWithLabels(ctx, pr); return err })
	reads.Go(func() (err error) { s.ReviewComments, err = f.readReviewComments(ctx, pr); return err })
	if s.HeadCommit != "" {
		var active []git.GitPullRequest
		if f.convertPullRequest(pr).State == board.PullRequestOpen {
			active = append(active, pr)
		}
		reads.Go(func() (err error) { s.Checks, err = f.collectChecks(ctx, s.HeadCommit, active); return err })
	}
	err := reads.Wait()
	return s, err
}

// revisionItemCount is the number of most recently changed work items that the revision hash covers.
const revisionItemCount = 10

// GetRevision implements tracker.Poller. Azure has no modification time for pull requests, so the hash covers the list of
// active pull requests and the review comments on those that drover's login created.
func (f *Forge) GetRevision(ctx context.Context) (string, error) {
	ids, err := f.queryWorkItemIDs(ctx, " ORDER BY [System.ChangedDate] DESC", revisionItemCount)
	if err != nil {
		return "", err
	}
	items, err := f.readWorkItems(ctx, ids)
	if err != nil {
		return "", err
	}
	pullRequests, err := f.listActivePullRequests(ctx)
	if err != nil {
		return "", err
	}
	comments, err := mapConcurrently(ctx, pullRequests, func(ctx context.Context, pr git.GitPullRequest) ([]forge.ReviewComment, error) {
		if currentUser, err := f.getCurrentUser(ctx); err != nil || convertIdentity(pr.CreatedBy).ID != currentUser.ID {
			return nil, err
		}
		return f.readReviewComments(ctx, pr)
	})
	if err != nil {
		return "", err
	}
	all, err := json.Marshal([]any{items, pullRequests, comments})
	return fmt.Sprintf("%x", sha256.Sum256(all)), err
}
