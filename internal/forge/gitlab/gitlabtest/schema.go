package gitlabtest

import (
	"cmp"
	"sync"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
)

// freeSchema is the subset of GitLab's schema that the fake server implements.
const freeSchema = `
enum IssuableState {opened closed locked all}
enum WorkItemSort {CREATED_ASC}
enum NotesFilterType {ONLY_ACTIVITY ONLY_COMMENTS}
scalar WorkItemID
type Query {project(fullPath: ID!): Project}
type PageInfo {hasNextPage: Boolean! endCursor: String}
type Project {
	fullPath: ID! visibility: String issuesEnabled: Boolean
	workItems(first: Int, after: String, state: IssuableState, iids: [String!], labelName: [String!], sort: WorkItemSort): WorkItemConnection
	mergeRequests(first: Int, iids: [String!]): MergeRequestConnection
}
type UserCore {username: String!}
type UserCoreConnection {nodes: [UserCore]}
type WorkItem {
	id: WorkItemID! iid: String! title: String! description: String state: String! webUrl: String confidential: Boolean! author: UserCore updatedAt: String!
	duplicatedToWorkItemUrl: String movedToWorkItemUrl: String reference(full: Boolean): String!
	widgets: [WorkItemWidget!] workItemType: WorkItemType!
}
type WorkItemConnection {nodes: [WorkItem] pageInfo: PageInfo!}
type WorkItemType {widgetDefinitions: [WorkItemWidgetDefinition!]}
interface WorkItemWidgetDefinition {type: String!}
interface WorkItemWidget {type: String}

type WorkItemWidgetAssignees implements WorkItemWidget {type: String assignees: UserCoreConnection}

type WorkItemWidgetLabels implements WorkItemWidget {type: String labels(after: String): LabelConnection}
type Label {id: ID! title: String!}
type LabelConnection {nodes: [Label] pageInfo: PageInfo!}

type WorkItemWidgetHierarchy implements WorkItemWidget {type: String parent: WorkItem children(after: String): WorkItemConnection}

type WorkItemWidgetLinkedItems implements WorkItemWidget {type: String linkedItems(after: String): LinkConnection}
type Link {linkType: String! workItem: WorkItem}
type LinkConnection {nodes: [Link] pageInfo: PageInfo!}

type WorkItemWidgetDevelopment implements WorkItemWidget {type: String closingMergeRequests(after: String): ClosingConnection}
type Closing {mergeRequest: MergeRequest}
type ClosingConnection {nodes: [Closing] pageInfo: PageInfo!}
type MergeRequest {iid: String! state: String! sourceBranch: String! targetBranch: String! description: String mergeCommitSha: String diffHeadSha: String
	sourceProjectId: Int targetProjectId: Int! reference(full: Boolean): String!}
type MergeRequestConnection {nodes: [MergeRequest] pageInfo: PageInfo!}

type WorkItemWidgetNotes implements WorkItemWidget {type: String discussions(filter: NotesFilterType!, first: Int, after: String): DiscussionConnection
	notes(filter: NotesFilterType!, last: Int!): NoteConnection!}
type Discussion {notes: NoteConnection!}
type DiscussionConnection {nodes: [Discussion] pageInfo: PageInfo!}
type Note {id: ID! updatedAt: String! body: String! createdAt: String! author: UserCore systemNoteMetadata: SystemNoteMetadata}
type NoteConnection {nodes: [Note] pageInfo: PageInfo!}
type SystemNoteMetadata {action: String}
`

const paidSchema = `
extend type WorkItemWidgetLinkedItems {blockedByCount: Int}
extend type MergeRequest {changeRequesters: UserCoreConnection}
scalar WorkItemsStatusesStatusID
type WorkItemStatus {id: ID category: String}
type WorkItemWidgetStatus implements WorkItemWidget {type: String status: WorkItemStatus}
type WorkItemWidgetDefinitionStatus implements WorkItemWidgetDefinition {type: String! allowedStatuses: [WorkItemStatus!]}
input WorkItemWidgetStatusInput {status: WorkItemsStatusesStatusID}
input WorkItemUpdateInput {id: WorkItemID! statusWidget: WorkItemWidgetStatusInput}
type WorkItemUpdatePayload {errors: [String!]!}
type Mutation {workItemUpdate(input: WorkItemUpdateInput!): WorkItemUpdatePayload}
`

var schemas = sync.OnceValue(func() map[Tier]*ast.Schema {
	return map[Tier]*ast.Schema{
		Free:    gqlparser.MustLoadSchema(&ast.Source{Input: freeSchema}),
		Premium: gqlparser.MustLoadSchema(&ast.Source{Input: freeSchema + paidSchema}),
	}
})

const maxComplexity = 250

// computeComplexity returns an overestimate of GitLab's query complexity score.
func computeComplexity(selections ast.SelectionSet, variables map[string]any) (total int) {
	for _, field := range flattenSelections(selections, "") {
		args := arguments(field.ArgumentMap(variables))
		score := computeComplexity(field.SelectionSet, variables) + cmp.Or(map[string]int{"parent": 5, "children": 5, "linkedItems": 5, "closingMergeRequests": 10}[field.Name], 1)
		if args["sort"] != nil {
			score++
		}
		switch {
		case field.Name == "discussions" || args["iids"] != nil:
			score += score * args.pageSize() / 20
		case field.Name == "workItems" || field.Name == "mergeRequests":
			score += score * args.pageSize() / 100
		}
		total += score
	}
	return total
}
