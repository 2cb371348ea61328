package azure

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/webapi"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/azure/richtext"
	"github.com/drover/drover/internal/httpclient"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/tracker"
)

// patch is a JSON Patch document for a work item.
type patch []webapi.JsonPatchOperation

func newPatchOperation(op webapi.Operation, path string, value any) webapi.JsonPatchOperation {
	return webapi.JsonPatchOperation{Op: &op, Path: &path, Value: value}
}

func newSetFieldOperation(field, value string) webapi.JsonPatchOperation {
	return newPatchOperation(webapi.OperationValues.Add, "/fields/"+field, value)
}

func newTestRevisionOperation(rev int) webapi.JsonPatchOperation {
	return newPatchOperation(webapi.OperationValues.Test, "/rev", rev)
}

// maxUpdateAttempts limits the attempts of updateWorkItem when concurrent updates conflict.
const maxUpdateAttempts = 8

// updateWorkItem reads work item id and applies the result of buildPatch, conditional on the revision being unchanged.
// It retries on a conflict.
func (f *Forge) updateWorkItem(ctx context.Context, id int, buildPatch func(workItem) (patch, error)) error {
	for range maxUpdateAttempts {
		item, err := f.readWorkItem(ctx, id)
		if err != nil {
			return err
		}
		changes, err := buildPatch(item)
		if err != nil || len(changes) == 0 {
			return err
		}
		err = f.doRequest(ctx, request{
			operation: fmt.Sprint("updating work item #", id), method: http.MethodPatch, path: f.itemPath(id), body: append(patch{newTestRevisionOperation(item.Rev)}, changes...),
		}, nil)
		if !httpclient.HasStatus(err, http.StatusPreconditionFailed, http.StatusConflict) {
			return err
		}
	}
	return fmt.Errorf("updating work item #%d: %w: every attempt conflicted with a concurrent update", id, forge.ErrUnavailable)
}

// EditIssue implements tracker.IssueWriter.
func (f *Forge) EditIssue(ctx context.Context, key issue.Key, body sanitize.Text) error {
	return f.updateWorkItem(ctx, key.Number(), func(item workItem) (patch, error) {
		if strings.Contains(item.body(), richtext.UnreadablePlaceholder) {
			return nil, fmt.Errorf("the description of #%s cannot be parsed, so the description was not edited: simplify the description's nesting and tables", key)
		}
		return f.buildBodyPatch(item, body.String()), nil
	})
}

// CloseIssue implements tracker.IssueWriter.
func (f *Forge) CloseIssue(ctx context.Context, key issue.Key) error {
	return f.closeWorkItem(ctx, key.Number(), categoryCompleted)
}

// CloseIssueAsNotPlanned implements tracker.IssueWriter.
func (f *Forge) CloseIssueAsNotPlanned(ctx context.Context, key issue.Key) error {
	return f.closeWorkItem(ctx, key.Number(), categoryRemoved, categoryCompleted)
}

func (f *Forge) closeWorkItem(ctx context.Context, number int, categories ...string) error {
	return f.updateWorkItem(ctx, number, func(item workItem) (patch, error) {
		p, err := f.getProcess(ctx, f.project, item)
		if state, _ := p.lookupState(item.Fields); err != nil || state != board.Open {
			return nil, err
		}
		name, err := p.findStateName(item.Fields.Type, categories...)
		return patch{newSetFieldOperation(fieldState, name)}, err
	})
}

// CreateIssue implements forge.IssueCreator.
func (f *Forge) CreateIssue(ctx context.Context, title, body sanitize.Text, labels []string) (issue.Key, error) {
	if err := validateTags(labels); err != nil {
		return "", err
	}
	kind, err := f.readBacklogType(ctx)
	if err != nil {
		return "", err
	}
	changes := append(patch{newSetFieldOperation(fieldTitle, title.String())}, f.buildBodyPatch(workItem{}, body.String())...)
	if tags, _ := tracker.DiffLabels(nil, labels, nil); len(tags) > 0 {
		changes = append(changes, newSetFieldOperation(fieldTags, strings.Join(tags, "; ")))
	}
	var item workItem
	err = f.doRequest(ctx, request{operation: "creating a work item", method: http.MethodPost, path: f.projectAPIURL("wit/workitems/$" + url.PathEscape(kind)), body: changes}, &item)
	return issue.FromNumber(item.ID), err
}
