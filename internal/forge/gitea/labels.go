package gitea

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/tracker"
)

func getLabelID(l *sdk.Label) int64 { return l.ID }

func getLabelNames(labels []*sdk.Label) []string {
	var all []string
	for _, label := range labels {
		all = append(all, label.Name)
	}
	return all
}

// findLabelsByName returns all labels that match name case-insensitively.
func findLabelsByName(labels []*sdk.Label, name string) []*sdk.Label {
	return slices.DeleteFunc(slices.Clone(labels), func(l *sdk.Label) bool { return !strings.EqualFold(l.Name, name) })
}

// readAllLabels returns the labels available to an issue: the repository's labels, followed by the organization's.
func (f *Forge) readAllLabels(ctx context.Context) (all, repoLabels []*sdk.Label, err error) {
	repoLabels, resp, err := readAllPages(getLabelID, func(page sdk.ListOptions) ([]*sdk.Label, *sdk.Response, error) {
		return f.newSDKClient(ctx).ListRepoLabels(f.owner, f.name, sdk.ListLabelsOptions{ListOptions: page})
	})
	if err != nil {
		return nil, nil, f.wrapRepositoryError(ctx, "listing labels", resp, err)
	}
	orgLabels, err := f.listOrganizationLabels(ctx)
	if err != nil {
		return nil, nil, err
	}
	return slices.Concat(repoLabels, orgLabels), repoLabels, nil
}

func (f *Forge) listOrganizationLabels(ctx context.Context) ([]*sdk.Label, error) {
	labels, resp, err := readAllPages(getLabelID, func(page sdk.ListOptions) ([]*sdk.Label, *sdk.Response, error) {
		return f.newSDKClient(ctx).ListOrgLabels(f.owner, sdk.ListOrgLabelsOptions{ListOptions: page})
	})
	switch statusCode(resp) {
	case http.StatusNotFound: // the owner is a user, not an organization
		return nil, nil
	case http.StatusForbidden:
		// Gitea checks the scope before the owner type, and a personal repository does not need the scope.
		if _, teams, _ := f.newSDKClient(ctx).GetRepoTeams(f.owner, f.name); statusCode(teams) == http.StatusMethodNotAllowed {
			return nil, nil
		}
	}
	return labels, f.wrapError("listing the organization's labels", resp, err)
}

// ListLabels implements forge.RepositoryClient. The result includes organization labels.
func (f *Forge) ListLabels(ctx context.Context) ([]string, error) {
	all, _, err := f.readAllLabels(ctx)
	return getLabelNames(all), err
}

// EnsureLabels implements forge.RepositoryClient.
func (f *Forge) EnsureLabels(ctx context.Context, labels []tracker.Label) ([]string, error) {
	_, created, err := f.createMissingLabels(ctx, labels)
	return created, err
}

func (f *Forge) createMissingLabels(ctx context.Context, requested []tracker.Label) (all []*sdk.Label, created []string, err error) {
	f.createLabelsMu.Lock()
	defer f.createLabelsMu.Unlock()
	if all, _, err = f.readAllLabels(ctx); err != nil {
		return nil, nil, err
	}
	for _, label := range tracker.FindMissingLabels(getLabelNames(all), requested) {
		option := sdk.CreateLabelOption{Name: label.Name, Color: "#" + cmp.Or(label.Color, "ededed"), Description: label.Description}
		if err := option.Validate(); err != nil {
			return nil, created, fmt.Errorf("the label %q: %w", label.Name, err)
		}
		newLabel, resp, err := f.newSDKClient(ctx).CreateLabel(f.owner, f.name, option)
		if err != nil {
			return nil, created, f.wrapRepositoryError(ctx, fmt.Sprintf("creating the label %q", label.Name), resp, err)
		}
		all, created = append(all, newLabel), append(created, label.Name)
	}
	return all, created, nil
}

// UpdateIssueLabels implements tracker.IssueWriter.
func (f *Forge) UpdateIssueLabels(ctx context.Context, key issue.Key, add, remove []string) error {
	issue, err := f.readRawIssue(ctx, key.Number())
	if err != nil {
		return err
	}
	return f.applyLabelChanges(ctx, key.Number(), issue.Labels, add, remove)
}

// UpdatePullRequestLabels implements forge.PullRequestClient.
func (f *Forge) UpdatePullRequestLabels(ctx context.Context, number int, add, remove []string) error {
	pr, err := f.readRawPullRequest(ctx, number)
	if err != nil {
		return err
	}
	return f.applyLabelChanges(ctx, number, pr.Labels, add, remove)
}

// applyLabelChanges adds labels before it removes any, so that a failure in between leaves a status label on the
// issue.
func (f *Forge) applyLabelChanges(ctx context.Context, number int, current []*sdk.Label, add, remove []string) error {
	toAdd, toRemove := tracker.DiffLabels(getLabelNames(current), add, remove)
	if len(toAdd) > 0 {
		if err := f.addLabels(ctx, number, toAdd); err != nil {
			return err
		}
	}
	for _, label := range current {
		if !slices.Contains(toRemove, label.Name) {
			continue
		}
		if resp, err := f.newSDKClient(ctx).DeleteIssueLabel(f.owner, f.name, int64(number), label.ID); err != nil {
			return f.wrapRepositoryError(ctx, fmt.Sprintf("removing the label %q from #%d", label.Name, number), resp, err)
		}
	}
	return nil
}

func newLabelsFromNames(names []string) []tracker.Label {
	var labels []tracker.Label
	for _, name := range names {
		labels = append(labels, tracker.Label{Name: name})
	}
	return labels
}

// resolveLabelIDs returns the IDs of the requested labels, and creates the missing labels.
func (f *Forge) resolveLabelIDs(ctx context.Context, requested []string) ([]int64, error) {
	if len(requested) == 0 {
		return nil, nil
	}
	all, _, err := f.createMissingLabels(ctx, newLabelsFromNames(requested))
	var ids []int64
	for _, name := range requested {
		if matches := findLabelsByName(all, name); len(matches) > 0 {
			ids = append(ids, matches[0].ID)
		}
	}
	return ids, err
}

func (f *Forge) addLabels(ctx context.Context, number int, add []string) error {
	ids, err := f.resolveLabelIDs(ctx, add)
	if err != nil {
		return err
	}
	applied, resp, err := f.newSDKClient(ctx).AddIssueLabels(f.owner, f.name, int64(number), sdk.IssueLabelsOption{Labels: ids})
	if err != nil {
		return f.wrapRepositoryError(ctx, fmt.Sprintf("labelling #%d", number), resp, err)
	}
	// Gitea reports success for a label that it has ignored.
	if missing := tracker.FindMissingLabels(getLabelNames(applied), newLabelsFromNames(add)); len(missing) > 0 {
		return fmt.Errorf("labelling #%d: Gitea did not add the label %q: check at %s/labels that the label exists and conflicts with no exclusive label", number, missing[0].Name, f.Info().URL)
	}
	return nil
}
