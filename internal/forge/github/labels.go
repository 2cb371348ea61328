package github

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/tracker"
)

type label struct{ ID, Name string }

const labelFields = "nodes {id name} " + pageInfoFields

func labelNames(labels []label) []string {
	var names []string
	for _, l := range labels {
		names = append(names, l.Name)
	}
	return names
}

// findLabelID returns the ID of the label that matches name case-insensitively, or "".
func findLabelID(labels []label, name string) string {
	if i := slices.IndexFunc(labels, func(l label) bool { return strings.EqualFold(l.Name, name) }); i >= 0 {
		return labels[i].ID
	}
	return ""
}

func (f *Forge) readLabels(ctx context.Context) ([]label, error) {
	labels, err := fetchAllPages("", func(after variable) (page[label], error) {
		repository, err := queryRepository[struct {
			ID     string
			Labels page[label]
		}](ctx, f, "id labels(first: 100, after: $after) {"+labelFields+"}", after)
		if err == nil {
			f.ids.repository.Store(&repository.ID)
		}
		return repository.Labels, err
	})
	if err == nil {
		f.ids.labels.Store(&labels)
	}
	return labels, err
}

// ListLabels implements forge.RepositoryClient.
func (f *Forge) ListLabels(ctx context.Context) ([]string, error) {
	labels, err := f.readLabels(ctx)
	return labelNames(labels), err
}

// EnsureLabels implements forge.RepositoryClient.
func (f *Forge) EnsureLabels(ctx context.Context, requested []tracker.Label) (created []string, err error) {
	labels, err := f.readLabels(ctx)
	if err != nil {
		return nil, err
	}
	for _, w := range requested {
		if findLabelID(labels, w.Name) != "" {
			continue
		}
		id, isNew, err := f.createLabel(ctx, w)
		if err != nil {
			return created, err
		}
		labels = append(slices.Clip(labels), label{id, w.Name})
		if isNew {
			created = append(created, w.Name)
		}
	}
	return created, nil
}

func (f *Forge) createLabel(ctx context.Context, l tracker.Label) (id string, isNew bool, err error) {
	repository, err := f.getRepositoryID(ctx)
	if err != nil {
		return "", false, err
	}
	payload, err := runMutations[struct{ Label label }](ctx, f, mutation{"createLabel", struct {
		Repository  string `json:"repositoryId"`
		Name        string `json:"name"`
		Color       string `json:"color"`
		Description string `json:"description"`
	}{repository, l.Name, l.Color, l.Description}, "label {id name}"})
	if hasGraphQLError(err, matchMessage("already been taken")) {
		// Another job or machine created the label concurrently.
		labels, readErr := f.readLabels(ctx)
		if id := findLabelID(labels, l.Name); id != "" || readErr != nil {
			return id, false, readErr
		}
	}
	if err != nil {
		return "", false, fmt.Errorf("creating the label %q: %w", l.Name, err)
	}
	f.ids.addLabel(payload.Label)
	return payload.Label.ID, true, nil
}

// UpdateIssueLabels implements tracker.IssueWriter.
func (f *Forge) UpdateIssueLabels(ctx context.Context, key issue.Key, add, remove []string) error {
	return f.updateLabels(ctx, kindIssue, key.Number(), add, remove)
}

// UpdatePullRequestLabels implements forge.PullRequestClient.
func (f *Forge) UpdatePullRequestLabels(ctx context.Context, number int, add, remove []string) error {
	return f.updateLabels(ctx, kindPullRequest, number, add, remove)
}

// ensureLabelIDs returns the IDs for names, creating missing labels. It sends no request if all names are cached.
func (f *Forge) ensureLabelIDs(ctx context.Context, names []string) (ids []string, err error) {
	if err := f.labelLock.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer f.labelLock.Release(1)
	labels := f.ids.cachedLabels()
	if len(findLabelIDs(labels, names)) < len(names) {
		if labels, err = f.readLabels(ctx); err != nil {
			return nil, err
		}
	}
	for _, name := range names {
		if findLabelID(labels, name) == "" {
			id, _, err := f.createLabel(ctx, tracker.Label{Name: name, Color: "ededed"})
			if err != nil {
				return nil, err
			}
			labels = append(slices.Clip(labels), label{id, name})
		}
	}
	return findLabelIDs(labels, names), nil
}

