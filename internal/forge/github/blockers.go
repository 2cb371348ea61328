package github

import (
	"context"
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/tracker"
)

const mergeFields = linkedPullRequestFields + " baseRefName mergeCommit {oid}"

// GitHub links a pull request by keyword only if its base is the default branch, so other pull requests are found
// through mentions.
var (
	mentionList = connection{
		name: "timelineItems", firstPageSize: 100, arguments: "itemTypes: [CROSS_REFERENCED_EVENT]",
		fields: "... on CrossReferencedEvent {source {... on PullRequest {body " + mergeFields + "}}}",
	}
	mergedCloserList = connection{name: closerList.name, firstPageSize: closerList.firstPageSize, arguments: closerList.arguments, fields: mergeFields}
)

type mergedPullRequest struct {
	linkedPullRequest
	Body, BaseRefName string
	MergeCommit       struct{ OID string }
}

func (p mergedPullRequest) toPullRequest() forge.PullRequest {
	return forge.PullRequest{Number: p.Number, Body: p.Body, Head: p.head(), Base: p.BaseRefName, State: parsePullRequestState(p.State)}
}

type mention struct{ Source mergedPullRequest }

// blockerNode is an issue or a pull request. All but its state is read only for ReadBlockers.
type blockerNode struct {
	stateNode
	PullState string

	Repository               struct{ ID string }
	HeadRefName, BaseRefName string
	IsCrossRepository        bool
	MergeCommit              struct{ OID string }
	TimelineItems            page[mention]
	Closers                  page[mergedPullRequest] `json:"closedByPullRequestsReferences"`
}

// selectMergeFields returns the further selections of ReadBlockers on an issue and on a pull request.
func (f *Forge) selectMergeFields() (issueFields, prFields string) {
	issueFields = "repository {id}" + mentionList.selectFirstPage()
	if f.hasFeature(featureClosingPullRequests) {
		issueFields += mergedCloserList.selectFirstPage()
	}
	return issueFields, "headRefName baseRefName isCrossRepository mergeCommit {oid}"
}

// ReadBlockers implements tracker.IssueReader. It takes the same requests as States, and more only for an issue with many mentions.
func (f *Forge) ReadBlockers(ctx context.Context, refs []board.Ref) (tracker.Blockers, error) {
	nodes, err := f.readBlockerNodes(ctx, refs, true)
	if err != nil {
		return tracker.Blockers{}, err
	}
	blockers := tracker.NewBlockers(collectStates(nodes))
	for ref, node := range nodes {
		if !blockers.IsClosedInRepo(ref) {
			continue
		}
		if err := f.addMerges(ctx, blockers, ref.Key.Number(), node); err != nil {
			return tracker.Blockers{}, err
		}
	}
	return blockers, nil
}

func (f *Forge) addMerges(ctx context.Context, blockers tracker.Blockers, number int, node blockerNode) error {
	if node.PullState != "" {
		head := linkedPullRequest{HeadRefName: node.HeadRefName, IsCrossRepository: node.IsCrossRepository}.head()
		blockers.Merges[issue.FromNumber(number)] = []board.Merge{{PullRequest: number, Head: head, Base: node.BaseRefName, Commit: node.MergeCommit.OID}}
		return nil
	}
	mentions, err := completeList(ctx, f, number, mentionList, node.TimelineItems)
	if err != nil {
		return err
	}
	closers, err := completeList(ctx, f, number, mergedCloserList, node.Closers)
	if err != nil {
		return err
	}
	isUnrecorded := func(p mergedPullRequest) bool {
		return p.Repository.ID == node.Repository.ID && !slices.ContainsFunc(blockers.Merges[issue.FromNumber(number)], func(m board.Merge) bool { return m.PullRequest == p.Number })
	}
	for _, closer := range closers {
		if pr := closer.toPullRequest(); pr.State == board.PullRequestMerged && isUnrecorded(closer) {
			blockers.Merges[issue.FromNumber(number)] = append(blockers.Merges[issue.FromNumber(number)], pr.ToMerge(closer.MergeCommit.OID))
		}
	}
	for _, m := range mentions {
		if isUnrecorded(m.Source) {
			forge.AddMerge(blockers, issue.FromNumber(number), m.Source.toPullRequest(), m.Source.MergeCommit.OID)
		}
	}
	return nil
}

// completeList returns the nodes of first and of the further pages of that list in the issue number.
func completeList[T any](ctx context.Context, f *Forge, number int, list connection, first page[T]) ([]T, error) {
	if !first.hasMore() {
		return first.Nodes, nil
	}
	rest, err := fetchAllPages(first.PageInfo.EndCursor, func(after variable) (page[T], error) {
		issue, err := queryItem[struct{ List page[T] }](ctx, f, kindIssue, number, "list:"+list.selectNextPage(), after)
		if err != nil {
			return page[T]{}, err
		}
		return issue.List, nil
	})
	return append(first.Nodes, rest...), err
}
