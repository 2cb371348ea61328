package gitlab

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/tracker"
)

// ReadBlockers implements tracker.IssueReader. GitLab links a merge request by keyword only if its target is the default
// branch, so the descriptions of merge requests that mention an issue are parsed too.
func (f *Forge) ReadBlockers(ctx context.Context, refs []board.Ref) (tracker.Blockers, error) {
	items, projectPath, err := f.readRefs(ctx, refs, selectMentions(listedNoteCount), mentionsPageSize)
	if err != nil {
		return tracker.Blockers{}, err
	}
	blockers := tracker.NewBlockers(collectStates(items))
	mentions := map[int]map[int]bool{}
	var numbers []int
	for ref, item := range items {
		if !blockers.IsClosedInRepo(ref) {
			continue
		}
		if len(item.Widgets.cursors()) > 0 {
			if item, _, err = f.readItem(ctx, selectMentions(pageSize), ref.Key.Number()); err != nil {
				return tracker.Blockers{}, err
			}
		}
		mentions[ref.Key.Number()] = item.findMentions(projectPath)
		numbers = slices.AppendSeq(numbers, maps.Keys(mentions[ref.Key.Number()]))
	}
	nodes, err := f.readMergeRequests(ctx, numbers, "description targetBranch mergeCommitSha diffHeadSha")
	if err != nil {
		return tracker.Blockers{}, err
	}
	for issueNumber, closes := range mentions {
		for _, number := range slices.Sorted(maps.Keys(closes)) {
			// A fast-forward merge has no merge commit.
			pr, commit := nodes[number].toPullRequest(), cmp.Or(nodes[number].MergeCommitSha, nodes[number].DiffHeadSha)
			if closes[number] && pr.State == board.PullRequestMerged {
				blockers.Merges[issue.FromNumber(issueNumber)] = append(blockers.Merges[issue.FromNumber(issueNumber)], pr.ToMerge(commit))
			} else {
				forge.AddMerge(blockers, issue.FromNumber(issueNumber), pr, commit)
			}
		}
	}
	return blockers, nil
}