// findLabelIDs returns the IDs for names, omitting names that are not in labels.
func findLabelIDs(labels []label, names []string) []string {
	var ids []string
	for _, name := range names {
		if id := findLabelID(labels, name); id != "" {
			ids = append(ids, id)
		}
	}
	return ids
}

func (f *Forge) updateLabels(ctx context.Context, k itemKind, number int, add, remove []string) error {
	target, err := f.getNodeID(ctx, k, number)
	if err != nil {
		return err
	}
	remove = slices.DeleteFunc(slices.Clone(remove), func(name string) bool { return tracker.ContainsLabel(add, name) })
	cached, changedNames := f.ids.cachedLabels(), slices.Concat(add, remove)
	var extraMutations []mutation
	if k == kindIssue && len(add) > 0 {
		extraMutations = f.prepareAddToProject(ctx, number)
	}
	writeErr := f.applyLabelChanges(ctx, target, add, remove, extraMutations...)
	if !hasGraphQLError(writeErr, matchType(errorTypeNotFound)) {
		return writeErr
	}
	// A cached label may have been deleted.
	labels, err := f.readLabels(ctx)
	if err != nil {
		return err
	}
	if slices.Equal(findLabelIDs(labels, changedNames), findLabelIDs(cached, changedNames)) {
		return writeErr
	}
	return f.applyLabelChanges(ctx, target, add, remove)
}

// applyLabelChanges adds and removes labels on target. It does not look up uncached names in remove, which usually do
// not exist: the mutation's response shows whether target has any of them.
func (f *Forge) applyLabelChanges(ctx context.Context, target string, add, remove []string, extraMutations ...mutation) error {
	addIDs, err := f.ensureLabelIDs(ctx, add)
	if err != nil {
		return err
	}
	removeIDs := findLabelIDs(f.ids.cachedLabels(), remove)
	var remaining page[label]
	if len(addIDs)+len(removeIDs) > 0 {
		if remaining, err = f.writeLabels(ctx, target, addIDs, removeIDs, extraMutations...); err != nil {
			return err
		}
	}
	if len(removeIDs) == len(remove) {
		return nil
	}
	if remaining.PageInfo == nil || remaining.hasMore() {
		if remaining.Nodes, err = f.readLabels(ctx); err != nil {
			return err
		}
	}
	if removeIDs = findLabelIDs(remaining.Nodes, remove); removeIDs != nil {
		_, err = f.writeLabels(ctx, target, nil, removeIDs)
	}
	return err
}

// writeLabels returns the labels of target after the mutations. It adds before it removes, so that an issue always has
// a status label.
func (f *Forge) writeLabels(ctx context.Context, target string, addIDs, removeIDs []string, extraMutations ...mutation) (page[label], error) {
	type input struct {
		Target string   `json:"labelableId"`
		Labels []string `json:"labelIds"`
	}
	mutations := slices.Clone(extraMutations)
	if addIDs != nil {
		mutations = append(mutations, mutation{name: "addLabelsToLabelable", input: input{target, addIDs}})
	}
	if removeIDs != nil {
		mutations = append(mutations, mutation{name: "removeLabelsFromLabelable", input: input{target, removeIDs}})
	}
	mutations[len(mutations)-1].selection = "labelable {labels(first: 100) {" + labelFields + "}}"
	payload, err := runMutations[struct{ Labelable struct{ Labels page[label] } }](ctx, f, mutations...)
	isProjectError := func(p graphQLError) bool { return p.hasPathElement(addToProjectMutation) }
	if hasGraphQLError(err, isProjectError) && !hasGraphQLError(err, func(p graphQLError) bool { return !isProjectError(p) }) {
		err = nil // the labels were written
	}
	return payload.Labelable.Labels, err
}
