package github

import (
	"context"

	"github.com/drover/drover/internal/forge"
)

type pullRequestStatusNode struct {
	pullRequestNode
	discussion
	HeadRefOid     string
	IsInMergeQueue bool
	Commits        page[struct{ Commit commitNode }]
}

func (f *Forge) selectStatusFields() string {
	fields := pullRequestFields + " headRefOid commits(last: 1) {nodes {commit {oid " + selectCommitChecks(checkList.selectFirstPage()) + "}}}" +
		commentList.selectFirstPage() + reviewList.selectFirstPage() + newThreadList().selectFirstPage()
	if f.hasFeature(featureMergeQueues) {
		fields += " isInMergeQueue"
	}
	return fields
}

// GetPullRequestStatuses implements forge.PullRequestLifecycle.
func (f *Forge) GetPullRequestStatuses(ctx context.Context, numbers []int) (map[int]forge.PullRequestStatus, error) {
	activity, err := f.ReadActivity(ctx, numbers, nil)
	return activity.PullRequestStatuses, err
}

// completeStatus reads the remaining pages of the lists in n, and converts n to a forge.PullRequestStatus.
func (f *Forge) completeStatus(ctx context.Context, n *pullRequestStatusNode) (forge.PullRequestStatus, error) {
	pr, err := f.convertPullRequest(&n.pullRequestNode)
	if err != nil {
		return forge.PullRequestStatus{}, err
	}
	checks, err := f.readHeadChecks(ctx, n)
	if err != nil {
		return forge.PullRequestStatus{}, err
	}
	if err := f.completeDiscussion(ctx, n.Number, &n.discussion); err != nil {
		return forge.PullRequestStatus{}, err
	}
	return forge.PullRequestStatus{PullRequest: pr, HeadCommit: n.HeadRefOid, Checks: toChecks(checks), Queued: n.IsInMergeQueue, ReviewComments: n.toReviewComments()}, nil
}

// readHeadChecks returns the checks of the head commit. It sends another query if the checks in n have more pages, or
// if the last listed commit is not the head.
func (f *Forge) readHeadChecks(ctx context.Context, n *pullRequestStatusNode) ([]checkNode, error) {
	if commits := n.Commits.Nodes; len(commits) == 1 && commits[0].Commit.Oid == n.HeadRefOid {
		checks, err := commits[0].Commit.getChecksPage()
		if err != nil {
			return nil, err
		}
		if !checks.hasMore() {
			return f.completeChecks(ctx, commits[0].Commit, checks.Nodes)
		}
	}
	return f.readChecks(ctx, n.HeadRefOid)
}
