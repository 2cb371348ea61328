package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/tracker"
)

// readAllLabels lists the labels of the project and of its ancestor groups.
func (f *Forge) readAllLabels(ctx context.Context) ([]*sdk.Label, error) {
	labels, err := readAllPages(ctx, func(o ...sdk.RequestOptionFunc) ([]*sdk.Label, *sdk.Response, error) {
		return f.api.Labels.ListLabels(f.repo, &sdk.ListLabelsOptions{ListOptions: newListOptions()}, o...)
	})
	return labels, f.wrapError("listing labels", err)
}

// ListLabels implements forge.RepositoryClient. The result includes group labels.
func (f *Forge) ListLabels(ctx context.Context) ([]string, error) {
	labels, err := f.readAllLabels(ctx)
	var names []string
	for _, label := range labels {
		names = append(names, label.Name)
	}
	return names, err
}

// EnsureLabels implements forge.RepositoryClient.
func (f *Forge) EnsureLabels(ctx context.Context, labels []tracker.Label) ([]string, error) {
	_, created, err := f.createMissingLabels(ctx, labels)
	return created, err
}

func (f *Forge) createMissingLabels(ctx context.Context, requested []tracker.Label) (existingNames, created []string, err error) {
	f.createLabelsMu.Lock()
	defer f.createLabelsMu.Unlock()
	if existingNames, err = f.ListLabels(ctx); err != nil {
		return nil, nil, err
	}
	for _, label := range tracker.FindMissingLabels(existingNames, requested) {
		if strings.Contains(label.Name, ",") {
			return nil, created, fmt.Errorf("the label %q has a comma, which GitLab does not allow: choose another name", label.Name)
		}
		options := &sdk.CreateLabelOptions{Name: &label.Name, Color: new("#" + cmp.Or(label.Color, "ededed")), Description: &label.Description}
		// A 409 means that another machine created the label concurrently.
		if _, _, err := f.api.Labels.CreateLabel(f.repo, options, sdk.WithContext(ctx)); err != nil && !sdk.HasStatusCode(err, http.StatusConflict) {
			return nil, created, f.wrapError(fmt.Sprintf("creating the label %q", label.Name), err)
		}
		created = append(created, label.Name)
	}
	return existingNames, created, nil
}

// resolveLabelCase returns names deduplicated and in the letter case of the existing labels, and creates the missing
// labels. GitLab would create a second label for a name in a different case.
func (f *Forge) resolveLabelCase(ctx context.Context, names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	names, _ = tracker.DiffLabels(nil, names, nil)
	requested := make([]tracker.Label, len(names))
	for i, name := range names {
		requested[i].Name = name
	}
	existing, _, err := f.createMissingLabels(ctx, requested)
	for i, name := range names {
		if j := slices.IndexFunc(existing, func(e string) bool { return strings.EqualFold(e, name) }); j >= 0 && !slices.Contains(existing, name) {
			names[i] = existing[j]
		}
	}
	return names, err
}

func newLabelOptions(names []string) *sdk.LabelOptions {
	if len(names) == 0 {
		return nil
	}
	return new(sdk.LabelOptions(names))
}

// UpdateIssueLabels implements tracker.IssueWriter.
func (f *Forge) UpdateIssueLabels(ctx context.Context, key issue.Key, add, remove []string) error {
	issue, _, err := f.api.Issues.GetIssue(f.repo, int64(key.Number()), sdk.WithContext(ctx))
	if err != nil {
		return f.wrapError(fmt.Sprintf("reading #%s", key), err)
	}
	return f.applyLabelChanges(ctx, issue.Labels, add, remove, func(toAdd, toRemove *sdk.LabelOptions) ([]string, error) {
		issue, err := f.updateIssue(ctx, "labelling", key.Number(), &sdk.UpdateIssueOptions{AddLabels: toAdd, RemoveLabels: toRemove})
		if err != nil {
			return nil, err
		}
		return issue.Labels, nil
	})
}

// UpdatePullRequestLabels implements forge.PullRequestClient.
func (f *Forge) UpdatePullRequestLabels(ctx context.Context, number int, add, remove []string) error {
	pr, err := f.GetPullRequest(ctx, number)
	if err != nil {
		return err
	}
	return f.applyLabelChanges(ctx, pr.Labels, add, remove, func(toAdd, toRemove *sdk.LabelOptions) ([]string, error) {
		pr, err := f.updateMergeRequest(ctx, "labelling", number, &sdk.UpdateMergeRequestOptions{AddLabels: toAdd, RemoveLabels: toRemove})
		return pr.Labels, err
	})
}

// applyLabelChanges removes labels explicitly, because scoped labels replace each other only on paid tiers.
func (f *Forge) applyLabelChanges(ctx context.Context, current, add, remove []string, write func(toAdd, toRemove *sdk.LabelOptions) (applied []string, err error)) error {
	toAdd, toRemove := tracker.DiffLabels(current, add, remove)
	toAdd, err := f.resolveLabelCase(ctx, toAdd)
	if err != nil || len(toAdd)+len(toRemove) == 0 {
		return err
	}
	applied, err := write(newLabelOptions(toAdd), newLabelOptions(toRemove))
	if err != nil {
		return err
	}
	// GitLab reports success for a label that it has ignored.
	if ignored, _ := tracker.DiffLabels(applied, toAdd, nil); len(ignored) > 0 {
		return fmt.Errorf("GitLab did not add the label %q: check at %s/-/labels that the label is not archived, and that drover's login is a Developer", ignored[0], f.Info().URL)
	}
	return nil
}
