package github

import (
	"fmt"
	"slices"
	"strings"
)

// feature is a part of the schema that an older Enterprise Server may lack. Its value is a substring of the error
// message that such a server returns.
type feature string

const (
	featureSubIssues           feature = "'subIssues'"
	featureSubIssueEvents      feature = "SubIssueAddedEvent"
	featureBlockers            feature = "'blockedBy'"
	featureBlockerEvents       feature = "BlockedByAddedEvent"
	featureClosingPullRequests feature = "'closedByPullRequestsReferences'"
	featureMergeQueues         feature = "MergeQueue"
	featureRulesets            feature = "'rules'"
)

func (f *Forge) hasFeature(x feature) bool {
	_, isUnsupported := f.unsupportedFeatures.Load(x)
	return !isUnsupported
}

// withFeatureFallback runs query, and retries without the features that the server reports as unknown. Introspecting
// the schema first would add a request on every server.
func (f *Forge) withFeatureFallback(query func() error) error {
	features := []feature{featureSubIssues, featureSubIssueEvents, featureBlockers, featureBlockerEvents, featureClosingPullRequests, featureMergeQueues, featureRulesets}
	for {
		err, previousCount := query(), len(features)
		features = slices.DeleteFunc(features, func(x feature) bool {
			isUnsupported := hasGraphQLError(err, func(p graphQLError) bool { return isUnknownToSchema(p) && matchMessage(string(x))(p) })
			if isUnsupported {
				f.unsupportedFeatures.Store(x, true)
			}
			return isUnsupported
		})
		if len(features) == previousCount {
			return err
		}
	}
}

func isUnknownToSchema(p graphQLError) bool {
	return p.Type == "" && (matchMessage("doesn't exist on type")(p) || matchMessage("No such type")(p))
}

const (
	actorFields             = "{__typename login}"
	itemRefFields           = "number repository {id nameWithOwner}"
	linkedPullRequestFields = itemRefFields + " state headRefName isCrossRepository"
	stateFields             = "state stateReason"

	commentCountField = "comments {totalCount}"
)

// connection is a list within an issue or a pull request.
type connection struct {
	name          string
	firstPageSize int // the page size of selectFirstPage
	arguments     string
	fields        string
}

func (c connection) selectPage(paging string) string {
	return fmt.Sprintf(" %s(%s %s) {totalCount nodes {%s} %s}", c.name, paging, c.arguments, c.fields, pageInfoFields)
}

// selectFirstPage returns the selection of the first c.firstPageSize nodes.
func (c connection) selectFirstPage() string {
	return c.selectPage(fmt.Sprint("first: ", c.firstPageSize))
}

// selectNextPage returns the selection of the 100 nodes after the cursor $after.
func (c connection) selectNextPage() string { return c.selectPage("first: 100, after: $after") }

// A page of 100 issues costs 7 points and requests 34,200 of the 500,000 nodes allowed. GitHub limits an issue to 100
// labels, 10 assignees, 100 sub-issues and 50 blockers.
var (
	labelList    = connection{name: "labels", firstPageSize: 100, fields: "id name"}
	assigneeList = connection{name: "assignees", firstPageSize: 10, fields: "login"}
	subIssueList = connection{name: "subIssues", firstPageSize: 100, fields: itemRefFields}
	blockerList  = connection{name: "blockedBy", firstPageSize: 50, fields: itemRefFields}
	editList     = connection{name: "userContentEdits", firstPageSize: 20, fields: "editedAt editor " + actorFields}
	closerList   = connection{name: "closedByPullRequestsReferences", firstPageSize: 10, arguments: "includeClosedPrs: true", fields: linkedPullRequestFields}
)

func (f *Forge) newTimelineList() connection {
	type eventType struct{ enum, name, fields string }
	types := []eventType{
		{"LABELED_EVENT", "LabeledEvent", "label {name}"},
		{"RENAMED_TITLE_EVENT", "RenamedTitleEvent", ""},
		{"ASSIGNED_EVENT", "AssignedEvent", "assignee {... on User {login}}"},
		{"REOPENED_EVENT", "ReopenedEvent", ""},
		{"CROSS_REFERENCED_EVENT", "CrossReferencedEvent", "willCloseTarget source {... on PullRequest {" + linkedPullRequestFields + "}}"},
	}
	if f.hasFeature(featureSubIssueEvents) {
		types = append(types,
			eventType{enum: "SUB_ISSUE_ADDED_EVENT", name: "SubIssueAddedEvent"},
			eventType{enum: "SUB_ISSUE_REMOVED_EVENT", name: "SubIssueRemovedEvent"},
			eventType{enum: "PARENT_ISSUE_ADDED_EVENT", name: "ParentIssueAddedEvent"},
			eventType{enum: "PARENT_ISSUE_REMOVED_EVENT", name: "ParentIssueRemovedEvent"})
	}
	if f.hasFeature(featureBlockerEvents) {
		types = append(types,
			eventType{enum: "BLOCKED_BY_ADDED_EVENT", name: "BlockedByAddedEvent"},
			eventType{enum: "BLOCKED_BY_REMOVED_EVENT", name: "BlockedByRemovedEvent"})
	}
	var enums, fragments []string
	for _, t := range types {
		enums = append(enums, t.enum)
		fragments = append(fragments, fmt.Sprintf("... on %s {createdAt actor %s %s}", t.name, actorFields, t.fields))
	}
	return connection{
		name: "timelineItems", firstPageSize: 50,
		arguments: "itemTypes: [" + strings.Join(enums, " ") + "]",
		fields:    "__typename " + strings.Join(fragments, " "),
	}
}

// selectIssueFields is the selection that fills an issueNode. commentFields selects its comments, or only their count.
func (f *Forge) selectIssueFields(commentFields string) string {
	fields := []string{"id title body url createdAt updatedAt author", actorFields, itemRefFields, stateFields, commentFields}
	lists := []connection{labelList, assigneeList, editList, f.newTimelineList()}
	if f.hasFeature(featureSubIssues) {
		fields = append(fields, "parent {"+itemRefFields+"}")
		lists = append(lists, subIssueList)
	}
	if f.hasFeature(featureBlockers) {
		lists = append(lists, blockerList)
	}
	if f.hasFeature(featureClosingPullRequests) {
		lists = append(lists, closerList)
	}
	for _, c := range lists {
		fields = append(fields, c.selectFirstPage())
	}
	return strings.Join(fields, " ")
}
