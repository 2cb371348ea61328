package azure

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/core"
	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/webapi"

	"github.com/drover/drover/internal/httpclient"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/tracker"
)

func splitTags(field string) []string {
	var tags []string
	for tag := range strings.SplitSeq(field, ";") {
		if tag = strings.TrimSpace(tag); tag != "" {
			tags = append(tags, tag)
		}
	}
	return tags
}

// validateTags rejects names that contain a comma or semicolon, which Azure treats as tag separators.
func validateTags(names []string) error {
	for _, name := range names {
		if strings.ContainsAny(name, ",;") {
			return fmt.Errorf("the label %q cannot be a tag on Azure DevOps: choose a name with no comma or semicolon", name)
		}
	}
	return nil
}

func getTagNames(tags []core.WebApiTagDefinition) []string {
	var names []string
	for _, tag := range tags {
		names = append(names, deref(tag.Name))
	}
	return names
}

// ListLabels implements forge.RepositoryClient.
func (f *Forge) ListLabels(ctx context.Context) ([]string, error) {
	tags, err := readList[core.WebApiTagDefinition](ctx, f, request{operation: "listing tags", path: f.projectAPIURL("wit/tags")})
	return getTagNames(tags), err
}

// EnsureLabels implements forge.RepositoryClient. A tag has no color and no description.
func (f *Forge) EnsureLabels(ctx context.Context, labels []tracker.Label) (created []string, err error) {
	repo, err := f.getRepository(ctx)
	if err != nil {
		return nil, err
	}
	existing, err := f.ListLabels(ctx)
	if err != nil {
		return nil, err
	}
	for _, label := range tracker.FindMissingLabels(existing, labels) {
		if err := validateTags([]string{label.Name}); err != nil {
			return created, err
		}
		// Later API versions create a tag only on first use. If the server rejects version 1.0, rely on that behavior: drover
		// does not need the tag to exist in advance.
		err := f.doRequest(ctx, request{
			operation: "creating the tag " + label.Name, method: http.MethodPost, path: fmt.Sprintf("%s/_apis/tagging/scopes/%s/tags", f.url, repo.Project.Id),
			version: "1.0", body: core.WebApiCreateTagRequestData{Name: &label.Name},
		}, nil)
		if isPermanentClientError(err) {
			continue
		} else if err != nil {
			return created, err
		}
		created = append(created, label.Name)
	}
	return created, nil
}

// UpdateIssueLabels implements tracker.IssueWriter.
func (f *Forge) UpdateIssueLabels(ctx context.Context, key issue.Key, add, remove []string) error {
	if err := validateTags(add); err != nil {
		return err
	}
	return f.updateWorkItem(ctx, key.Number(), func(item workItem) (patch, error) {
		tags := splitTags(item.Fields.Tags)
		toAdd, toRemove := tracker.DiffLabels(tags, add, remove)
		if len(toAdd)+len(toRemove) == 0 {
			return nil, nil
		}
		op := webapi.OperationValues.Add
		if len(toRemove) > 0 {
			op = webapi.OperationValues.Replace // the add operation never removes a tag from this field
		}
		tags = append(slices.DeleteFunc(tags, func(tag string) bool { return slices.Contains(toRemove, tag) }), toAdd...)
		return patch{newPatchOperation(op, "/fields/"+fieldTags, strings.Join(tags, "; "))}, nil
	})
}

// listPullRequestTags needs a separate request, because the response for a single pull request omits the tags.
func (f *Forge) listPullRequestTags(ctx context.Context, number int) ([]core.WebApiTagDefinition, error) {
	return readList[core.WebApiTagDefinition](ctx, f, request{operation: fmt.Sprint("reading the tags of pull request !", number), path: f.pullRequestPath(number) + "/labels"})
}

// UpdatePullRequestLabels implements forge.PullRequestClient.
func (f *Forge) UpdatePullRequestLabels(ctx context.Context, number int, add, remove []string) error {
	if err := validateTags(add); err != nil {
		return err
	}
	current, err := f.listPullRequestTags(ctx, number)
	if err != nil {
		return err
	}
	toAdd, toRemove := tracker.DiffLabels(getTagNames(current), add, remove)
	operation, path := fmt.Sprint("tagging pull request !", number), f.pullRequestPath(number)+"/labels"
	for _, name := range toAdd {
		if err := f.doRequest(ctx, request{operation: operation, method: http.MethodPost, path: path, body: core.WebApiCreateTagRequestData{Name: &name}}, nil); err != nil {
			return err
		}
	}
	for _, tag := range current {
		if !slices.Contains(toRemove, deref(tag.Name)) {
			continue
		}
		// Delete by ID, because the server rejects a path that contains a colon.
		err := f.doRequest(ctx, request{operation: operation, method: http.MethodDelete, path: path + "/" + deref(tag.Id).String()}, nil)
		if err != nil && !httpclient.HasStatus(err, http.StatusNotFound) {
			return err
		}
	}
	return nil
}
