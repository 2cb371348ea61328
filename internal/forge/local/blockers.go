package local

import (
	"context"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/tracker"
)

// ReadBlockers implements tracker.IssueReader. The board records no merge commits.
func (f *Forge) ReadBlockers(ctx context.Context, refs []board.Ref) (tracker.Blockers, error) {
	states, err := f.GetIssueStates(ctx, refs)
	if err != nil {
		return tracker.Blockers{}, err
	}
	pullRequests, err := readAllStrict(ctx, f.pullRequestsDir, readMentions)
	if err != nil {
		return tracker.Blockers{}, err
	}
	blockers := tracker.NewBlockers(states)
	for _, pr := range pullRequests {
		pr.mentions[issue.FromNumber(pr.pullRequest.Number)] = true // a ref can name the pull request itself
		for key, closes := range pr.mentions {
			if closes && pr.pullRequest.State == board.PullRequestMerged && blockers.IsClosedInRepo(board.Ref{Key: key}) {
				blockers.Merges[key] = append(blockers.Merges[key], pr.pullRequest.ToMerge(""))
			}
		}
	}
	return blockers, nil
}
