package gitlab

import (
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sanitize"
)

// CreateIssue implements forge.IssueCreator.
func (f *Forge) CreateIssue(ctx context.Context, title, body sanitize.Text, labels []string) (issue.Key, error) {
	labels, err := f.resolveLabelCase(ctx, labels)
	if err != nil {
		return "", err
	}
	options := &sdk.CreateIssueOptions{Title: new(title.String()), Description: escapeQuickActions(body), Labels: newLabelOptions(labels)}
	item, _, err := f.api.Issues.CreateIssue(f.repo, options, sdk.WithContext(ctx))
	if err != nil {
		return "", f.wrapError("creating an issue", err)
	}
	return issue.FromNumber(int(item.IID)), nil
}

// CreateComment implements tracker.IssueWriter.
func (f *Forge) CreateComment(ctx context.Context, key issue.Key, body sanitize.Text) error {
	_, _, err := f.api.Notes.CreateIssueNote(f.repo, int64(key.Number()), &sdk.CreateIssueNoteOptions{Body: escapeQuickActions(body)}, sdk.WithContext(ctx))
	return f.wrapError(fmt.Sprintf("commenting on #%s", key), err)
}

func (f *Forge) updateIssue(ctx context.Context, operation string, number int, options *sdk.UpdateIssueOptions) (*sdk.Issue, error) {
	issue, _, err := f.api.Issues.UpdateIssue(f.repo, int64(number), options, sdk.WithContext(ctx))
	return issue, f.wrapError(fmt.Sprintf("%s #%d", operation, number), err)
}

// EditIssue implements tracker.IssueWriter.
func (f *Forge) EditIssue(ctx context.Context, key issue.Key, body sanitize.Text) error {
	_, err := f.updateIssue(ctx, "editing", key.Number(), &sdk.UpdateIssueOptions{Description: escapeQuickActions(body)})
	return err
}

// CloseIssue implements tracker.IssueWriter.
func (f *Forge) CloseIssue(ctx context.Context, key issue.Key) error {
	_, err := f.updateIssue(ctx, "closing", key.Number(), &sdk.UpdateIssueOptions{StateEvent: new("close")})
	return err
}

const setStatusMutation = `mutation SetStatus($id: WorkItemID!, $status: WorkItemsStatusesStatusID) {
	workItemUpdate(input: {id: $id, statusWidget: {status: $status}}) {errors}}`

// CloseIssueAsNotPlanned implements tracker.IssueWriter. If work item statuses are available, it sets the first status in the
// Canceled category, which closes the issue.
func (f *Forge) CloseIssueAsNotPlanned(ctx context.Context, key issue.Key) error {
	item, _, err := f.readItem(ctx, selectAllowedStatuses(), key.Number())
	if err != nil || item.state() != board.Open {
		return err
	}
	for _, widget := range item.WorkItemType.WidgetDefinitions {
		if i := slices.IndexFunc(widget.AllowedStatuses, workItemStatus.isCanceled); i >= 0 {
			var data struct{ WorkItemUpdate struct{ Errors []string } }
			operation := fmt.Sprintf("closing #%s as not planned", key)
			err := f.doGraphQL(ctx, operation, sdk.GraphQLQuery{Query: setStatusMutation, Variables: map[string]any{"id": item.ID, "status": widget.AllowedStatuses[i].ID}}, &data)
			if messages := data.WorkItemUpdate.Errors; len(messages) > 0 {
				return fmt.Errorf("%s: %s", operation, f.sanitizeMessage(strings.Join(messages, "; ")))
			}
			return err
		}
	}
	return f.CloseIssue(ctx, key)
}
