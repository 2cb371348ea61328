package local

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover/drover/internal/textutil"
	"github.com/drover/drover/internal/tracker"
)

// readLabelsFile reads the .labels file, which lists the labels created by EnsureLabels, one per line.
func (f *Forge) readLabelsFile() (file, string, error) {
	list := file{path: filepath.Join(f.issuesDir, ".labels"), isRegular: true}
	text, err := list.read()
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return list, strings.TrimSpace(textutil.NormalizeNewlines(text)), err
}

// ListLabels implements forge.RepositoryClient.
func (f *Forge) ListLabels(ctx context.Context) ([]string, error) {
	_, declared, err := f.readLabelsFile()
	if err != nil {
		return nil, err
	}
	issues, err := readAllStrict(ctx, f.issuesDir, readIssue)
	if err != nil {
		return nil, err
	}
	pullRequests, err := readAllStrict(ctx, f.pullRequestsDir, readPullRequest)
	if err != nil {
		return nil, err
	}
	var names []string
	for line := range strings.Lines(declared) {
		names = append(names, strings.TrimSpace(line))
	}
	for _, issue := range issues {
		names = append(names, issue.Labels...)
	}
	for _, pr := range pullRequests {
		names = append(names, pr.Labels...)
	}
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(names, func(name string) bool {
		name = strings.ToLower(name)
		repeated := seen[name]
		seen[name] = true
		return repeated
	}), nil
}

// EnsureLabels implements forge.RepositoryClient.
func (f *Forge) EnsureLabels(ctx context.Context, labels []tracker.Label) (created []string, err error) {
	err = f.withLock(ctx, func() error {
		existing, err := f.ListLabels(ctx)
		if err != nil {
			return err
		}
		for _, label := range tracker.FindMissingLabels(existing, labels) {
			created = append(created, label.Name)
		}
		list, declared, err := f.readLabelsFile()
		if err != nil || len(created) == 0 {
			return err
		}
		return list.write(strings.TrimSpace(declared+"\n"+strings.Join(created, "\n")) + "\n")
	})
	if err != nil {
		return nil, err
	}
	return created, nil
}

func applyLabelChanges(doc *document, current, add, remove []string) error {
	toAdd, toRemove := tracker.DiffLabels(current, add, remove)
	if len(toAdd)+len(toRemove) == 0 {
		return nil
	}
	return doc.updateLabels(current, toAdd, toRemove)
}
