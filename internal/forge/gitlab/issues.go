package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/httpclient"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/tracker"
)

// ListOpenIssues implements tracker.IssueReader. The result includes tasks and incidents.
func (f *Forge) ListOpenIssues(ctx context.Context) ([]board.Issue, error) {
	items, projectPath, err := f.listItems(ctx, queryVariables{state: "opened"})
	if err != nil {
		return nil, err
	}
	return f.convertWorkItems(ctx, items, projectPath)
}

// GetIssue implements tracker.IssueReader.
func (f *Forge) GetIssue(ctx context.Context, key issue.Key) (board.Issue, error) {
	item, projectPath, err := f.readItem(ctx, selectAllFields(pageSize), key.Number())
	if err != nil {
		return board.Issue{}, err
	}
	issues, err := f.convertWorkItems(ctx, []workItem{*item}, projectPath)
	if err != nil {
		return board.Issue{}, err
	}
	return issues[0], nil
}

// convertWorkItems converts items to issues, resolving the labels and merge requests that their histories refer to.
func (f *Forge) convertWorkItems(ctx context.Context, items []workItem, projectPath string) ([]board.Issue, error) {
	labelNames, err := f.resolveLabelNames(ctx, items)
	if err != nil {
		return nil, err
	}
	var mergeRequestNumbers []int
	for i := range items {
		mergeRequestNumbers = slices.AppendSeq(mergeRequestNumbers, maps.Keys(items[i].findMentions(projectPath)))
	}
	pullRequests, err := f.readMergeRequests(ctx, mergeRequestNumbers, "")
	if err != nil {
		return nil, err
	}
	issues := make([]board.Issue, len(items))
	for i := range items {
		issues[i] = items[i].toIssue(projectPath)
		issues[i].History = items[i].buildHistory(labelNames)
		closes := items[i].findMentions(projectPath)
		for _, number := range slices.Sorted(maps.Keys(closes)) {
			if node, ok := pullRequests[number]; ok {
				pr := node.toPullRequest()
				issues[i].PullRequests = append(issues[i].PullRequests, board.LinkedPullRequest{Number: number, State: pr.State, Head: pr.Head, Closes: closes[number]})
			}
		}
	}
	return issues, nil
}

// ListClosedIssues implements tracker.IssueReader. It queries each label separately, because the "any of" filter is a paid
// feature.
func (f *Forge) ListClosedIssues(ctx context.Context, labels []string) ([]board.Issue, error) {
	existing, err := f.ListLabels(ctx)
	if err != nil {
		return nil, err
	}
	found := map[int]board.Issue{}
	for _, name := range slices.DeleteFunc(existing, func(name string) bool { return !tracker.ContainsLabel(labels, name) }) {
		items, projectPath, err := f.listItems(ctx, queryVariables{state: "closed", label: name})
		if err != nil {
			return nil, err
		}
		for i := range items {
			// The label filter treats some names as patterns: None, Any and scope::*.
			if issue := items[i].toIssue(projectPath); issue.HasLabel(name) {
				issue.Shallow = true
				found[issue.Key.Number()] = issue
			}
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b board.Issue) int { return issue.Compare(a.Key, b.Key) }), nil
}

// GetIssueStates implements tracker.IssueReader.
func (f *Forge) GetIssueStates(ctx context.Context, refs []board.Ref) (map[board.Ref]board.State, error) {
	items, _, err := f.readRefs(ctx, refs, selectState(), pageSize)
	if err != nil {
		return nil, err
	}
	return collectStates(items), nil
}

func collectStates(items map[board.Ref]*workItem) map[board.Ref]board.State {
	states := map[board.Ref]board.State{}
	for ref, item := range items {
		states[ref] = item.state()
	}
	return states
}

// readRefs reads ownFields of the items in this project, and only the state of items in other projects. projectPath is
// this project's full path.
func (f *Forge) readRefs(ctx context.Context, refs []board.Ref, ownFields selection, chunkSize int) (items map[board.Ref]*workItem, projectPath string, err error) {
	byRepo := map[string][]int{}
	for _, ref := range refs {
		// GitLab stores an issue number as a 32-bit integer.
		if n := ref.Key.Number(); n > 0 && n <= math.MaxInt32 {
			byRepo[ref.Repo] = append(byRepo[ref.Repo], ref.Key.Number())
		}
	}
	items = map[board.Ref]*workItem{}
	for repo, numbers := range byRepo {
		fields := selectState()
		if repo == "" {
			fields = ownFields
		}
		for chunk := range slices.Chunk(numbers, chunkSize) {
			page, err := f.readPage(httpclient.AsRead(ctx), fields, queryVariables{path: cmp.Or(repo, f.repo), first: len(chunk), numbers: chunk})
			if err != nil {
				return nil, "", err
			} else if page == nil {
				break
			}
			if repo == "" {
				projectPath = page.FullPath
			}
			for _, item := range page.WorkItems.Nodes {
				items[board.Ref{Repo: repo, Key: issue.FromNumber(item.Number)}] = &item
			}
		}
	}
	return items, projectPath, nil
}

// ListComments implements tracker.IssueReader. Internal notes are omitted, because an agent's input may end up in public
// output.
func (f *Forge) ListComments(ctx context.Context, key issue.Key) ([]board.Comment, error) {
	notes, err := readAllPages(ctx, func(o ...sdk.RequestOptionFunc) ([]*sdk.Note, *sdk.Response, error) {
		return f.api.Notes.ListIssueNotes(f.repo, int64(key.Number()), &sdk.ListIssueNotesOptions{ListOptions: newListOptions(), Sort: new("asc")}, o...)
	})
	var comments []board.Comment
	for _, note := range notes {
		if !note.System && !note.Internal {
			comments = append(comments, board.Comment{Author: note.Author.Username, Body: note.Body, CreatedAt: getCreationTime(note), EditedAt: *cmp.Or(note.UpdatedAt, &time.Time{})})
		}
	}
	return comments, f.wrapError(fmt.Sprintf("reading the comments on #%s", key), err)
}

func getCreationTime(note *sdk.Note) time.Time { return *cmp.Or(note.CreatedAt, &time.Time{}) }
