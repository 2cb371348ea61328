package github

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sanitize"
)

// ListOpenIssues implements tracker.IssueReader.
func (f *Forge) ListOpenIssues(ctx context.Context) ([]board.Issue, error) {
	return f.listIssues(ctx, "OPEN", nil)
}

// ListClosedIssues implements tracker.IssueReader.
func (f *Forge) ListClosedIssues(ctx context.Context, labels []string) ([]board.Issue, error) {
	if len(labels) == 0 {
		return nil, nil
	}
	return f.listIssues(ctx, "CLOSED", labels)
}

func (f *Forge) listIssues(ctx context.Context, state string, labels []string) ([]board.Issue, error) {
	type listing struct {
		ID     string
		Labels page[label] // cached to save the next UpdateIssueLabels a request
		Issues page[issueNode]
	}
	var last listing
	nodes, err := fetchAllPages("", func(after variable) (page[issueNode], error) {
		_, err := f.pageSizes.issues.runQuery(ctx, 100, func(ctx context.Context, size int) error {
			return f.withFeatureFallback(func() error {
				r, err := f.postGraphQL(ctx, "query", f.selectRepository(fmt.Sprintf(
					`id labels(first: 100, orderBy: {field: CREATED_AT, direction: DESC}) {%s}
					issues(first: %d, after: $after, states: [%s], labels: $labels, orderBy: {field: CREATED_AT, direction: ASC}) {nodes {%s} %s}`,
					labelFields, size, state, f.selectIssueFields(commentCountField), pageInfoFields)), []variable{after, {"labels", "[String!]", labels}})
				if err == nil {
					last, err = decodeRepository[listing](f, r)
				}
				return err
			})
		})
		return last.Issues, err
	})
	if err != nil {
		return nil, err
	}
	issues := make([]board.Issue, len(nodes))
	labelSet := map[label]bool{}
	for i := range nodes {
		if issues[i], err = f.convertIssue(ctx, &nodes[i]); err != nil {
			return nil, err
		}
		for _, l := range nodes[i].Labels.Nodes {
			labelSet[l] = true
		}
	}
	seen := slices.AppendSeq(last.Labels.Nodes, maps.Keys(labelSet))
	f.ids.labels.Store(&seen)
	f.ids.repository.Store(&last.ID)
	return issues, nil
}

// convertIssue validates n, caches its node ID, and converts it to a board.Issue.
func (f *Forge) convertIssue(ctx context.Context, n *issueNode) (board.Issue, error) {
	if !n.isComplete() {
		return board.Issue{}, errIncomplete
	}
	// Labels must be complete even in a Shallow issue.
	if err := readRemainingPages(ctx, f, kindIssue, n.Number, labelList, &n.Labels); err != nil {
		return board.Issue{}, err
	}
	f.ids.items.Store(itemKey{kindIssue, n.Number}, n.ID)
	return n.toIssue(), nil
}

// GetIssue implements tracker.IssueReader.
func (f *Forge) GetIssue(ctx context.Context, key issue.Key) (board.Issue, error) {
	var n *issueNode
	err := f.withFeatureFallback(func() (err error) {
		n, err = queryItem[issueNode](ctx, f, kindIssue, key.Number(), f.selectIssueFields(commentCountField))
		return err
	})
	if err != nil {
		return board.Issue{}, err
	}
	return f.completeIssue(ctx, n)
}

// completeIssue reads the remaining pages of the lists in n, so that the result is not Shallow.
func (f *Forge) completeIssue(ctx context.Context, n *issueNode) (board.Issue, error) {
	err := errors.Join(
		readRemainingPages(ctx, f, kindIssue, n.Number, subIssueList, &n.SubIssues),
		readRemainingPages(ctx, f, kindIssue, n.Number, blockerList, &n.BlockedBy),
		readRemainingPages(ctx, f, kindIssue, n.Number, f.newTimelineList(), &n.TimelineItems),
		readRemainingPages(ctx, f, kindIssue, n.Number, editList, &n.UserContentEdits),
		readRemainingPages(ctx, f, kindIssue, n.Number, closerList, &n.Closers),
	)
	if err != nil {
		return board.Issue{}, err
	}
	return f.convertIssue(ctx, n)
}

// readRemainingPages appends the remaining pages of the connection c to p.
func readRemainingPages[T any](ctx context.Context, f *Forge, k itemKind, number int, c connection, p *page[T]) error {
	if !p.hasMore() {
		return nil
	}
	rest, err := readList[T](ctx, f, k, number, c, p.PageInfo.EndCursor)
	p.Nodes, p.PageInfo.HasNextPage = append(p.Nodes, rest...), false
	return err
}

func readList[T any](ctx context.Context, f *Forge, k itemKind, number int, c connection, cursor string) ([]T, error) {
	return fetchAllPages(cursor, func(after variable) (page[T], error) {
		item, err := queryItem[map[string]page[T]](ctx, f, k, number, c.selectNextPage(), after)
		if err != nil {
			return page[T]{}, err
		}
		return (*item)[c.name], nil
	})
}

// ListComments implements tracker.IssueReader.
func (f *Forge) ListComments(ctx context.Context, key issue.Key) ([]board.Comment, error) {
	nodes, err := readList[commentNode](ctx, f, kindIssue, key.Number(), commentList, "")
	return toComments(nodes), err
}

func toComments(nodes []commentNode) (comments []board.Comment) {
	for _, n := range nodes {
		comments = append(comments, board.Comment{Author: n.Author.name(), Body: n.Body, CreatedAt: n.CreatedAt, EditedAt: n.LastEditedAt})
	}
	return comments
}

// CreateComment implements tracker.IssueWriter.
func (f *Forge) CreateComment(ctx context.Context, key issue.Key, body sanitize.Text) error {
	return f.addComment(ctx, kindIssue, key.Number(), body)
}

func (f *Forge) addComment(ctx context.Context, k itemKind, number int, body sanitize.Text) error {
	id, err := f.getNodeID(ctx, k, number)
	if err != nil {
		return err
	}
	return f.applyMutations(ctx, mutation{name: "addComment", input: struct {
		Subject string `json:"subjectId"`
		Body    string `json:"body"`
	}{id, body.String()}})
}

// CloseIssue implements tracker.IssueWriter.
func (f *Forge) CloseIssue(ctx context.Context, key issue.Key) error {
	return f.closeWithReason(ctx, key.Number(), "COMPLETED")
}

// CloseIssueAsNotPlanned implements tracker.IssueWriter.
func (f *Forge) CloseIssueAsNotPlanned(ctx context.Context, key issue.Key) error {
	return f.closeWithReason(ctx, key.Number(), "NOT_PLANNED")
}

// closeWithReason reads the state first, so that an already closed issue keeps its reason.
func (f *Forge) closeWithReason(ctx context.Context, number int, reason string) error {
	issue, err := queryItem[struct{ ID, State string }](ctx, f, kindIssue, number, "id state")
	if err != nil || issue.State == "CLOSED" {
		return err
	}
	return f.applyMutations(ctx, mutation{name: "closeIssue", input: struct {
		Issue  string `json:"issueId"`
		Reason string `json:"stateReason"`
	}{issue.ID, reason}})
}

// EditIssue implements tracker.IssueWriter.
func (f *Forge) EditIssue(ctx context.Context, key issue.Key, body sanitize.Text) error {
	id, err := f.getNodeID(ctx, kindIssue, key.Number())
	if err != nil {
		return err
	}
	return f.applyMutations(ctx, mutation{name: "updateIssue", input: struct {
		Issue string `json:"id"`
		Body  string `json:"body"`
	}{id, body.String()}})
}
