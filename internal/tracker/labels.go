package tracker

import (
	"slices"
	"strings"

	"github.com/drover/drover/internal/board"
)

// Label is a label to be created.
type Label struct {
	Name        string
	Color       string // six hex digits
	Description string
}

// ContainsLabel reports whether names contains name, compared case-insensitively.
func ContainsLabel(names []string, name string) bool {
	return slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}

// FindMissingLabels returns the requested labels whose names are not in existing, without duplicates.
func FindMissingLabels(existing []string, requested []Label) []Label {
	existing = slices.Clone(existing)
	var missing []Label
	for _, label := range requested {
		if !ContainsLabel(existing, label.Name) {
			existing = append(existing, label.Name)
			missing = append(missing, label)
		}
	}
	return missing
}

// DiffLabels computes the changes that apply add and remove to the labels current. toRemove uses the letter case of
// current. A name that is in both add and remove is not removed.
func DiffLabels(current, add, remove []string) (toAdd, toRemove []string) {
	for _, name := range add {
		if !ContainsLabel(current, name) && !ContainsLabel(toAdd, name) {
			toAdd = append(toAdd, name)
		}
	}
	for _, name := range current {
		if ContainsLabel(remove, name) && !ContainsLabel(add, name) {
			toRemove = append(toRemove, name)
		}
	}
	return toAdd, toRemove
}

// ListRequiredLabels returns the labels that `drover init` creates.
func ListRequiredLabels(l board.Labels) []Label {
	return []Label{
		{Name: l.Ready, Color: "0e8a16", Description: "drover may take this issue"},
		{Name: l.InProgress, Color: "fbca04", Description: "drover is working on it"},
		{Name: l.InReview, Color: "1d76db", Description: "Its pull request is ready for review"},
		{Name: l.NeedsHuman, Color: "d93f0b", Description: "drover has a question, or has failed"},
	}
}
