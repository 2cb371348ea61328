package board

import (
	"slices"
	"strings"
	"time"
)

// listLateAssignees returns the current assignees who were assigned after the issue's
// ready label, and not before since. With no time for either event, as on the
// local board, every assignee counts.
func (l Labels) listLateAssignees(issue Issue, since time.Time) []string {
	labelIndex := issue.findLatestIndex(matchLabels(l.Ready))
	return slices.DeleteFunc(slices.Clone(issue.Assignees), func(login string) bool {
		index := issue.findLatestIndex(func(c IssueEvent) bool { return c.Kind == EventAssigned && strings.EqualFold(c.Assignee, login) })
		if index < 0 {
			return labelIndex >= 0 || !since.IsZero()
		}
		return !issue.isEventLater(index, labelIndex) || issue.History[index].CreatedAt.Before(since)
	})
}

// describeAssignment returns a message that names the assignees who make issue ineligible, or "".
func (l Labels) describeAssignment(issue Issue, since time.Time) string {
	logins := l.listLateAssignees(issue, since)
	switch {
	case len(logins) == 0:
		return ""
	case len(issue.History) == 0:
		return "it is assigned to " + strings.Join(logins, ", ") + "; remove the assignee to let drover take it"
	}
	return "it was assigned to " + strings.Join(logins, ", ") + " after it was labelled; remove the assignee, or put the label " + l.Ready + " on again"
}

func (g Group) checkAssigned(n *node) string {
	if !n.HasLabel(g.board.labels.Ready) {
		return ""
	}
	return g.board.labels.describeAssignment(n.Issue, time.Time{})
}
