package gitlab

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
)

// selection is the set of GraphQL fields to read for each work item.
type selection struct {
	variableDeclarations string // declarations of the variables that only this selection uses
	fields               string
	paidFields           string // further fields, which the free edition's schema lacks
}

const (
	stateFields  = "iid state duplicatedToWorkItemUrl movedToWorkItemUrl"
	statusFields = "widgets {... on WorkItemWidgetStatus {status {category}}}"

	// listedNoteCount is the number of system notes per issue that a listing reads. GitLab rejects a query whose
	// complexity exceeds 250, and this list contributes the most.
	listedNoteCount = 20
	// mentionsPageSize keeps selectMentions below the complexity limit. Filtering by iids multiplies a query's complexity.
	mentionsPageSize = 50

	closingMergeRequestFields = `... on WorkItemWidgetDevelopment {closingMergeRequests(after: $closingAfter) {nodes {mergeRequest {reference(full: true)}} ` + pageInfoFields + `}}`
)

func selectState() selection { return selection{fields: stateFields, paidFields: statusFields} }

func selectAllowedStatuses() selection {
	return selection{
		fields:     "id " + stateFields,
		paidFields: "workItemType {widgetDefinitions {... on WorkItemWidgetDefinitionStatus {allowedStatuses {id category}}}}",
	}
}

// selectMentions selects what workItem.findMentions reads, with activityCount entries of each item's history.
func selectMentions(activityCount int) selection {
	return selection{
		variableDeclarations: ", $activityAfter: String, $closingAfter: String",
		paidFields:           statusFields,
		fields: stateFields + ` widgets {` + closingMergeRequestFields + `
			... on WorkItemWidgetNotes {discussions(filter: ONLY_ACTIVITY, first: ` + strconv.Itoa(activityCount) + `, after: $activityAfter) {
				nodes {notes {nodes {body}}} ` + pageInfoFields + `
			}}
		}`,
	}
}

func selectAllFields(noteCount int) selection {
	return selection{
		variableDeclarations: ", $labelsAfter: String, $childrenAfter: String, $linksAfter: String, $activityAfter: String, $closingAfter: String",
		paidFields:           statusFields + " widgets {... on WorkItemWidgetLinkedItems {blockedByCount}}",
		fields: stateFields + ` title description webUrl confidential updatedAt author {username} widgets {
			... on WorkItemWidgetAssignees {assignees {nodes {username}}}
			... on WorkItemWidgetNotes {notes(filter: ONLY_COMMENTS, last: 1) {nodes {id updatedAt}}}
			... on WorkItemWidgetLabels {labels(after: $labelsAfter) {nodes {id title} ` + pageInfoFields + `}}
			... on WorkItemWidgetHierarchy {
				parent {reference(full: true)}
				children(after: $childrenAfter) {nodes {reference(full: true)} ` + pageInfoFields + `}
			}
			... on WorkItemWidgetLinkedItems {linkedItems(after: $linksAfter) {nodes {linkType workItem {state reference(full: true)}} ` + pageInfoFields + `}}
			` + closingMergeRequestFields + `
			... on WorkItemWidgetNotes {discussions(filter: ONLY_ACTIVITY, first: ` + strconv.Itoa(noteCount) + `, after: $activityAfter) {
				nodes {notes {nodes {body createdAt author {username} systemNoteMetadata {action}}}} ` + pageInfoFields + `
			}}
		}`,
	}
}

// itemPage is a page of a project's work items.
type itemPage struct {
	FullPath      string // the current canonical path
	Visibility    string
	IssuesEnabled bool
	WorkItems     connection[workItem]
}

// readPage reads one page of work items. It returns nil if v.path is another project that does not exist or whose
// issues are not readable.
func (f *Forge) readPage(ctx context.Context, s selection, v queryVariables) (*itemPage, error) {
	var data struct{ Project *itemPage }
	err := f.runWithSchemaFallback(s.paidFields, func(paid string) error {
		return f.doGraphQL(ctx, "reading the issues of "+v.path, sdk.GraphQLQuery{Variables: v.encode(), Query: `
			query WorkItems($path: ID!, $first: Int, $after: String, $state: IssuableState, $iids: [String!], $labels: [String!]` + s.variableDeclarations + `) {
				project(fullPath: $path) {fullPath visibility issuesEnabled
					workItems(first: $first, after: $after, state: $state, iids: $iids, labelName: $labels, sort: CREATED_ASC) {
						nodes {` + s.fields + " " + paid + "} " + pageInfoFields + "}}}"}, &data)
	})
	switch {
	case err != nil:
		return nil, err
	case data.Project != nil && data.Project.IssuesEnabled:
		for i := range data.Project.WorkItems.Nodes {
			data.Project.WorkItems.Nodes[i].isInPrivateProject = data.Project.Visibility == string(sdk.PrivateVisibility)
		}
		return data.Project, nil
	case v.path != f.repo:
		return nil, nil
	case data.Project == nil:
		return nil, f.newProjectNotFoundError()
	default:
		return nil, f.newFeatureDisabledError("issues")
	}
}

const (
	// minPageSize is the page size at which listItems stops halving.
	minPageSize = 12
	// largePageTimeout is the deadline for a page larger than minPageSize. It expires before the HTTP client would retry
	// the request.
	largePageTimeout = 25 * time.Second
)

// listPage reads one page of a listing. It returns errQueryTimeout if a smaller page might succeed.
func (f *Forge) listPage(ctx context.Context, v queryVariables) (*itemPage, error) {
	if v.first <= minPageSize {
		return f.readPage(httpclient.AsRead(ctx), selectAllFields(listedNoteCount), v)
	}
	attempt, cancel := context.WithTimeout(httpclient.AsLargeRead(ctx), largePageTimeout)
	defer cancel()
	page, err := f.readPage(attempt, selectAllFields(listedNoteCount), v)
	if err != nil && attempt.Err() != nil && ctx.Err() == nil {
		return nil, errQueryTimeout
	}
	return page, err
}

// listItems reads all work items that match v, and halves the page size when a query times out.
func (f *Forge) listItems(ctx context.Context, v queryVariables) (items []workItem, projectPath string, err error) {
	for v.path, v.first = f.repo, pageSize; ; {
		page, err := f.listPage(ctx, v)
		if errors.Is(err, errQueryTimeout) && v.first > minPageSize {
			v.first /= 2
			continue
		} else if err != nil {
			return nil, "", err
		}
		items, v.after = append(items, page.WorkItems.Nodes...), page.WorkItems.PageInfo.EndCursor
		if !page.WorkItems.PageInfo.HasNextPage {
			return items, page.FullPath, nil
		}
	}
}

// readItem reads one work item, including all pages of its nested lists.
func (f *Forge) readItem(ctx context.Context, s selection, number int) (item *workItem, projectPath string, err error) {
	var cursors map[string]string
	for item == nil || len(cursors) > 0 {
		page, err := f.readPage(httpclient.AsRead(ctx), s, queryVariables{path: f.repo, first: 1, numbers: []int{number}, cursors: cursors})
		switch {
		case err != nil:
			return nil, "", err
		case len(page.WorkItems.Nodes) == 0:
			return nil, "", fmt.Errorf("issue #%d %w in %s", number, forge.ErrNotFound, f.repo)
		case item == nil:
			item = &page.WorkItems.Nodes[0]
		default:
			item.Widgets.appendPage(page.WorkItems.Nodes[0].Widgets)
		}
		cursors, projectPath = item.Widgets.cursors(), page.FullPath
	}
	return item, projectPath, nil
}
