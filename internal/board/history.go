package board

import (
	"slices"
	"strings"
)

// findLatestIndex returns the index in History of the newest event that satisfies match, or -1.
func (i Issue) findLatestIndex(match func(IssueEvent) bool) int {
	latest := -1
	for index, event := range i.History {
		if match(event) && i.isEventLater(index, latest) {
			latest = index
		}
	}
	return latest
}

// isEventLater compares two indexes in History, where -1 precedes every event. Most forges store timestamps in whole
// seconds, so the order in History breaks a tie.
func (i Issue) isEventLater(index, otherIndex int) bool {
	if index < 0 || otherIndex < 0 {
		return index > otherIndex
	}
	order := i.History[index].CreatedAt.Compare(i.History[otherIndex].CreatedAt)
	return order > 0 || order == 0 && index > otherIndex
}

// matchLabels returns a predicate for the events that add one of labels.
func matchLabels(labels ...string) func(IssueEvent) bool {
	return func(c IssueEvent) bool {
		return c.Kind == EventLabeled && slices.ContainsFunc(labels, func(label string) bool { return strings.EqualFold(c.Label, label) })
	}
}
