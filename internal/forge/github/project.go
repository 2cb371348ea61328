package github

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/tracker"
)

// listColumnAliases returns the common names of column c, in priority order.
func listColumnAliases(c tracker.Column) []string {
	return map[tracker.Column][]string{
		tracker.ColumnReady:      {"Ready", "Ready for agent", "Todo", "Up next", "Backlog"},
		tracker.ColumnInProgress: {"In Progress", "Doing", "Started"},
		tracker.ColumnInReview:   {"In Review", "Review", "Code review", "Needs review", "Ready for review"},
		tracker.ColumnDone:       {"Done", "Completed", "Closed"},
	}[c]
}

// normalizeColumnName lowercases s and removes non-letters, so that "🏗 In progress" matches "In Progress" and "To do"
// matches "Todo".
func normalizeColumnName(s string) string {
	return strings.ToLower(strings.Join(strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) }), ""))
}

type project struct {
	ID              string
	ViewerCanUpdate bool
	Field           struct {
		ID      string
		Options []label
	}
}

type projectItem struct {
	ID      string
	Project node
	Status  struct{ OptionID string }
}

type projectResponse struct {
	Owner   struct{ ProjectV2 project }
	Content struct {
		ID           string
		ProjectItems page[projectItem]
	}
}

// readProject queries the project without caching, because users can change its columns at any time.
func (f *Forge) readProject(ctx context.Context, extraSelection string) (projectResponse, error) {
	result, err := queryRepository[projectResponse](ctx, f, fmt.Sprintf(`%s owner {... on ProjectV2Owner {projectV2(number: %d) {
		id viewerCanUpdate field(name: "Status") {... on ProjectV2SingleSelectField {id options {id name}}}}}}`, extraSelection, f.projectNumber))
	isNotFoundAt := func(path ...any) bool {
		return hasGraphQLError(err, func(p graphQLError) bool { return p.Type == errorTypeNotFound && p.hasPath(path...) })
	}
	switch found := result.Owner.ProjectV2; {
	case isNotFoundAt("repository", "owner", "projectV2"), err == nil && found.ID == "":
		return result, fmt.Errorf("%w: %s has no project %d that the token can access: check forge.project, and that the token has the project scope",
			forge.ErrDenied, f.owner, f.projectNumber)
	case isNotFoundAt("repository", "owner", "projectV2", "field"), err == nil && found.Field.ID == "":
		return result, fmt.Errorf("%s has no single-select field named Status: add that field", f.projectName())
	}
	return result, f.wrapProjectError(err)
}

func (f *Forge) projectName() string {
	return fmt.Sprintf("project %d of %s", f.projectNumber, f.owner)
}

func (f *Forge) wrapProjectError(err error) error {
	if hasGraphQLError(err, matchType("INSUFFICIENT_SCOPES")) || hasGraphQLError(err, matchType(errorTypeForbidden)) {
		return f.newProjectDeniedError()
	}
	return err
}

func (f *Forge) newProjectDeniedError() error {
	return fmt.Errorf("%w: the token may not change %s: give the token the project scope (`gh auth refresh --scopes project`), and the token's login write access to the project",
		forge.ErrDenied, f.projectName())
}

// findColumnOption returns the ID of the Status option that matches column c.
func (f *Forge) findColumnOption(p project, c tracker.Column) (string, error) {
	requested := listColumnAliases(c)
	for _, name := range requested {
		if i := slices.IndexFunc(p.Field.Options, func(o label) bool { return normalizeColumnName(o.Name) == normalizeColumnName(name) }); i >= 0 {
			return p.Field.Options[i].ID, nil
		}
	}
	return "", fmt.Errorf("%s has no column for %s (the columns are %s): add a Status option named one of %s",
		f.projectName(), c, f.sanitizeMessage(strings.Join(labelNames(p.Field.Options), ", ")), strings.Join(requested, ", "))
}

