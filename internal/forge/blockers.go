package forge

import (
	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/tracker"
)

// AddMerge records pr in b as a merge of issue number if pr is merged and pr.Body closes that issue.
func AddMerge(b tracker.Blockers, key issue.Key, pr PullRequest, mergeCommit string) {
	if pr.State == board.PullRequestMerged && ParseMentions(pr.Body)[key] {
		b.Merges[key] = append(b.Merges[key], pr.ToMerge(mergeCommit))
	}
}

// ToMerge describes a pull request that was merged as mergeCommit.
func (p PullRequest) ToMerge(mergeCommit string) board.Merge {
	return board.Merge{PullRequest: p.Number, Head: p.Head, Base: p.Base, Commit: mergeCommit}
}
