package azure

import (
	"context"
	"slices"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/git"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/tracker"
)

// ReadBlockers implements tracker.IssueReader.
func (f *Forge) ReadBlockers(ctx context.Context, refs []board.Ref) (tracker.Blockers, error) {
	states, items, err := f.readStates(ctx, refs)
	if err != nil {
		return tracker.Blockers{}, err
	}
	repo, err := f.getRepository(ctx)
	if err != nil {
		return tracker.Blockers{}, err
	}
	blockers := tracker.NewBlockers(states)
	items = slices.DeleteFunc(items, func(item workItem) bool {
		return !blockers.IsClosedInRepo(board.Ref{Key: issue.FromNumber(item.ID)})
	})
	var numbers []int
	for _, item := range items {
		numbers = append(numbers, item.pullRequestNumbers(repo)...)
	}
	numbers = slices.Compact(slices.Sorted(slices.Values(numbers)))
	pullRequests, err := mapConcurrently(ctx, numbers, f.readPullRequestCached)
	if err != nil {
		return tracker.Blockers{}, err
	}
	for _, item := range items {
		for _, number := range item.pullRequestNumbers(repo) {
			pr := pullRequests[slices.Index(numbers, number)]
			// Users link work items without a closing keyword, and completing the pull request still closes the work items.
			if pullRequest := f.convertPullRequest(pr); pullRequest.State == board.PullRequestMerged && !hasRelatesToLine(pullRequest.Body, item.ID) {
				blockers.Merges[issue.FromNumber(item.ID)] = append(blockers.Merges[issue.FromNumber(item.ID)], pullRequest.ToMerge(deref(deref(pr.LastMergeCommit).CommitId)))
			}
		}
	}
	return blockers, nil
}

// readPullRequestCached is readPullRequest with a cache of completed pull requests, whose state is final. It returns
// the zero value if the pull request does not exist.
func (f *Forge) readPullRequestCached(ctx context.Context, number int) (git.GitPullRequest, error) {
	if cached, ok := f.completedPullRequests.Load(number); ok {
		return cached.(git.GitPullRequest), nil
	}
	pr, err := ignoreNotFound(f.readPullRequest(ctx, number))
	if err == nil && f.convertPullRequest(pr).State == board.PullRequestMerged {
		f.completedPullRequests.Store(number, pr)
	}
	return pr, err
}