// CheckProject verifies, without writing, that the project exists, is writable and has every column that MoveIssue
// needs. It is a no-op if no project is configured.
func (f *Forge) CheckProject(ctx context.Context) error {
	if f.projectNumber == 0 {
		return nil
	}
	result, err := f.readProject(ctx, "")
	if err != nil {
		return err
	}
	if !result.Owner.ProjectV2.ViewerCanUpdate {
		return f.newProjectDeniedError()
	}
	for _, c := range []tracker.Column{tracker.ColumnReady, tracker.ColumnInProgress, tracker.ColumnInReview, tracker.ColumnDone} {
		if _, err := f.findColumnOption(result.Owner.ProjectV2, c); err != nil {
			return err
		}
	}
	return nil
}

// MoveIssue implements tracker.ProjectBoard. It sends no mutation if the issue is already in column.
func (f *Forge) MoveIssue(ctx context.Context, key issue.Key, column tracker.Column) error {
	return f.moveItem(ctx, kindIssue, key.Number(), column)
}

// MovePullRequest implements forge.ProjectBoard.
func (f *Forge) MovePullRequest(ctx context.Context, number int, column tracker.Column) error {
	return f.moveItem(ctx, kindPullRequest, number, column)
}

func (f *Forge) moveItem(ctx context.Context, k itemKind, number int, column tracker.Column) error {
	if f.projectNumber == 0 {
		return nil
	}
	result, item, err := f.readProjectItem(ctx, k, number)
	if err != nil {
		return err
	}
	p := result.Owner.ProjectV2
	option, err := f.findColumnOption(p, column)
	if err != nil {
		return err
	}
	if item.ID == "" {
		payload, err := runMutations[struct{ Item projectItem }](ctx, f, result.buildAddMutation())
		if err != nil {
			return f.wrapProjectError(err)
		}
		item = payload.Item
	}
	if item.Status.OptionID == option {
		return nil
	}
	type value struct {
		Option string `json:"singleSelectOptionId"`
	}
	return f.wrapProjectError(f.applyMutations(ctx, mutation{name: "updateProjectV2ItemFieldValue", input: struct {
		Project string `json:"projectId"`
		Item    string `json:"itemId"`
		Field   string `json:"fieldId"`
		Value   value  `json:"value"`
	}{p.ID, item.ID, p.Field.ID, value{option}}}))
}

// readProjectItem returns the project and the item of an issue or a pull request. The item is zero if the project lacks it.
func (f *Forge) readProjectItem(ctx context.Context, k itemKind, number int) (projectResponse, projectItem, error) {
	result, err := f.readProject(ctx, fmt.Sprintf(`content: %s(number: %d) {id projectItems(first: 100) {nodes {
		id project {id} status: fieldValueByName(name: "Status") {... on ProjectV2ItemFieldSingleSelectValue {optionId}}}}}`, k, number))
	items := result.Content.ProjectItems.Nodes
	if i := slices.IndexFunc(items, func(it projectItem) bool { return it.Project.ID == result.Owner.ProjectV2.ID }); i >= 0 {
		f.ids.onProject.Store(number, true)
		return result, items[i], err
	}
	return result, projectItem{}, err
}

const addToProjectMutation = "addProjectV2ItemById"

func (r projectResponse) buildAddMutation() mutation {
	return mutation{addToProjectMutation, struct {
		Project string `json:"projectId"`
		Content string `json:"contentId"`
	}{r.Owner.ProjectV2.ID, r.Content.ID}, "item {id}"}
}

// prepareAddToProject returns the mutation that adds the issue to the project, or nil if that is unnecessary or
// impossible. drover moves an issue right after labeling it, so sending this mutation with the labels saves MoveIssue
// a write. Errors are ignored here because MoveIssue reports them.
func (f *Forge) prepareAddToProject(ctx context.Context, number int) []mutation {
	if _, isOnProject := f.ids.onProject.Load(number); isOnProject || f.projectNumber == 0 {
		return nil
	}
	result, item, err := f.readProjectItem(ctx, kindIssue, number)
	if err != nil || item.ID != "" || !result.Owner.ProjectV2.ViewerCanUpdate {
		return nil
	}
	return []mutation{result.buildAddMutation()}
}
